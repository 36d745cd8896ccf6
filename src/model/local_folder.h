// A server's private folder in TMPDIR, for its socket and its log. Its owner holds a lock on it,
// so the folder of an assay that was killed can be told from a live one, and the next start
// removes it.
#ifndef ASSAY_MODEL_LOCAL_FOLDER_H
#define ASSAY_MODEL_LOCAL_FOLDER_H

#include "base/file.h"

// The server runs in the folder and binds this name, so a long TMPDIR does no harm.
#define LOCAL_SOCKET_NAME "server.sock"

typedef struct {
    Path path;
    Path socket; // short enough to connect to
    int fd;
    int log;
} LocalFolder;

// Call local_folder_remove even if this fails.
bool local_folder_make(LocalFolder *folder, Error *error);
void local_folder_remove(LocalFolder *folder);

#endif
