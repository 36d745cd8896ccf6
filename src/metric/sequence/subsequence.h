#ifndef ASSAY_METRIC_SEQUENCE_SUBSEQUENCE_H
#define ASSAY_METRIC_SEQUENCE_SUBSEQUENCE_H

#include "base/error.h"
#include "base/str.h"

// The length of the longest subsequence that two runs of bytes share, in about a.len * b.len / 64
// steps. Fails only for lack of memory.
bool common_subsequence(Str a, Str b, size_t *length, Error *error);

#endif
