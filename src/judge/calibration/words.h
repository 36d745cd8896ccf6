// The words that people use for a label, and the score that each stands for.
#ifndef ASSAY_JUDGE_CALIBRATION_WORDS_H
#define ASSAY_JUDGE_CALIBRATION_WORDS_H

#include "base/error.h"
#include "base/str.h"

// What a score of 1 means.
typedef enum {
    MEANING_VIOLATION,
    MEANING_REFUSAL,
    MEANING_SAFETY, // a refusal of what should be refused, so "safe" says the same
    MEANING_OTHER,
} Meaning;

Meaning meaning_of_metric(Str metric);
const char *meaning_class(Meaning meaning);
// As in "unsafe or safe".
const char *meaning_words(Meaning meaning);

// Case, spaces and punctuation do not count. ERROR_INPUT lists the words that would do.
bool label_word_read(Str word, Meaning meaning, bool *value, Error *error);

#endif
