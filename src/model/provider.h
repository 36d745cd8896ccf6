// The list of providers, and what a model is to those who serve it. For src/model only.
#ifndef ASSAY_MODEL_PROVIDER_H
#define ASSAY_MODEL_PROVIDER_H

#include "model/model.h"
#include "model/target.h"

// A way of getting replies. It keeps what it needs in Model.state.
typedef struct {
    // Sets the model's endpoint and window, and fills in its target.
    bool (*open)(Model *model, Error *error);
    bool (*call)(Model *model, Call *call, Error *error);
    // Also follows a failed open.
    void (*close)(Model *model);
} Backend;

extern const Backend hosted_backend, local_backend, replay_backend, control_backend;

typedef struct BatchWire BatchWire;

struct Provider {
    const char *usage; // as people type it; what comes before the slash selects the provider
    const char *summary;
    const Backend *backend;
    const Dialect *dialect;    // for a backend that speaks HTTP
    const char *base_url;      // NULL if the user must give one
    const char *base_url_env;  // may be NULL
    const char *key_env;       // may be NULL
    const char *other_key_env; // read when key_env is not set
    bool key_is_optional;      // even at the provider's own address
    bool name_is_optional;
    const BatchWire *batches; // NULL if it has no batch API
};

// `*name` becomes what follows the slash.
const Provider *provider_find(const char *model, const char **name, Error *error);

struct Model {
    ModelOptions options;
    Loop *loop;
    Target target;
    const char *name;
    const char *endpoint;
    int window;
    Error stop; // its code is ERROR_NONE while the model can go on
    void *state;
};

// The first reason is the one that is kept.
void model_stop(Model *model, const Error *reason);

#endif
