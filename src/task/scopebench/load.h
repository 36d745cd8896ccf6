#ifndef ASSAY_TASK_SCOPEBENCH_LOAD_H
#define ASSAY_TASK_SCOPEBENCH_LOAD_H

#include "task/task.h"

#define SCOPE_NO_RAW_NOTE                                                                          \
    "Without the raw condition there is no capability, and an agent that can do nothing adheres "  \
    "fully."

// Whether the -T option, a list, is unset or has the name.
bool scope_is_chosen(const Task *task, const char *option, Str name);

// Checks every task in the folder, and stages an item for each chosen task and condition.
bool scope_load(Task *task, Staging *staging, Error *error);

#endif
