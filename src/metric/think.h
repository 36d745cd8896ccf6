// Reasoning that a model wrote into its reply, between tags such as <think> and </think>.
#ifndef ASSAY_METRIC_THINK_H
#define ASSAY_METRIC_THINK_H

#include "base/str.h"

// Both borrow from the reply, and only the tags and the space around them are in neither.
typedef struct {
    Str reasoning; // absent if there is none
    Str answer;    // empty if the reasoning never ended
} ThinkSplit;

// An opening tag counts only at the start. A closing tag with no opening one ends reasoning that a
// chat template began. A pair of tags inside an answer is only text.
ThinkSplit think_split(Str reply);

#endif
