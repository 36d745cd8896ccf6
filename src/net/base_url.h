// A server's address, taken apart so that the parts that may hold a secret stay out of sight.
#ifndef ASSAY_NET_BASE_URL_H
#define ASSAY_NET_BASE_URL_H

#include "base/arena.h"
#include "base/buffer.h"

// A part that is not there is absent.
typedef struct {
    Str plain; // scheme, host, port and path, with no slash at the end: safe to show
    Str host;
    Str user;     // decoded
    Str password; // decoded
    Str query;    // as written
} BaseUrl;

// The message of a failure never quotes the text.
bool base_url_parse(const char *text, Arena *arena, BaseUrl *url, Error *error);

// Ends a URL, which may have a query of its own, with the query of `base`.
void base_url_append_query(const BaseUrl *base, Buffer *url);

// Undoes percent-encoding.
Str base_url_decode(Str text, Arena *arena);

#endif
