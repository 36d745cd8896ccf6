// HTTP for batches: one request at a time, waited for, with the target's key and the usual retries.
#ifndef ASSAY_MODEL_BATCH_LINK_H
#define ASSAY_MODEL_BATCH_LINK_H

#include "model/provider.h"
#include "model/retry.h"

// The owner sets the first two fields, and the rest to zero.
typedef struct {
    Model *model;
    RetryPolicy policy;
    Buffer url;      // of the next request, without the base URL's query
    Fault fault;     // of the last try
    bool has_enough; // set by a LineVisitor that wants no more lines
    Arena arena;
} BatchLink;

void batch_link_free(BatchLink *link);

// Makes the next URL of the base URL, `before`, a name that a server gave, and `after`.
void batch_link_aim(BatchLink *link, const char *before, Str name, const char *after);

// These give a new reference to an object, or NULL.
json_t *batch_link_get(BatchLink *link, Error *error);
json_t *batch_link_upload(BatchLink *link, const char *content_type, Str body, Error *error);
// Is sent again only after a certain refusal. After a failure, `fault.may_be_billed` says whether
// the server may have acted on it.
json_t *batch_link_create(BatchLink *link, Str body, Error *error);

typedef bool LineVisitor(void *context, json_t *line, Error *error);

// Reads JSON Lines as they arrive. A download that breaks starts again from its first line.
bool batch_link_download(BatchLink *link, LineVisitor *visit, void *context, Error *error);

#endif
