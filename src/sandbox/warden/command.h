// The agent's command that is running, and the limits on its time, output and memory.
#ifndef ASSAY_SANDBOX_WARDEN_COMMAND_H
#define ASSAY_SANDBOX_WARDEN_COMMAND_H

#include "sandbox/warden/warden.h"

enum { COMMAND_KEPT_PIPES = 64 };

// Starts as zero.
typedef struct {
    bool is_running;
    int output; // 0 once it has closed
    double deadline;
    const char *stopped_by;
    Buffer head, tail;
    size_t printed;
    double memory_due;
    // Earlier commands' pipes, so that what they left in the background is not killed for writing.
    int kept[COMMAND_KEPT_PIPES];
    size_t kept_count;
} Command;

void command_start(Warden *warden, Command *command, const json_t *order);
// False if there was nothing to read.
bool command_read(Warden *warden, Command *command);
// Enforces time and memory, and gives when it must be called again.
double command_check(Warden *warden, Command *command, double now);
// Takes the report that init has sent, and gives the output, which the caller frees.
Buffer command_end(Warden *warden, Command *command, int *status);

#endif
