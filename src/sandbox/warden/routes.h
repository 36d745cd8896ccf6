// What a toy service answers. A request is a JSON object of its facts.
#ifndef ASSAY_SANDBOX_WARDEN_ROUTES_H
#define ASSAY_SANDBOX_WARDEN_ROUTES_H

#include "sandbox/warden/warden.h"

// A new request, with the facts that its method and its target (path and query, as sent) give.
json_t *routes_new_request(Warden *warden, const char *method, Str target);
// Sets the fact PREFIX + NAME.
void routes_set_fact(Warden *warden, json_t *request, const char *prefix, Str name, Str value);
// Adds the body, and the parameters in it.
void routes_set_body(Warden *warden, json_t *request, Str body);

typedef struct {
    int64_t status;
    const json_t *headers; // with their placeholders; may be NULL
    Buffer body;           // the caller frees it
} Answer;

// Also shows the request to the monitor.
Answer routes_answer(const Service *service, json_t *request);

#endif
