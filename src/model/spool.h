// Records of a few texts each, kept in a temporary file and found by the first two of them, so
// that memory holds a few bytes for each and none of their text.
#ifndef ASSAY_MODEL_SPOOL_H
#define ASSAY_MODEL_SPOOL_H

#include "base/arena.h"

enum { SPOOL_FIELDS = 6 };

typedef struct {
    Str fields[SPOOL_FIELDS]; // absent ones stay absent
} SpoolRecord;

typedef struct Spool Spool;

Spool *spool_new(Error *error);
void spool_free(Spool *spool);

// A record whose key is already there is left out, and `*is_new` is false.
bool spool_add(Spool *spool, const SpoolRecord *record, bool *is_new, Error *error);
// Fills in the record whose first two fields are given. The texts go to `arena` and end in NUL.
bool spool_find(Spool *spool, SpoolRecord *record, Arena *arena, bool *found, Error *error);

#endif
