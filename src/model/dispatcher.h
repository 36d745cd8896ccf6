// The queue of one model's calls over HTTP: it paces them, keeps the budget, and retries.
#ifndef ASSAY_MODEL_DISPATCHER_H
#define ASSAY_MODEL_DISPATCHER_H

#include "model/provider.h"

typedef struct {
    int connections;
    double timeout;          // unless the model's options give one
    const char *unix_socket; // may be NULL
    // Optional. Asked after each failure: false if the server is known to be gone.
    bool (*check_server)(Model *model, Error *error);
} DispatcherOptions;

typedef struct Dispatcher Dispatcher;

Dispatcher *dispatcher_new(Model *model, const DispatcherOptions *options, Error *error);
void dispatcher_free(Dispatcher *dispatcher);

bool dispatcher_call(Dispatcher *dispatcher, Call *call, Error *error);

#endif
