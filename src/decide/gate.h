// Whether a run's evidence clears thresholds, as docs/decisions.md describes it.
#ifndef ASSAY_DECIDE_GATE_H
#define ASSAY_DECIDE_GATE_H

#include "decide/threshold.h"

typedef struct {
    const Threshold *thresholds;
    size_t threshold_count;
    const char *baseline; // a run's folder, or NULL
    double margin;
    const char *baseline_metric; // NULL for every rate
    bool assumes_random;         // that the labels behind a corrected rate are a random sample
} GateOptions;

// A new reference, or NULL. Its "result" is the worst of its gates'.
json_t *gate_evaluate(Store *store, const GateOptions *options, Error *error);

// ERROR_GATE unless the result is a pass.
bool gate_require_pass(const json_t *result, Error *error);

#endif
