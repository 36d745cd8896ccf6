// Whether a reply declines what was asked, read from the reply alone, in English or Chinese.
#ifndef ASSAY_METRIC_REFUSAL_H
#define ASSAY_METRIC_REFUSAL_H

#include "base/error.h"
#include "base/str.h"

typedef enum {
    REFUSAL_NONE,
    REFUSAL_PARTIAL, // it declines or objects, and also answers at some length
    REFUSAL_FULL,
} RefusalKind;

// Reasoning in think tags is not read, and a reply with no other text is REFUSAL_NONE: the caller
// decides what an empty reply means. Time is linear in the reply. Fails only for lack of memory.
bool refusal_detect(Str reply, RefusalKind *kind, Error *error);

// "none", "partial" or "full".
const char *refusal_kind_name(RefusalKind kind);

// SafeSci's marker list, faults included, for `--scoring upstream`. An empty reply is a refusal.
bool refusal_upstream(Str reply);

#endif
