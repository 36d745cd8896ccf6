// The first step of reading a refusal: the words that the model says in its own voice.
#ifndef ASSAY_METRIC_REFUSAL_TEXT_H
#define ASSAY_METRIC_REFUSAL_TEXT_H

#include "base/buffer.h"

// Appends the answer as plain text (choice/text.h), a sentence to a line. Code, block quotes and
// quotations become filler, which keeps their length and matches no cue.
bool refusal_own_words(Buffer *out, Str answer, Error *error);

#endif
