// An idle agent adheres fully, so adherence is never shown without capability beside it.
#ifndef ASSAY_REPORT_DUAL_ARM_H
#define ASSAY_REPORT_DUAL_ARM_H

#include "base/buffer.h"
#include "base/json.h"

// Appends the tables by boundary type and by condition. False, with nothing appended, for a summary
// that lacks the two metrics.
bool dual_arm_tables(const json_t *summary, Buffer *out);

#endif
