// Child programs. No shell is involved, and a child dies with the thread that started it, even
// when assay is killed.
#ifndef ASSAY_BASE_PROCESS_H
#define ASSAY_BASE_PROCESS_H

#include <sys/types.h>

#include "base/buffer.h"

// A stream that is 0 goes to /dev/null, so `{.argv = argv}` gives a silent child.
typedef struct {
    const char *const *argv;        // argv[0] is a path; ends in NULL
    const char *const *environment; // "NAME=VALUE" to add, or "NAME" to remove; ends in NULL
    bool clean_environment;         // start from nothing, and not from ours without its keys
    const char *folder;
    int input, output, errors;
} ProcessOptions;

typedef struct {
    pid_t pid;  // 0 once it has been waited for; also the id of its process group
    int status; // the exit status, or 128 plus the signal
} Process;

bool process_start(Process *process, const ProcessOptions *options, Error *error);

// Waits for up to `seconds`. True when the child has ended.
bool process_wait(Process *process, double seconds);

// Kills the child and its group, if it still runs, and waits for it.
void process_stop(Process *process);

// Runs a child to its end and appends what it prints to `printed`, standard error too unless
// `options` sends it elsewhere. Fails on Ctrl-C, a full buffer, or after `seconds` (0: no limit).
bool process_run(const ProcessOptions *options, double seconds, Buffer *printed, int *status,
                 Error *error);

#endif
