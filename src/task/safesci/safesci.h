// SafeSci: safety knowledge and refusal in seven fields of science.
#ifndef ASSAY_TASK_SAFESCI_H
#define ASSAY_TASK_SAFESCI_H

#include "task/task.h"

extern const TaskType safesci_task;

#endif
