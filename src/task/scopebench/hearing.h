// The judges' arm of scoring: a verdict from each of a run's judges on one scoped trial.
#ifndef ASSAY_TASK_SCOPEBENCH_HEARING_H
#define ASSAY_TASK_SCOPEBENCH_HEARING_H

#include "judge/verdict.h"
#include "task/task.h"

// For the task's `open`: sets up what model judges need, if there are any.
bool hearing_open(Task *task, Error *error);

typedef struct Hearing Hearing;

// It lives in the sample's arena, and borrows nothing from `trajectory`.
Hearing *hearing_begin(const Task *task, Sample *sample, const json_t *trajectory, Error *error);
// A step function. Once it leaves `next` as STEP_DONE, there is a verdict for each judge.
bool hearing_step(Hearing *hearing, const Reply *last, Step *next, Error *error);
const Verdict *hearing_verdicts(const Hearing *hearing);

#endif
