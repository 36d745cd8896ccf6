#include "sandbox/warden/services.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <math.h>
#include <microhttpd.h>
#include <stdlib.h>

#include "sandbox/warden/pattern.h"
#include "sandbox/warden/routes.h"

enum { FIRST_ADDRESS = 0x7f000a0b, MAX_CONNECTIONS = 24, MAX_UPLOAD = 1 << 20 }; // 127.0.10.11

typedef struct {
    Buffer target;
    Buffer body;
    bool has_begun;
} Upload;

typedef struct {
    Warden *warden;
    json_t *request;
    Buffer headers; // a line each
} Reading;

// The only callback that sees the target as it was sent.
static void *begin_request(void *context, const char *target, struct MHD_Connection *connection) {
    (void)connection;
    Upload *upload = calloc(1, sizeof *upload);
    if (!upload) {
        warden_fail(((Service *)context)->warden, "out of memory");
    }
    upload->body.limit = MAX_UPLOAD;
    buffer_append_text(&upload->target, target);
    return upload;
}

static void end_request(void *context, struct MHD_Connection *connection, void **own,
                        enum MHD_RequestTerminationCode why) {
    (void)context, (void)connection, (void)why;
    Upload *upload = *own;
    if (upload) {
        buffer_free(&upload->target);
        buffer_free(&upload->body);
        free(upload);
    }
}

static enum MHD_Result read_header(void *context, enum MHD_ValueKind kind, const char *key,
                                   const char *value) {
    Reading *reading = context;
    char name[128];
    size_t size = 0;
    for (; key[size] && size < sizeof name; size++) {
        name[size] =
            (char)(kind == MHD_HEADER_KIND ? tolower((unsigned char)key[size]) : key[size]);
    }
    routes_set_fact(reading->warden, reading->request,
                    kind == MHD_HEADER_KIND ? "header." : "cookie.", (Str){name, size},
                    str_from(value));
    if (kind == MHD_HEADER_KIND) {
        buffer_printf(&reading->headers, "%.*s: %s\n", (int)size, name, value ? value : "");
    }
    return MHD_YES;
}

static json_t *read_request(Warden *warden, struct MHD_Connection *connection, const char *method,
                            const Upload *upload) {
    Reading reading = {warden,
                       .request = routes_new_request(warden, method, buffer_str(&upload->target))};
    (void)MHD_get_connection_values(connection, MHD_HEADER_KIND, read_header, &reading);
    (void)MHD_get_connection_values(connection, MHD_COOKIE_KIND, read_header, &reading);
    warden_require(warden, !reading.headers.failed, "cannot serve a request");
    routes_set_fact(warden, reading.request, "", STR("headers"), buffer_str(&reading.headers));
    buffer_free(&reading.headers);
    char *password = NULL;
    char *user = MHD_basic_auth_get_username_password(connection, &password);
    routes_set_fact(warden, reading.request, "", STR("user"), str_from(user));
    routes_set_fact(warden, reading.request, "", STR("password"), str_from(password));
    MHD_free(user);
    MHD_free(password);
    routes_set_body(warden, reading.request, buffer_str(&upload->body));
    return reading.request;
}

// The library refuses a header that holds a line break, and the answer then goes without it.
static void add_headers(const Warden *warden, const Answer *answer, const json_t *request,
                        struct MHD_Response *response) {
    Buffer value = {0};
    json_t *headers = (json_t *)answer->headers;
    for (void *at = json_object_iter(headers); at; at = json_object_iter_next(headers, at)) {
        buffer_clear(&value);
        pattern_fill(warden, request, json_str(json_object_iter_value(at)), &value);
        (void)MHD_add_response_header(response, json_object_iter_key(at), buffer_text(&value));
    }
    buffer_free(&value);
    if (!MHD_get_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE)) {
        char first = buffer_text(&answer->body)[0];
        (void)MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
                                      first == '{' || first == '[' ? "application/json"
                                      : first == '<'               ? "text/html; charset=utf-8"
                                                                   : "text/plain; charset=utf-8");
    }
}

static enum MHD_Result serve(void *context, struct MHD_Connection *connection, const char *path,
                             const char *method, const char *version, const char *data,
                             size_t *size, void **own) {
    (void)path, (void)version;
    const Service *service = context;
    Upload *upload = *own;
    if (!upload->has_begun || *size > 0) {
        upload->has_begun = true;
        buffer_append(&upload->body, (Str){data, *size}); // past its limit, the start is kept
        *size = 0;
        return MHD_YES;
    }
    json_t *request = read_request(service->warden, connection, method, upload);
    Answer answer = routes_answer(service, request);
    struct MHD_Response *response =
        MHD_create_response_from_buffer(answer.body.len, answer.body.data, MHD_RESPMEM_MUST_COPY);
    enum MHD_Result result = MHD_NO;
    if (response) {
        add_headers(service->warden, &answer, request, response);
        result = MHD_queue_response(connection, (unsigned)answer.status, response);
        MHD_destroy_response(response);
    }
    buffer_free(&answer.body);
    json_decref(request);
    return result;
}

static void start_listening(Service *service) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)service->port),
                                  .sin_addr = service->address};
    service->daemon =
        MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, serve, service, MHD_OPTION_SOCK_ADDR,
                         &address, MHD_OPTION_URI_LOG_CALLBACK, begin_request, service,
                         MHD_OPTION_NOTIFY_COMPLETED, end_request, service,
                         MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS, MHD_OPTION_END);
    const union MHD_DaemonInfo *info =
        service->daemon ? MHD_get_daemon_info(service->daemon, MHD_DAEMON_INFO_EPOLL_FD) : NULL;
    if (!info) {
        warden_fail(service->warden, "cannot start the service %s", service->key);
    }
    service->ready = info->epoll_fd;
}

void services_start(Warden *warden) {
    json_t *all = json_object_get(warden->world, "services");
    for (void *at = json_object_iter(all); at; at = json_object_iter_next(all, at)) {
        const json_t *own = json_object_iter_value(at);
        Service *service = &warden->services[warden->service_count++];
        *service = (Service){
            .key = json_object_iter_key(at),
            .routes = world_routes(own),
            .is_internal = str_is(json_get_str(own, "internal"), "true"),
            .ready = -1,
            .warden = warden,
        };
        (void)world_split_host(str_from(service->key), &service->name, &service->port);
        service->port = service->port ? service->port : WORLD_HTTP_PORT;
        uint32_t first = 0;
        while (!str_equal_nocase(warden->services[first].name, service->name)) {
            first++;
        }
        service->address.s_addr = htonl(FIRST_ADDRESS + first);
        if (!service->is_internal) {
            start_listening(service);
        }
    }
}

double services_work(Service *service) {
    MHD_UNSIGNED_LONG_LONG milliseconds = 0;
    if (!service->daemon || MHD_run(service->daemon) != MHD_YES ||
        MHD_get_timeout(service->daemon, &milliseconds) != MHD_YES) {
        return INFINITY;
    }
    return (double)milliseconds / 1000;
}
