// "Did you mean ...?" for a name that is not known.
//
//     Suggestion suggestion = {.typed = name};
//     for (...) suggest_consider(&suggestion, known[i]);
//     error_set(error, ERROR_INPUT, "unknown task '%s'%s", ..., suggest_hint(&suggestion));
#ifndef ASSAY_BASE_SUGGEST_H
#define ASSAY_BASE_SUGGEST_H

#include "base/str.h"

typedef struct {
    Str typed;
    size_t distance;
    char hint[96];
} Suggestion;

void suggest_consider(Suggestion *suggestion, const char *known);

// " (did you mean 'NAME'?)", or "" if no name was close.
static inline const char *suggest_hint(const Suggestion *suggestion) {
    return suggestion->hint;
}

#endif
