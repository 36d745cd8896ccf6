// A wire format. It turns a request into JSON and JSON into a reply, and knows nothing of
// connections, retries or prices. model/exchange.h drives it, for single calls and batches alike.
//
// A stream is first assembled into the JSON that the same reply would have had without streaming,
// so that `decode` serves both.
#ifndef ASSAY_MODEL_DIALECT_H
#define ASSAY_MODEL_DIALECT_H

#include "base/json_writer.h"
#include "model/assembly.h"
#include "model/exchange.h"
#include "net/sse.h"

struct Dialect {
    // Once, when a hosted model is opened: adds the headers, and drops what the API lacks.
    bool (*prepare)(Target *target, Error *error);
    // Appends what follows the base URL, such as "/chat/completions". It may have a query.
    void (*route)(const Exchange *exchange, Buffer *url);
    // Writes the members of the body. The user's extra fields follow, and replace those of the same
    // name. A failure is reported by setting `failed` in the writer's buffer.
    void (*encode)(const Exchange *exchange, JsonWriter *json);
    // Reads the object that came with a 2xx status into `exchange->reply`, or reports a fault. It
    // sets REPLY_ANSWERED for a normal stop, even with no text. The reply may borrow from `root`.
    // Text that is set beside a FAULT_BLOCKED is kept.
    void (*decode)(Exchange *exchange, json_t *root);
    // Optional. Corrects `exchange->fault`, after fault_classify, for errors of this API's own.
    void (*classify)(Exchange *exchange, const ErrorBody *body);
    // Adds an event to the reply so far. `data` is NULL if the event's data is not JSON. Without
    // this callback the dialect never streams.
    void (*absorb)(Assembly *assembly, const SseEvent *event, json_t *data);
    bool gives_next_token;
    bool takes_tools;
};

extern const Dialect chat_dialect, completions_dialect, llama_dialect;
extern const Dialect responses_dialect, azure_dialect, anthropic_dialect, gemini_dialect;

#endif
