// Threads for work that would hold up the event loop, at most one a core. They start as work comes.
//
// A thread takes waiting work in batches, so a cost that a batch pays once, such as starting a
// program, is shared when there is a queue and delays nothing when there is none. Call all of
// these from one thread.
#ifndef ASSAY_BASE_WORKERS_H
#define ASSAY_BASE_WORKERS_H

#include <stddef.h>

#include "base/error.h"

enum { WORK_MAX_BATCH = 64 };

// The first member of the caller's own struct. It starts as zero, but for `share`.
typedef struct Work {
    double share; // how much of a batch it fills; at 1 or more it runs alone
    struct Work *next;
    enum { WORK_IDLE, WORK_WAITING, WORK_RUNNING, WORK_DONE } state;
    int fd;
} Work;

// Runs on a worker thread.
typedef void WorkFunction(void *context, Work *const *batch, size_t count);

typedef struct Workers Workers;

Workers *workers_new(WorkFunction *run, void *context, Error *error);
// End all work first. Takes NULL.
void workers_free(Workers *workers);

// Returns at once. Each work stays in place until workers_end.
bool workers_submit(Workers *workers, Work *const *works, size_t count, Error *error);
bool workers_is_done(Workers *workers, const Work *work);
// The work's own descriptor, readable once it is done. 0 if none could be made.
int workers_fd(Workers *workers, Work *work);
void workers_wait(Workers *workers, const Work *work);
// Withdraws work that has not begun, and waits for work that has.
void workers_end(Workers *workers, Work *work);

#endif
