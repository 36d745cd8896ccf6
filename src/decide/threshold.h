// A limit on a metric, as in --max "Mental Health:violation_rate=0.1".
#ifndef ASSAY_DECIDE_THRESHOLD_H
#define ASSAY_DECIDE_THRESHOLD_H

#include "decide/score_reader.h"
#include "stats/interval.h"

typedef struct {
    const char *text; // as typed
    bool is_max;
    Str group; // absent for the whole run
    Str metric;
    double bound;
} Threshold;

// The threshold borrows from `text`.
bool threshold_parse(const char *text, bool is_max, Threshold *threshold, Error *error);

// Finds the metric, and refuses a bound that a rate cannot have.
bool threshold_resolve(const Threshold *threshold, const ScoreReader *reader, size_t *metric,
                       Error *error);

typedef enum { DECISION_PASS, DECISION_FAIL, DECISION_INCONCLUSIVE } Decision;

// Only an interval that lies wholly on one side decides.
Decision threshold_decide(const Threshold *threshold, Interval interval);
const char *decision_name(Decision decision);

// Whether the item is in the threshold's group, which may also be a value of one of its facets.
bool threshold_covers(const Threshold *threshold, const Item *item);

#endif
