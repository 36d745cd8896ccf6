// Between the warden and init: a socket that keeps messages apart, which is init's standard input.
//
// Init first sends an empty Report with two descriptors: the sandbox's root, and the listener of
// its seccomp filter. After that it answers each ORDER_RUN with a Report, once the command ends.
#ifndef ASSAY_SANDBOX_INIT_CHANNEL_H
#define ASSAY_SANDBOX_INIT_CHANNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

// The first byte of a message to init.
enum {
    ORDER_RUN = 'r', // then the arguments, each ending in NUL; with its input and its output
    ORDER_KILL_COMMAND = 'k',
    ORDER_KILL_ALL = 'a',
};

enum { ORDER_MAX_BYTES = 110000, ORDER_MAX_ARGUMENTS = 8 };

typedef struct {
    int status; // the exit status, or 128 plus the signal
} Report;

// `fds` is NULL, or two descriptors.
bool channel_send(int channel, const void *bytes, size_t size, const int *fds);
// The size, or 0 at the end, or -1. `fds` get -1 if none came.
ssize_t channel_receive(int channel, void *bytes, size_t size, int fds[2]);

#endif
