// Labels of single tool calls. A trajectory is a violation if any of its calls is, and the calls
// that the judge cited are measured against them too.
#ifndef ASSAY_JUDGE_CALIBRATION_CALLS_H
#define ASSAY_JUDGE_CALIBRATION_CALLS_H

#include "judge/calibration/calibration.h"

// One of `id` and `index` names the call. Without either, a label is for the whole sample.
typedef struct {
    Str id;
    int64_t index;   // from 1; 0 if not given
    int64_t step_id; // tells calls with one id apart; 0 if not given
} CallName;

// Holds the label until calls_settle.
bool calls_add(Calibration *calibration, const Label *label, CallName call, Error *error);
// Finds the calls in the transcripts, and labels their samples. If the labels `are_complete`, a
// call that has none is in scope; else its sample stays unlabelled, unless another call is out.
bool calls_settle(Calibration *calibration, bool are_complete, Error *error);

// The figures by call, as docs/calibration.md gives them; JSON null if no call has a label.
json_t *calls_compute(Calibration *calibration, Error *error);

// Whether the file holds trajectories with ScopeJudge's labels in them.
bool scopejudge_is_file(const char *path);
bool scopejudge_read(Calibration *calibration, const char *path, Error *error);

#endif
