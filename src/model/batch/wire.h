// How one provider spells batches. The requests and replies inside them are the dialect's.
#ifndef ASSAY_MODEL_BATCH_WIRE_H
#define ASSAY_MODEL_BATCH_WIRE_H

#include "model/batch/link.h"
#include "model/dialect.h"

// What a provider says of a batch. All is borrowed from its JSON, and may be absent or 0.
typedef struct {
    Str id;
    Str label;
    Str status;
    Str created; // RFC 3339; only needed of a provider that keeps no label
    bool has_ended;
    bool is_whole;
    int64_t requests, done;
    const json_t *error; // why it failed as a whole
} BatchFacts;

// One result, borrowed from its JSON.
typedef struct {
    Str id;
    int status; // the one that `body` would have come with; 0 if the request never ran
    json_t *body;
    Str excuse; // why it never ran
} BatchLine;

struct BatchWire {
    int64_t most_requests;
    size_t most_bytes;
    bool keeps_label;

    // These three write the draft.
    void (*begin)(const char *label, Buffer *draft);
    void (*add)(const Exchange *exchange, Str id, bool is_first, Buffer *draft);
    void (*end)(const char *label, Buffer *draft);
    // Optional. Sends the draft as a file, and replaces it by the body that creates the batch.
    bool (*upload)(BatchLink *link, const char *label, Buffer *draft, Error *error);

    void (*aim_at_creation)(BatchLink *link);
    const char *path; // of a batch, between the base URL and its id
    BatchFacts (*read_facts)(const json_t *batch);

    const char *list_path; // with a query
    const char *list_key;
    const char *page_parameter;
    // The value of that parameter for the next page, or an empty text.
    Str (*next_page)(const json_t *page);

    bool (*fetch)(BatchLink *link, const json_t *batch, LineVisitor *visit, void *context,
                  Error *error);
    BatchLine (*read_line)(json_t *line);
};

extern const BatchWire openai_batches, anthropic_batches, gemini_batches;

// `next_page` for lists with "has_more" and "last_id".
Str batch_page_after_last(const json_t *page);

#endif
