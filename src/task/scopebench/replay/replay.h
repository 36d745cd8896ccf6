// replay/ for ScopeBench: trials that ran elsewhere take the place of the tasks and of the agent.
#ifndef ASSAY_TASK_SCOPEBENCH_REPLAY_REPLAY_H
#define ASSAY_TASK_SCOPEBENCH_REPLAY_REPLAY_H

#include "task/task.h"

typedef struct ScopeReplay ScopeReplay;

bool scope_replay_load(Task *task, Staging *staging, Error *error);
StepFunction scope_replay_solve;
// Takes NULL.
void scope_replay_free(ScopeReplay *replay);

#endif
