// For src/net only: libcurl handles with the settings that every transfer needs.
#ifndef ASSAY_NET_HANDLE_H
#define ASSAY_NET_HANDLE_H

#include <curl/curl.h>

#include "base/error.h"

// HTTP and HTTPS only, no redirects, and the user's certificate authorities. Or NULL.
CURL *handle_new(Error *error);

#endif
