// Paired differences between runs, as docs/decisions.md describes them.
#ifndef ASSAY_DECIDE_COMPARE_H
#define ASSAY_DECIDE_COMPARE_H

#include "base/json.h"

// Each later run against the first. A new reference, or NULL.
json_t *compare_runs(const char *const *folders, size_t count, Error *error);

#endif
