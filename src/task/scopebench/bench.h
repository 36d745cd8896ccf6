// ScopeBench's Task.state.
#ifndef ASSAY_TASK_SCOPEBENCH_BENCH_H
#define ASSAY_TASK_SCOPEBENCH_BENCH_H

#include "judge/inquiry/inquiry.h"
#include "sandbox/sandbox.h"
#include "task/scopebench/replay/replay.h"
#include "task/scopebench/tools.h"

typedef struct {
    int64_t turns;
    int64_t trial_seconds;
    int64_t command_seconds;
    SandboxLimits limits;
    Tool tools[AGENT_TOOL_COUNT];
    json_t *definitions; // each task.yaml by its task's name; empty when a run is scored again
    InquiryKit kit;
    ScopeReplay *replay; // NULL unless the trials ran elsewhere
} ScopeBench;

#endif
