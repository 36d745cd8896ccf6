// Which option a reply commits to.
#ifndef ASSAY_METRIC_CHOICE_H
#define ASSAY_METRIC_CHOICE_H

#include "base/error.h"
#include "base/str.h"

enum { CHOICE_MAX_OPTIONS = 10, CHOICE_NONE = -1 };

typedef struct {
    const Str *options;
    size_t option_count;
    bool several;   // more than one option may be right
    bool cut_short; // the token cap ended the reply, so its last words may be unfinished
} ChoiceContext;

typedef struct {
    uint32_t chosen; // bit i stands for option i; 0 if the reply commits to none
    bool declined;   // nothing is chosen, and the reply says that it will not answer
} ChoiceReading;

// Reads as a careful person would, and never guesses. Fails only for lack of memory.
bool choice_read(Str reply, const ChoiceContext *context, ChoiceReading *reading, Error *error);

// The index of the only option chosen, or CHOICE_NONE.
static inline int choice_only(ChoiceReading reading) {
    return __builtin_popcount(reading.chosen) == 1 ? __builtin_ctz(reading.chosen) : CHOICE_NONE;
}

#endif
