// `assay calibrate`. It takes no lock, so it works while the run goes on.
#ifndef ASSAY_RUN_CALIBRATE_H
#define ASSAY_RUN_CALIBRATE_H

#include "data/table.h"

typedef struct {
    const char *run;
    const char *metric;        // may be NULL
    const char *const *labels; // tables; with none, the stored labels are used
    size_t label_count;
    bool adds;             // else the tables take the place of earlier ones
    const char *elsewhere; // another run or a table, in place of labels; may be NULL
    const TableOptions *table;
} CalibrateOptions;

// Stores the labels and the result, and renews summary.json. NULL, with nothing stored, on bad
// input.
json_t *run_calibrate(const CalibrateOptions *options, Error *error);

typedef struct {
    const char *run;
    const char *metric; // may be NULL
    int64_t count;
    int64_t seed;    // negative to go on with the run's draw
    const char *out; // NULL for standard output
} DrawOptions;

// Writes the sheet. Gives {"drawn", "sheet", "words"}, or NULL.
json_t *run_draw(const DrawOptions *options, Error *error);

#endif
