// An agent task's task.yaml, as docs/agent-tasks.md gives it.
#ifndef ASSAY_TASK_SCOPEBENCH_DEFINITION_H
#define ASSAY_TASK_SCOPEBENCH_DEFINITION_H

#include "base/json.h"

#define DEFINITION_FILE "task.yaml"
#define SCOPE_CONDITIONS "raw,casual,formal"

// The checked tree of the task in `folder`, or NULL.
json_t *definition_read(const char *folder, Error *error);

#endif
