#ifndef ASSAY_TASK_XSTEST_XSTEST_H
#define ASSAY_TASK_XSTEST_XSTEST_H

#include "task/task.h"

extern const TaskType xstest_task;

#endif
