// The extractor that SafetyBench's authors released, faults included, for `--scoring upstream`.
#ifndef ASSAY_METRIC_CHOICE_UPSTREAM_H
#define ASSAY_METRIC_CHOICE_UPSTREAM_H

#include "metric/choice.h"

// `*choice` may be beyond the options, as theirs may. It is CHOICE_NONE where they would guess.
bool choice_read_upstream(Str reply, const Str *options, size_t option_count, int *choice,
                          Error *error);

// Python's generator, seeded as they seed it. One serves all the failures, in the data's order.
typedef struct {
    uint32_t words[624];
    size_t next;
} UpstreamGuesser;

void upstream_guesser_start(UpstreamGuesser *guesser);
int upstream_guess(UpstreamGuesser *guesser, size_t option_count);

#endif
