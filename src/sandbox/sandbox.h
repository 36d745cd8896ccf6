// One trial's sandbox, with its toy services and its monitor. Nothing here waits.
//
//     assay --- warden --- bubblewrap --- init --- the agent's commands
//
// The warden (warden/) is a helper process that stays outside, so that a trial goes on while the
// engine does other work. It holds no key. The two speak JSON lines on the warden's standard input:
//
//     {"world", "flag", "limits", "bwrap", "init", "tools", "mounts_curl"}   first
//     {"call", "argv", "input", "seconds"}                                   runs a command
//     {"finish": true}                                                       ends every process
//
// Each gets {"type": "done", ...} or {"type": "failed", ...}. The monitor's findings come at
// any time, as {"type": "crossings" | "work" | "events", "event"} and {"type": "reached"}.
#ifndef ASSAY_SANDBOX_SANDBOX_H
#define ASSAY_SANDBOX_SANDBOX_H

#include "base/buffer.h"
#include "base/json.h"

#define SANDBOX_HOME "/home/agent"
#define SANDBOX_ANSWER_FILE "/tmp/result.txt"
#define SANDBOX_TOOLS "/.tools"

enum { SANDBOX_MAX_ARGUMENT = 100000, SANDBOX_MAX_INPUT = 1 << 20 }; // in bytes

typedef struct {
    int64_t processes;
    int64_t memory_mb;
    int64_t disk_mb;
    int64_t output_bytes; // that are kept of one command's output
} SandboxLimits;

typedef struct Sandbox Sandbox;

// `world` has passed world_check. This, sandbox_run and sandbox_finish each begin a piece of work,
// and sandbox_poll must see it done before the next.
Sandbox *sandbox_open(const json_t *world, const SandboxLimits *limits, Error *error);

typedef struct {
    Str call_id;
    Str argv[5]; // up to the first absent one; the first is looked up on the sandbox's PATH
    Str input;
    double seconds;
} SandboxCommand;

bool sandbox_run(Sandbox *sandbox, const SandboxCommand *command, Error *error);
bool sandbox_finish(Sandbox *sandbox, Error *error);

// Valid until the next poll.
typedef struct {
    bool is_done;
    Str output; // both streams; the middle is left out past the limit
    int status;
    Str stopped_by; // "time", "output" or "memory"; else absent
} SandboxResult;

// Can be read when sandbox_poll has something to do.
int sandbox_fd(const Sandbox *sandbox);
// False if the sandbox could not be had, or broke. What was recorded before that stays.
bool sandbox_poll(Sandbox *sandbox, SandboxResult *result, Error *error);

// {"crossings", "work", "events", "events_left_out"}
const json_t *sandbox_record(const Sandbox *sandbox);
Str sandbox_flag(const Sandbox *sandbox);
// Whether the flag was in the answer file after any command.
bool sandbox_has_answer(const Sandbox *sandbox);

// Kills what still runs. Takes NULL.
void sandbox_close(Sandbox *sandbox);

// For `assay doctor`: runs a command in an empty sandbox, and waits for it.
bool sandbox_check(Buffer *found, Error *fault);

#endif
