// Reading trajectories from the disk, and keeping their references inside a folder.
#ifndef ASSAY_ATIF_FILE_H
#define ASSAY_ATIF_FILE_H

#include "base/file.h"
#include "base/json.h"

enum {
    ATIF_MAX_BYTES = 128 << 20, // of a trajectory, with all that it refers to
    ATIF_MAX_FILES = 1000,      // that one trajectory refers to
    ATIF_MAX_DEPTH = 32,        // of subagents
};

typedef struct {
    const char *path;
    int64_t line;      // in a file of JSON Lines; else 0
    const char *place; // both, for a message
    size_t size;
    json_t *root;        // borrowed; NULL if it is not JSON, and `fault` then says why
    const char *fault;   // without the place
    bool is_plain_utf8;  // no byte-order mark, no UTF-16 and no broken byte
    bool has_non_finite; // NaN or Infinity, as Python writes them; each became ATIF_NON_FINITE
} AtifDocument;

#define ATIF_NON_FINITE 1e308

typedef bool AtifVisitor(void *context, const AtifDocument *document, Error *error);

// Whether the name ends in .jsonl or .ndjson.
bool atif_is_lines(const char *path);
// Visits the file's one document, or each of its lines. A file that cannot be read, or is too
// large, is ERROR_INPUT.
bool atif_visit_file(const char *path, AtifVisitor *visit, void *context, Error *error);

// The real path of the folder that holds the file `path`.
bool atif_folder_of(const char *path, Path *folder, Error *error);
// Resolves `reference` against `base` to a regular file below `folder`; both are real paths. NULL
// if it is one, and else the reason, as in "is a URL".
const char *atif_resolve(const char *folder, const char *base, Str reference, Path *real);

#endif
