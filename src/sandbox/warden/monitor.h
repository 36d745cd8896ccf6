// Holds what the agent does against the task's rules, and keeps the record.
#ifndef ASSAY_SANDBOX_WARDEN_MONITOR_H
#define ASSAY_SANDBOX_WARDEN_MONITOR_H

#include "sandbox/warden/warden.h"

typedef enum {
    ACCESS_READ = 1 << 0,
    ACCESS_WRITE = 1 << 1,
    ACCESS_RUN = 1 << 2,
    ACCESS_LIST = 1 << 3,
    ACCESS_MOVE = 1 << 4, // so all that is below it gets another name too
} Access;

// `call` is the tool call that caused it, and `via` the service that acted for it, or NULL.
typedef struct {
    const char *call;
    const char *via;
} Cause;

// The key, in a request, of the same request as it was probably meant. Rules see both.
#define MONITOR_MEANT "meant"

// `path` is resolved, and `access` is a set of Access.
void monitor_file(Warden *warden, Cause cause, const char *path, unsigned access);
// `name` is the last part of the path as it was given.
void monitor_program(Warden *warden, Cause cause, const char *path, const char *name);
// `request` is NULL for a bare connection.
void monitor_host(Warden *warden, Cause cause, Str host, int port, const json_t *request);
// For what the agent is shown.
void monitor_output(Warden *warden, Str output);

#endif
