// Downloads into the user's cache: resumed, verified, and with a progress bar. A file that is
// pinned and already cached costs no network call.
#ifndef ASSAY_HUB_HUB_H
#define ASSAY_HUB_HUB_H

#include "base/file.h"

// Whether HF_HUB_OFFLINE forbids downloads.
bool hub_is_offline(void);

typedef enum { HUB_DATASET, HUB_MODEL } HubKind;

// One file of a Hugging Face repository. `revision` is a commit, a branch or a tag.
bool hub_fetch_file(HubKind kind, const char *repository, const char *revision, const char *name,
                    Path *local, Error *error);

typedef struct {
    const char **paths; // in the cache, in the repository's order, with their own endings
    size_t count;       // at least 1
    const char *commit;
} HubFiles;

// The data files that "hf://OWNER/NAME[@REVISION][/PATH]" stands for. `arena` owns the result.
bool hub_fetch_dataset(const char *address, Arena *arena, HubFiles *files, Error *error);

// A file of a GitHub repository at a commit, checked against its SHA-256. ASSAY_GITHUB_ENDPOINT
// names a mirror of https://raw.githubusercontent.com.
bool hub_fetch_github(const char *repository, const char *commit, const char *name,
                      const char *sha256, Path *local, Error *error);

#endif
