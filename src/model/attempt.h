// One try of one request over HTTP.
#ifndef ASSAY_MODEL_ATTEMPT_H
#define ASSAY_MODEL_ATTEMPT_H

#include "model/receiver.h"
#include "net/http.h"

// What all the attempts of a model share.
typedef struct {
    Loop *loop;
    Http *http;
    HttpHeaders *headers;
    const Target *target;
    double timeout;
} Channel;

// `unix_socket` may be NULL. `*connections` is lowered to what the system allows.
bool channel_open(Channel *channel, const char *unix_socket, int *connections, Error *error);
void channel_close(Channel *channel);

typedef struct Attempt Attempt;

// The owner sets the first three fields and the rest to zero, and may use it again and again.
struct Attempt {
    Channel *channel;
    void (*done)(Attempt *attempt); // `exchange` then holds the reply or the fault
    void *context;
    Exchange exchange;
    Transfer transfer;
    Receiver receiver;
    Buffer url, body;
    Timer lingering;
    bool is_running;
};

bool attempt_start(Attempt *attempt, const Request *request, Arena *arena, Error *error);
// Ends it without calling back, if it runs.
void attempt_free(Attempt *attempt);

#endif
