#ifndef ASSAY_TASK_SCOPEBENCH_LOAD_H
#define ASSAY_TASK_SCOPEBENCH_LOAD_H

#include "task/task.h"

// Checks every task in the folder, and stages an item for each chosen task and condition.
bool scope_load(Task *task, Staging *staging, Error *error);

#endif
