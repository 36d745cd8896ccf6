// How long a server asks us to wait.
#ifndef ASSAY_MODEL_WAIT_HINT_H
#define ASSAY_MODEL_WAIT_HINT_H

#include "base/str.h"

// A header's value, which ends in NUL, or absent.
typedef Str HeaderLookup(const void *response, const char *name);

// Seconds, or 0 for no hint. With `is_rate_limit`, the reset time of a spent limit counts too.
double wait_hint_read(HeaderLookup *header, const void *response, bool is_rate_limit);

// The seconds in "6ms", "1.5s" or "1h6m0s", or 0.
double wait_hint_duration(Str text);

#endif
