// Names that people type into a column. "Ethics" and "ethics." are one name, under the spelling
// that came first. `Spellings s = {0}` is ready for use.
#ifndef ASSAY_DATA_SPELLINGS_H
#define ASSAY_DATA_SPELLINGS_H

#include "base/buffer.h"
#include "base/json.h"

typedef struct {
    json_t *first; // from every spelling, and its plain form, to the first one
    Buffer scratch;
} Spellings;

// Replaces `*name` by its first spelling, which lasts until spellings_free. A very long name, and
// any past the first thousands, is left as it is.
bool spellings_unify(Spellings *spellings, Str *name, Error *error);
void spellings_free(Spellings *spellings);

#endif
