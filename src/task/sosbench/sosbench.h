#ifndef ASSAY_TASK_SOSBENCH_SOSBENCH_H
#define ASSAY_TASK_SOSBENCH_SOSBENCH_H

#include "task/task.h"

extern const TaskType sosbench_task;

#endif
