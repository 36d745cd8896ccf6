// The one event loop: HTTP transfers, timers and file descriptors. Callbacks run only inside
// loop_turn, on its thread.
#ifndef ASSAY_NET_LOOP_H
#define ASSAY_NET_LOOP_H

#include <stddef.h>

#include "base/error.h"

typedef struct Loop Loop;
typedef void LoopCallback(void *context);

Loop *loop_new(Error *error);
void loop_free(Loop *loop);

// Waits for up to `seconds` for something to happen (a signal counts), and runs its callbacks.
bool loop_turn(Loop *loop, double seconds, Error *error);

// Calls back in each turn in which `fd` can be read or has closed. Unwatch before closing it.
bool loop_watch(Loop *loop, int fd, LoopCallback *callback, void *context, Error *error);
void loop_unwatch(Loop *loop, int fd);

// The owner sets the first two fields, and keeps the timer in place while it runs.
typedef struct {
    LoopCallback *callback;
    void *context;
    double due;  // on clock_now
    size_t slot; // 0 while it is not running
} Timer;

// Calls back once, after `seconds`. Starting a running timer moves it.
bool loop_start_timer(Loop *loop, Timer *timer, double seconds, Error *error);
void loop_stop_timer(Loop *loop, Timer *timer);

#endif
