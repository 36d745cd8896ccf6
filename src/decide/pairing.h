// Joins two runs on the same data by item id. An item's epochs are averaged first.
#ifndef ASSAY_DECIDE_PAIRING_H
#define ASSAY_DECIDE_PAIRING_H

#include "decide/score_reader.h"

// One metric of one item in one run.
typedef struct {
    double sum;
    int32_t resolved, unresolved;
} ItemScore;

typedef struct {
    Str id;
    Str group;
    int64_t cluster;
    const ItemScore *first, *second; // for each of the second run's metrics
} Pair;

typedef bool PairVisitor(void *context, const Pair *pair, Error *error);

// Refuses runs of different tasks or data. Adds a sentence to `warnings`, a JSON array, for each
// difference in how they were scored.
bool pairing_check(Store *first, Store *second, json_t *warnings, Error *error);

// Visits the items that both runs have, in the second's `order`. `unpaired` counts the others.
bool pairing_visit(Store *first, Store *second, SampleOrder order, PairVisitor *visit,
                   void *context, int64_t *unpaired, Error *error);

#endif
