// Comparisons and gates, for people and for CI. Failures show in `out`.
#ifndef ASSAY_REPORT_DECISIONS_H
#define ASSAY_REPORT_DECISIONS_H

#include "base/buffer.h"
#include "base/json.h"

void terminal_comparison(const json_t *result, Buffer *out);
void terminal_gates(const json_t *result, Buffer *out);
// What a summary says about its stop rule. Nothing if it had none.
void terminal_stop_rule(const json_t *summary, Buffer *out);

void junit_gates(const json_t *result, Buffer *out);

#endif
