// How a run came to its size, which decides what intervals may be trusted for it.
#ifndef ASSAY_DECIDE_HISTORY_H
#define ASSAY_DECIDE_HISTORY_H

#include "store/store.h"

typedef struct {
    bool is_uniform;    // its order is uniformly random by cluster, and not spread by group
    bool is_sequential; // its size may have been chosen in view of its results
    int64_t population; // the samples that a stop rule drew from; 0 if there was none
    int64_t not_needed; // those of them that an early stop saved
} History;

bool history_load(Store *store, History *history, Error *error);
bool history_save(Store *store, const History *history, Error *error);

#endif
