// The files that a table's source stands for.
#ifndef ASSAY_DATA_SOURCE_H
#define ASSAY_DATA_SOURCE_H

#include "base/arena.h"

typedef struct {
    const char **paths; // "-" is standard input
    size_t count;       // at least 1
    const char *revision;
} Source;

// `arena` owns the result.
bool source_resolve(const char *name, Arena *arena, Source *source, Error *error);

#endif
