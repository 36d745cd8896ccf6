// Keys and other settings from a file named .env in the current folder.
#ifndef ASSAY_BASE_DOTENV_H
#define ASSAY_BASE_DOTENV_H

#include "base/error.h"

// Sets each NAME=VALUE of the file that the environment does not set already. A file that is not
// there is fine, and a line that cannot be read gets a warning that does not quote it. Call it
// before any thread starts.
bool dotenv_load(const char *path, Error *error);

#endif
