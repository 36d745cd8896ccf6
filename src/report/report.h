// Reports of runs, as docs/reports.md describes them.
#ifndef ASSAY_REPORT_REPORT_H
#define ASSAY_REPORT_REPORT_H

#include "base/json.h"

#define REPORT_FILE "report.html"

typedef struct {
    const char *const *runs;
    size_t run_count;
    const char *html, *markdown; // each a path, "-" for standard output, or NULL
    bool redacts;
} ReportOptions;

// Writes the files that are named. Gives an array of the runs' summaries, or NULL.
json_t *report_write(const ReportOptions *options, Error *error);

// Writes a run's own report, with few enough samples to cost almost nothing. `summary` may be NULL,
// and saves computing it. A failure is only a warning, since the run itself is safe.
bool report_renew(const char *folder, json_t *summary);

#endif
