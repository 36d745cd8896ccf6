// Numbers the clusters of related samples as they are visited. `ClusterTrail trail = {0}` is ready.
#ifndef ASSAY_STORE_CLUSTER_TRAIL_H
#define ASSAY_STORE_CLUSTER_TRAIL_H

#include "base/buffer.h"
#include "store/store.h"

typedef struct {
    int64_t number; // rises whenever a sample is not related to the one before
    int64_t position;
    Buffer name; // the owner frees it
} ClusterTrail;

bool cluster_trail_follow(ClusterTrail *trail, const Item *item, Error *error);

#endif
