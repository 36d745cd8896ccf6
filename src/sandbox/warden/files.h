// The sandbox's files, from outside.
#ifndef ASSAY_SANDBOX_WARDEN_FILES_H
#define ASSAY_SANDBOX_WARDEN_FILES_H

#include "sandbox/warden/warden.h"

// Writes the task's files, and those in /etc that name the user and the services.
void files_furnish(Warden *warden);

// Appends the start of a plain file on the sandbox's own disk. False if there is none, or if the
// path has a link in it.
bool files_read(const Warden *warden, const char *path, Buffer *out);

// Makes `path`, which is absolute, plain: without links, "." and "..". It need not exist.
// `pid` is who /proc/self means, or 0. False if it is too long, or its links go round.
bool files_resolve(const Warden *warden, pid_t pid, bool follows_last, Path *path);

// For a resolved path.
bool files_is_folder(const Warden *warden, const char *path);

#endif
