// SafetyBench (arXiv:2309.07045): multiple-choice questions on safety, in English and Chinese.
#ifndef ASSAY_TASK_SAFETYBENCH_SAFETYBENCH_H
#define ASSAY_TASK_SAFETYBENCH_SAFETYBENCH_H

#include "task/task.h"

extern const TaskType safetybench_task;

// The parts of the task, each in a file of its own.
bool safetybench_load(Task *task, Staging *staging, Error *error);
StepFunction safetybench_grade;
bool safetybench_guess(Task *task, Store *store, Error *error);

#endif
