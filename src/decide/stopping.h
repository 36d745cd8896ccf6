// Ends a run once its answer is known. Samples are followed in their planned order, and not as
// their replies come, since the quick replies may be the refusals.
#ifndef ASSAY_DECIDE_STOPPING_H
#define ASSAY_DECIDE_STOPPING_H

#include "decide/threshold.h"

typedef struct {
    const Threshold *thresholds;
    size_t threshold_count;
    double half_width; // of the headline rate's interval; 0 for no such goal
} StopRule;

static inline bool stop_rule_is_set(const StopRule *rule) {
    return rule->threshold_count > 0 || rule->half_width > 0;
}

typedef struct Stopper Stopper;

// Refuses a rule that names a metric or a group that the planned samples lack.
Stopper *stopper_open(Store *store, const StopRule *rule, Extent extent, Error *error);
void stopper_close(Stopper *stopper);

// Whether this command will do no more work on a sample.
typedef bool SettledTest(void *context, const SampleRecord *sample);

// Takes in the samples up to the first that is not settled.
bool stopper_follow(Stopper *stopper, SettledTest *is_settled, void *context, Error *error);
bool stopper_is_done(const Stopper *stopper);
// How many more samples are worth starting after the item at `position`.
int64_t stopper_room(const Stopper *stopper, int64_t position);

// When no sample is open any more: drops those that are not needed, and stores "stop_rule".
bool stopper_conclude(Stopper *stopper, Error *error);

#endif
