// A provider's batch API: many requests at once, answered within a day, at half the price.
//
// Every function here waits for the network, and retries what is safe to repeat.
#ifndef ASSAY_MODEL_BATCH_CLIENT_H
#define ASSAY_MODEL_BATCH_CLIENT_H

#include "base/buffer.h"
#include "model/model.h"

#define BATCH_PRICE_FACTOR 0.5

typedef struct BatchClient BatchClient;

// Refuses a model whose provider has no batches.
bool batch_check_model(const Model *model, Error *error);

BatchClient *batch_client_new(Model *model, Error *error);
void batch_client_free(BatchClient *client);

// What is known of a batch on our side. The texts are borrowed.
typedef struct {
    const char *label; // letters and digits of our choosing; every request's id starts with it
    const char *id;    // the provider's, or NULL
    int64_t requests;
    int64_t created; // seconds since 1970
} BatchName;

// The most requests that one batch may hold.
int64_t batch_request_limit(const BatchClient *client);

// Starts a draft, and forgets the one before. `label` must last as long as the draft.
void batch_begin(BatchClient *client, const char *label);
// `*fits` is false, and nothing is added, if the draft would outgrow the provider's limit on bytes.
bool batch_add(BatchClient *client, Str id, const Request *request, bool *fits, Error *error);
// Ends the draft, and does all of the sending that costs nothing.
bool batch_stage(BatchClient *client, Error *error);

typedef enum {
    BATCH_ACCEPTED,
    BATCH_REFUSED, // for certain, there is no batch
    BATCH_UNSURE,  // there may be one: only batch_find can tell
} BatchReceipt;

// Creates the staged batch, and never twice. Fills `id`, or else `error`.
BatchReceipt batch_submit(BatchClient *client, Buffer *id, Error *error);

// Looks among the account's batches for one whose id we never learned. If `id` stays empty, there
// is none, unless `*must_wait` says that a likely one cannot be told from ours before it ends.
bool batch_find(BatchClient *client, const BatchName *name, Buffer *id, bool *must_wait,
                Error *error);

// The texts last until the next batch_poll.
typedef struct {
    bool has_ended;
    bool is_whole;      // it ran to its end, so each request should have a result
    bool is_over_queue; // it was turned down for the size of the account's queue
    int64_t done;       // requests
    Str ending;         // the provider's word for how it ended, and the cause
} BatchProgress;

bool batch_poll(BatchClient *client, const BatchName *name, BatchProgress *progress, Error *error);

// Gets the id of a result. To read the result, it calls batch_read.
typedef bool BatchVisitor(void *context, Str id, Error *error);

// Visits the results of the ended batch that was polled last, in any order and some perhaps twice.
bool batch_collect(BatchClient *client, BatchVisitor *visit, void *context, Error *error);

typedef struct {
    Reply reply;           // REPLY_ERROR if the request failed
    bool is_counted;       // the reply's usage is known
    bool refused_setting;  // it failed for a setting that is now left out
    bool is_first_refusal; // of that setting
} BatchResult;

// For a visitor: the result at hand, as the reply to `request`.
bool batch_read(BatchClient *client, const Request *request, Arena *arena, BatchResult *result,
                Error *error);

// False once a result has shown that no request can work: an unknown model, or a spent quota.
bool batch_check(const BatchClient *client, Error *error);

#endif
