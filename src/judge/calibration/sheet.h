// Tables of labels: the sheet that is drawn to be filled in, and those that users bring.
#ifndef ASSAY_JUDGE_CALIBRATION_SHEET_H
#define ASSAY_JUDGE_CALIBRATION_SHEET_H

#include "data/table.h"
#include "judge/calibration/calibration.h"

// Writes the first `*count` samples of the draw as CSV, with no verdict, and sets `*count` to how
// many there were. A NULL `path` is standard output. A file that is there is never replaced.
bool sheet_write(Calibration *calibration, const char *path, int64_t *count, Error *error);

// Adds every label of a table, and skips its empty cells.
bool sheet_read(Calibration *calibration, const char *source, const TableOptions *options,
                Error *error);

// Counts a table with the columns `label` and `verdict`, about replies that are not this run's.
bool sheet_read_elsewhere(const Calibration *calibration, const char *source,
                          const TableOptions *options, Confusion *confusion, Error *error);

#endif
