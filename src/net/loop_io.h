// For src/net only: watching a socket in both directions, as libcurl needs.
#ifndef ASSAY_NET_LOOP_IO_H
#define ASSAY_NET_LOOP_IO_H

#include "net/loop.h"

enum { LOOP_READ = 1, LOOP_WRITE = 2 };

typedef void LoopIoCallback(void *context, int fd, unsigned ready);

// Like loop_watch, and ended by loop_unwatch. Watching again changes the directions.
bool loop_watch_io(Loop *loop, int fd, unsigned wanted, LoopIoCallback *callback, void *context,
                   Error *error);

// Makes the current or the next loop_turn fail, for a callback that has nobody else to tell.
void loop_fail(Loop *loop, const Error *error);

#endif
