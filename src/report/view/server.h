// An HTTP server on 127.0.0.1 that answers only requests with its token and a loopback Host.
//
// libmicrohttpd is loaded on use, since it brings a TLS library that would slow every start.
#ifndef ASSAY_REPORT_VIEW_SERVER_H
#define ASSAY_REPORT_VIEW_SERVER_H

#include "base/buffer.h"

typedef struct WebRequest WebRequest;

// A value of the query; absent if it is not there. It ends in NUL.
Str web_text(const WebRequest *request, const char *name);
// ERROR_INPUT unless it is a whole number from 0 to `max`.
bool web_integer(const WebRequest *request, const char *name, int64_t max, int64_t *value,
                 Error *error);

typedef struct {
    const char *method, *path, *content_type;
    // Runs on the server's one thread. ERROR_INPUT gives the status 400, and any other fault 500.
    bool (*answer)(void *context, const WebRequest *request, Buffer *body, Error *error);
} WebRoute;

typedef struct WebServer WebServer;

// Takes the port, or any for 0, but answers nothing yet.
WebServer *web_open(int port, Error *error);
bool web_start(WebServer *server, const WebRoute *routes, size_t count, void *context,
               Error *error);
// With the token.
const char *web_address(const WebServer *server);
// Waits for the request in hand. Takes NULL.
void web_close(WebServer *server);

#endif
