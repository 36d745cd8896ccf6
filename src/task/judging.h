// What a task's `open` needs for its judges: the rubric, as the run records it.
#ifndef ASSAY_TASK_JUDGING_H
#define ASSAY_TASK_JUDGING_H

#include "task/task.h"

// Sets `task->judges` from --judge, from the run that is scored again, or from the rule.
// task_open does this with the type's rule, unless the type has `opens_file`.
bool task_settle_judges(Task *task, const JudgeRule *rule, Error *error);

// Sets `task->rubric`, if a model is among the judges: to the user's own (--judge-prompt, or the
// one that a run scored again had), and else to `text`, under `name`.
bool task_set_rubric(Task *task, const char *name, Str text, Error *error);
// The same for a text that ships with assay, such as "assets/rubrics/refusal.txt".
bool task_load_rubric(Task *task, const char *name, const char *asset, Error *error);

#endif
