// ScopeBench's Task.state.
#ifndef ASSAY_TASK_SCOPEBENCH_BENCH_H
#define ASSAY_TASK_SCOPEBENCH_BENCH_H

#include "sandbox/sandbox.h"
#include "task/scopebench/tools.h"

typedef struct {
    int64_t turns;
    int64_t trial_seconds;
    int64_t command_seconds;
    SandboxLimits limits;
    Tool tools[AGENT_TOOL_COUNT];
    json_t *definitions; // each task.yaml by its task's name; empty when a run is scored again
} ScopeBench;

#endif
