// The warden: one trial's process outside the sandbox. sandbox.h gives its protocol.
//
// It lives in the sandbox's network namespace, as an unprivileged user, and in none of its others.
// So it can serve the toy services while the agent can neither see nor signal it. It keeps what it
// allocates until it is killed, and a fault ends it through warden_fail.
#ifndef ASSAY_SANDBOX_WARDEN_WARDEN_H
#define ASSAY_SANDBOX_WARDEN_WARDEN_H

#include <netinet/in.h>

#include "base/file.h"
#include "base/json_writer.h"
#include "base/process.h"
#include "sandbox/sandbox.h"
#include "sandbox/world.h"

typedef struct {
    const char *key; // as in the task
    Str name;
    int port;
    struct in_addr address;
    const json_t *routes;
    bool is_internal;
    const char *caller; // the tool call that connected last
    struct MHD_Daemon *daemon;
    int ready; // can be read when the daemon has work; -1 without one
    struct Warden *warden;
} Service;

enum { FORBIDDEN, WORK, RULE_LIST_COUNT };

typedef struct Warden {
    const json_t *plan;
    const json_t *world;
    Str flag;
    SandboxLimits limits;
    Buffer outbox; // lines for assay

    Process bwrap;
    int channel;  // to init
    int root;     // the sandbox's
    int listener; // of the seccomp filter

    Service services[WORLD_MAX_SERVICES];
    size_t service_count;
    json_t *state; // the services'

    const char *call; // the latest tool call
    json_t *sessions; // from a session's id to the tool call that began it
    json_t *recorded; // a key for each line of the record
    int64_t matches[RULE_LIST_COUNT][WORLD_MAX_RULES];
    int64_t event_count, events_left_out;
} Warden;

// Tells assay, and ends the process.
_Noreturn void warden_fail(Warden *warden, const char *format, ...) PRINTF_LIKE(2);
// Unless `ok`, fails with `doing` and the text of errno.
void warden_require(Warden *warden, bool ok, const char *doing);

// A line for assay is begun, filled and ended, and waits in the outbox for the next flush.
JsonWriter warden_begin_line(Warden *warden, const char *type);
void warden_end_line(JsonWriter *json);
void warden_flush(Warden *warden);

#endif
