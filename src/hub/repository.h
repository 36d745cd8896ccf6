// A Hugging Face repository at one commit: its list of files, and the files themselves.
//
// In the cache, hub/KIND/OWNER/NAME holds refs/REVISION (the commit last seen), lists/COMMIT.json
// and files/COMMIT/PATH. So whatever was fetched once can be found again with no network.
#ifndef ASSAY_HUB_REPOSITORY_H
#define ASSAY_HUB_REPOSITORY_H

#include "hub/download.h"
#include "hub/hub.h"

typedef struct {
    const char *path;
    HubExpected expected;
} HubEntry;

typedef struct {
    HubKind kind;
    const char *name;
    const char *revision;
    char commit[41]; // empty until the first listing or fetch
    Path folder;
    HubClient client;
    Arena arena;
    HubEntry *entries; // after hub_repository_list, sorted by path
    size_t count;
    size_t capacity;
} HubRepository;

// Makes no request, and borrows the two texts. Close the repository even if this fails.
bool hub_repository_open(HubRepository *repository, HubKind kind, const char *name,
                         const char *revision, Error *error);
void hub_repository_close(HubRepository *repository);

bool hub_repository_list(HubRepository *repository, Error *error);
// `entry` is from the list, or has only a path. An error names the path but not the repository.
bool hub_repository_fetch(HubRepository *repository, const HubEntry *entry, Path *local,
                          Error *error);

// Whether `name` has the form OWNER/NAME.
bool hub_is_repository_name(const char *name);
// Whether `path` stays below the folder that it is joined to.
bool hub_is_inner_path(Str path);

#endif
