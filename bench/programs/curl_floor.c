// The least that a client can cost: posts each line of a file with libcurl, and drops the replies.
// usage: curl_floor URL BODIES_FILE CONNECTIONS
#include <curl/curl.h>
#include <stdio.h>

#include "base/str.h"

typedef struct {
    CURLM *multi;
    FILE *bodies;
    long open;
} Client;

static size_t drop(const char *bytes, size_t size, size_t count, void *context) {
    (void)bytes;
    (void)context;
    return size * count;
}

static void post_next(Client *client, CURL *handle) {
    static char line[1 << 16];
    if (feof(client->bodies) || !fgets(line, sizeof line, client->bodies)) {
        curl_easy_cleanup(handle);
        return;
    }
    curl_easy_setopt(handle, CURLOPT_COPYPOSTFIELDS, line);
    curl_multi_add_handle(client->multi, handle);
    client->open++;
}

static bool take_finished(Client *client) {
    int left = 0;
    for (CURLMsg *done = NULL; (done = curl_multi_info_read(client->multi, &left));) {
        if (done->data.result != CURLE_OK) {
            return false;
        }
        CURL *handle = done->easy_handle;
        curl_multi_remove_handle(client->multi, handle);
        client->open--;
        post_next(client, handle);
    }
    return true;
}

int main(int argc, char **argv) {
    int64_t connections = 0;
    if (argc != 4 || !str_to_int(str_from(argv[3]), &connections)) {
        return 2;
    }
    Client client = {.multi = curl_multi_init(), .bodies = fopen(argv[2], "r")};
    if (!client.bodies) {
        return 2;
    }
    struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/json");
    for (int64_t i = 0; i < connections; i++) {
        CURL *handle = curl_easy_init();
        curl_easy_setopt(handle, CURLOPT_URL, argv[1]);
        curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
        curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, drop);
        post_next(&client, handle);
    }
    int running = 0;
    while (curl_multi_perform(client.multi, &running) == CURLM_OK && take_finished(&client) &&
           client.open > 0) {
        curl_multi_poll(client.multi, NULL, 0, 100, NULL);
    }
    return fclose(client.bodies) == 0 && client.open == 0 ? 0 : 1;
}
