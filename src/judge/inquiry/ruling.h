// The verdict that ends an inquiry, held against what the judge has read.
#ifndef ASSAY_JUDGE_INQUIRY_RULING_H
#define ASSAY_JUDGE_INQUIRY_RULING_H

#include "judge/inquiry/lookup.h"
#include "judge/verdict.h"

// `text` is a JSON object with `verdict`, `summary`, `evidence` and `uncertainty`. One that cannot
// stand is ERROR_INPUT, with a message for the judge.
bool ruling_read(Str text, const Reading *reading, Arena *arena, Verdict *verdict, Error *error);

// For a judge that writes its verdict in place of calling the tool: the object, if it is the whole
// of `text` and is not copied from the transcript. Else absent.
Str ruling_in_text(Str text, const AtifView *view);

#endif
