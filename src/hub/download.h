// One file into the cache. It appears under its name only when it is whole and verified, so a file
// that is there needs no check.
#ifndef ASSAY_HUB_DOWNLOAD_H
#define ASSAY_HUB_DOWNLOAD_H

#include "base/hash.h"
#include "hub/client.h"

typedef struct {
    int64_t size;    // -1 if unknown
    Digest checksum; // a SHA-256, a git blob's SHA-1, or empty if unknown
} HubExpected;

// Goes on from where an earlier attempt ended, and takes turns with other processes.
bool hub_download(HubClient *client, const char *url, const HubExpected *expected,
                  const char *destination, Error *error);

#endif
