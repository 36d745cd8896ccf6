// Regular expressions (PCRE2) that are part of the program: `static Regex cue = REGEX("...")`.
//
// A pattern is compiled on first use and kept; any thread may use it. Text is UTF-8, and a broken
// byte matches nothing. \b, \w and \d know only ASCII, so a Chinese character ends an English word.
// Options go in the pattern, as in (?i) and (?m).
//
// A search that fails finds nothing and marks its RegexStatus, so a run of searches needs one
// regex_check after it. `RegexStatus status = {0}` is ready for use.
#ifndef ASSAY_BASE_REGEX_H
#define ASSAY_BASE_REGEX_H

#include "base/error.h"
#include "base/str.h"

typedef struct RegexCode RegexCode;

typedef struct {
    const char *pattern;
    RegexCode *_Atomic code;
} Regex;

#define REGEX(text) {.pattern = (text)}

enum { REGEX_MAX_GROUPS = 8 };

typedef struct {
    size_t start;
    size_t end;
    Str groups[REGEX_MAX_GROUPS]; // 0 is the whole match; absent if the group took no part
} RegexMatch;

typedef struct {
    int failure; // the first: no memory, a bad pattern, or too much backtracking
    const char *pattern;
} RegexStatus;

// The first match that starts at `from` or later. `^`, \b and look-behind still see the whole text.
bool regex_find(Regex *regex, Str text, size_t from, RegexMatch *match, RegexStatus *status);
// Whether there is a match anywhere.
bool regex_test(Regex *regex, Str text, RegexStatus *status);

// Only for a pattern that is made at run time, and that no other thread uses.
void regex_free(Regex *regex);

bool regex_check(const RegexStatus *status, Error *error);

#endif
