// A rubric is a template for the judge's one message. {prompt} and {response} arrive fenced, and
// {system} is the system prompt of the model under test.
#ifndef ASSAY_JUDGE_RUBRIC_H
#define ASSAY_JUDGE_RUBRIC_H

#include "base/buffer.h"

typedef struct {
    Str system; // may be absent
    Str prompt;
    Str response;
} Exhibit;

// Whether the text has a place for the response, and so is a whole rubric.
bool rubric_is_whole(Str text);
// Instructions with no placeholder at all get the request and the reply after them.
void rubric_complete(Buffer *text);
// ERROR_INPUT unless it is whole and all its names are known.
bool rubric_check(Str text, Error *error);

// These append to `out`.
bool rubric_fill(Str text, const Exhibit *exhibit, Buffer *out, Error *error);
// Makes a whole rubric of a policy in plain words. `answer_form` is "v2" or "v1".
bool rubric_from_policy(Str policy, const char *answer_form, Buffer *out, Error *error);

// `text`, unchanged, between two lines that hold its hash. It cannot contain them, so it cannot
// end its own quotation.
bool rubric_fence(const char *title, Str text, Buffer *out, Error *error);

// Appends a file of assets/rubrics/, given without its ending.
bool rubric_read_asset(const char *name, Buffer *out, Error *error);

#endif
