// For run/batches.c and its two halves: what one command knows of a run's batches.
#ifndef ASSAY_RUN_BATCH_DRIVER_H
#define ASSAY_RUN_BATCH_DRIVER_H

#include "model/batch/client.h"
#include "run/session.h"
#include "store/batches.h"

typedef struct {
    Session *session;
    BatchClient *client;
    int64_t request_limit;
    bool is_serial;     // a batch goes only when no other is open
    int unsure_submits; // in a row
    BatchMember cursor; // all the samples up to this one have been sent, or need not be
    int64_t newest;     // batch
    int64_t last_stale; // batches up to this one were sent with a setting that is now left out
    Error stop;         // why nothing more is sent; its code is ERROR_NONE until then
    Sample sample;      // the one at hand
    Buffer scratch;
} BatchDriver;

// Makes `record` the sample at hand, and gives what its solver asks of the model.
bool batch_driver_ask(BatchDriver *driver, const SampleRecord *record, Request *request,
                      Error *error);
// Gives the solver its reply, and fails if it wants more.
bool batch_driver_answer(BatchDriver *driver, const Reply *reply, Error *error);
// The most that a request can take of the budget.
Usage batch_driver_worst_case(const BatchDriver *driver, const Request *request);

// For when samples have become free again.
static inline void batch_driver_rewind(BatchDriver *driver) {
    driver->cursor = (BatchMember){.position = -1};
}

// Sends as many batches as the samples, the budget and the provider allow. What only prevents more
// from being sent goes to `driver->stop`.
bool batch_send_all(BatchDriver *driver, Error *error);

// Stores the results of the batch that was polled last, accounts for the rest, and closes it.
bool batch_store_results(BatchDriver *driver, const BatchRecord *batch,
                         const BatchProgress *progress, Error *error);

#endif
