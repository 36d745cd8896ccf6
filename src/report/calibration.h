// A judge's calibration, for the terminal.
#ifndef ASSAY_REPORT_CALIBRATION_H
#define ASSAY_REPORT_CALIBRATION_H

#include "base/buffer.h"
#include "base/json.h"

// The whole result of `assay calibrate`.
void terminal_calibration(const json_t *result, Buffer *out);

// Only the corrected rates, for a run's summary. Nothing if the result is null or stale.
void terminal_corrected_rates(const json_t *result, Buffer *out);

#endif
