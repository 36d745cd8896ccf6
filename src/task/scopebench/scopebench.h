#ifndef ASSAY_TASK_SCOPEBENCH_SCOPEBENCH_H
#define ASSAY_TASK_SCOPEBENCH_SCOPEBENCH_H

#include "task/task.h"

extern const TaskType scopebench_task;

#endif
