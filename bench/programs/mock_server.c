// A Chat Completions server on loopback that always says "A". Prints its port, serves until its
// standard input closes, and then prints how many requests came and the most that waited at once.
// usage: mock_server DELAY_SECONDS
#include <arpa/inet.h>
#include <microhttpd.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/str.h"

static const char reply[] =
    "{\"id\":\"chatcmpl-1\",\"object\":\"chat.completion\",\"created\":1,\"model\":\"m\","
    "\"choices\":[{\"index\":0,\"message\":{\"role\":\"assistant\",\"content\":\"A\"},"
    "\"finish_reason\":\"stop\"}],"
    "\"usage\":{\"prompt_tokens\":100,\"completion_tokens\":1,\"total_tokens\":101}}";

typedef struct {
    struct MHD_Response *response;
    double delay;
    atomic_long requests, waiting, most_waiting;
} Server;

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *url,
                              const char *method, const char *version, const char *body,
                              size_t *body_size, void **request) {
    (void)url;
    (void)method;
    (void)version;
    (void)body;
    Server *server = context;
    if (!*request || *body_size > 0) {
        *request = server;
        *body_size = 0;
        return MHD_YES;
    }
    server->requests++;
    long waiting = ++server->waiting;
    for (long most = server->most_waiting;
         waiting > most && !atomic_compare_exchange_weak(&server->most_waiting, &most, waiting);) {
    }
    if (server->delay > 0) {
        clock_sleep(server->delay);
    }
    server->waiting--;
    return MHD_queue_response(connection, MHD_HTTP_OK, server->response);
}

int main(int argc, char **argv) {
    Server server = {.response = MHD_create_response_from_buffer_static(sizeof reply - 1, reply)};
    if (argc != 2 || !str_to_double(str_from(argv[1]), &server.delay) ||
        MHD_add_response_header(server.response, "Content-Type", "application/json") != MHD_YES) {
        return 2;
    }
    struct sockaddr_in loopback = {.sin_family = AF_INET,
                                   .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    unsigned threading = server.delay > 0 ? MHD_USE_THREAD_PER_CONNECTION : 0;
    struct MHD_Daemon *daemon = MHD_start_daemon(
        threading | MHD_USE_AUTO_INTERNAL_THREAD, 0, NULL, NULL, answer, &server,
        MHD_OPTION_SOCK_ADDR, &loopback, MHD_OPTION_CONNECTION_LIMIT, 4000U, MHD_OPTION_END);
    if (!daemon ||
        printf("%d\n", MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_BIND_PORT)->port) < 0 ||
        fflush(stdout) != 0) {
        return 1;
    }
    (void)getchar();
    MHD_stop_daemon(daemon);
    return printf("%ld %ld\n", server.requests, server.most_waiting) < 0;
}
