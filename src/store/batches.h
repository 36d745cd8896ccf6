// The batches that a run has handed to its provider, and the samples that are in them.
#ifndef ASSAY_STORE_BATCHES_H
#define ASSAY_STORE_BATCHES_H

#include "store/store.h"

typedef struct {
    int64_t number; // from 1, and never used again
    Str label;
    Str id; // the provider's; absent until it is known
    int64_t created;
    int64_t requests;
    int64_t held_tokens; // the most that it can take
    double held_cost_usd;
} BatchRecord;

typedef struct {
    int64_t position;
    int epoch;
    int attempt; // that the reply will belong to
} BatchMember;

// Sets the batch's number. It is on the disk, and not only in its cache, when this returns.
bool store_add_batch(Store *store, BatchRecord *batch, const BatchMember *members, Error *error);
bool store_name_batch(Store *store, int64_t number, Str id, Error *error);
// For a batch that is collected. Samples that it still awaits become free to be asked again.
bool store_close_batch(Store *store, int64_t number, Error *error);
// The same for a batch that never came to be.
bool store_drop_batch(Store *store, int64_t number, Error *error);

// The first open batch after `after`, with its texts in `arena`. Its number is 0 if there is none.
bool store_next_open_batch(Store *store, int64_t after, Arena *arena, BatchRecord *batch,
                           Error *error);

// A sample stays in its batch after its result has come, as settled, so that one command does not
// send it twice. This frees all the settled samples.
bool store_free_settled(Store *store, Error *error);
bool store_settle_member(Store *store, const BatchMember *member, Error *error);
bool store_free_member(Store *store, const BatchMember *member, Error *error);

typedef struct {
    int64_t batch; // 0 if the sample is in none
    bool is_awaited;
    int attempt;
} Membership;

bool store_find_member(Store *store, int64_t position, int epoch, Membership *found, Error *error);
// Moves `member` on to the batch's next awaited sample. Its attempt is 0 if there is none.
bool store_next_awaited(Store *store, int64_t batch, BatchMember *member, Error *error);

#endif
