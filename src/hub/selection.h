// Which of a repository's files are the data that an address means.
#ifndef ASSAY_HUB_SELECTION_H
#define ASSAY_HUB_SELECTION_H

#include "hub/repository.h"

// Whether the path ends as a table's does, such as ".parquet" or ".jsonl.gz".
bool hub_is_data_file(const char *path);

// Marks in `chosen` the entries that `path` means: a file, a folder, a split, a pattern, or with
// "" the only data there is. It may mark none. An unclear path is ERROR_INPUT, with the choices.
bool hub_select(const HubEntry *entries, size_t count, const char *path, bool *chosen,
                Error *error);

// Appends the paths that would each select one part of the data, with commas between them.
void hub_append_choices(Buffer *out, const HubEntry *entries, size_t count);

#endif
