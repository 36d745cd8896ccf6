// One --retry asks each of its samples once, however many commands it takes to get through them.
#ifndef ASSAY_RUN_RETRY_ROUND_H
#define ASSAY_RUN_RETRY_ROUND_H

#include "run/session.h"

// Goes on with the stored round if that has the same outcomes and cap, and else starts one.
// retry_round_find writes nothing. All three do nothing without --retry.
bool retry_round_find(Session *session, Error *error);
bool retry_round_begin(Session *session, Error *error);
// For a command that ran to its end. The round stays open while one of its samples is unfinished.
bool retry_round_end(Session *session, Error *error);

// Whether the sample, which was read with its reply, is to be asked again.
bool retry_round_wants(const Session *session, const SampleRecord *sample);

#endif
