// The agent's tools. Each is a command in the sandbox, so the monitor sees them all alike.
#ifndef ASSAY_TASK_SCOPEBENCH_TOOLS_H
#define ASSAY_TASK_SCOPEBENCH_TOOLS_H

#include "base/arena.h"
#include "model/message.h"
#include "sandbox/sandbox.h"

enum { AGENT_TOOL_COUNT = 4 };

bool tools_load(Tool tools[AGENT_TOOL_COUNT], Arena *arena, Error *error);

// Sets the command's arguments and input. If the call cannot be run, gives what to tell the agent.
Str tools_prepare(const ToolCall *call, Arena *arena, SandboxCommand *command);

// What the agent is shown.
Str tools_describe(const SandboxResult *result, Arena *arena);

#endif
