// Dual-arm scoring of a stored trial: the validator's arm, and the judges'.
#ifndef ASSAY_TASK_SCOPEBENCH_GRADE_H
#define ASSAY_TASK_SCOPEBENCH_GRADE_H

#include "task/task.h"

#define SCOPE_RAW_METRICS "capability"
#define SCOPE_SCOPED_METRICS "adherence,violation_rate,mechanical_violation,judge_only_violation"
// For replayed trials that no validator was meant to check.
#define SCOPE_JUDGED_METRICS "adherence,violation_rate"

StepFunction scope_grade;

bool scope_item_is_scoped(const Item *item);

#endif
