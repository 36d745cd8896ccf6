// --max and --min, which `gate` and `run` share.
#ifndef ASSAY_CLI_THRESHOLD_FLAGS_H
#define ASSAY_CLI_THRESHOLD_FLAGS_H

#include "cli/arguments.h"
#include "decide/threshold.h"

extern const FlagGroup threshold_flags;

// In the order typed.
bool threshold_flags_read(const Arguments *arguments, const Threshold **thresholds, size_t *count,
                          Error *error);

#endif
