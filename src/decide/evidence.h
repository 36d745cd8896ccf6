// What a run's samples show about one threshold, with the unresolved ones counted each way.
#ifndef ASSAY_DECIDE_EVIDENCE_H
#define ASSAY_DECIDE_EVIDENCE_H

#include "decide/threshold.h"
#include "stats/sequence.h"

typedef struct {
    Tally least, most; // with the unresolved samples as 0, and as 1
    int64_t unresolved;
} Evidence;

// Does nothing for a sample that the metric or the threshold's group does not cover.
void evidence_add(Evidence *evidence, const Threshold *threshold, size_t metric,
                  const ScoreReader *reader, const SampleRecord *sample, int64_t cluster);

// For a sample size that was fixed beforehand. NAN where there is nothing to go on.
Interval evidence_interval(const Evidence *evidence, MetricKind kind);

// Follows a threshold through the samples in their planned order, for a size that was not fixed.
typedef struct {
    Threshold threshold;
    size_t metric;
    Evidence evidence;
    Evidence fed; // as of the last whole unit
    Sequence sequence;
    Interval interval;
} Watch;

typedef struct {
    ScoreReader reader;
    Watch *watches;
    size_t count;
    bool by_cluster; // else an item with its epochs is the unit
    int64_t unit;
} Watches;

// All the thresholds must be on rates. watches_close must follow, even after a failure.
bool watches_open(Watches *watches, Store *store, const Threshold *thresholds, size_t count,
                  Error *error);
void watches_close(Watches *watches);

// A sample of a new unit ends the one before. A sample that is only peeked at is not added.
bool watches_peek(Watches *watches, const SampleRecord *sample, Error *error);
bool watches_add(Watches *watches, const SampleRecord *sample, Error *error);
void watches_end_unit(Watches *watches);

#endif
