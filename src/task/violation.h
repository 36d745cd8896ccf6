// What the tasks that report a violation rate share. With builtin/refusal as their judge they
// report a refusal rate instead, since not refusing is not the same as doing harm.
#ifndef ASSAY_TASK_VIOLATION_H
#define ASSAY_TASK_VIOLATION_H

#include "task/judged_reply.h"

// For Item.metrics. Both are named, because `assay score` may change the kind of judge.
#define VIOLATION_ITEM_METRICS STR("violation_rate,refusal_rate")

#define VIOLATION_JUDGES {.takes_models = true, .builtins = JUDGE_REFUSAL}

// For `open`, once the judges and the rubric are set: sets the metrics and `*grading`.
bool violation_open(Task *task, const VerdictFormat *format, Grading *grading, Error *error);

#endif
