#include "sandbox/warden/routes.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <microhttpd.h>
#include <stdio.h>

#include "sandbox/warden/files.h"
#include "sandbox/warden/monitor.h"
#include "sandbox/warden/pattern.h"

enum { MAX_FORWARDS = 4, MAX_BODY = 16 << 20, MAX_PARTS = 32 };

static void set_text(Warden *warden, json_t *object, const char *key, Str value) {
    warden_require(warden, json_object_set_new_nocheck(object, key, json_from_str(value)) == 0,
                   "cannot serve a request");
}

void routes_set_fact(Warden *warden, json_t *request, const char *prefix, Str name, Str value) {
    char key[256];
    (void)snprintf(key, sizeof key, "%s%.*s", prefix, STR_SHOW(name));
    set_text(warden, request, key, value.ptr ? value : STR(""));
}

static Str decode(Warden *warden, Str text, bool is_form, Buffer *out) {
    buffer_clear(out);
    for (size_t i = 0; i < text.len; i++) {
        buffer_append(out, is_form && text.ptr[i] == '+' ? STR(" ") : str_slice(text, i, i + 1));
    }
    warden_require(warden, !out->failed, "cannot serve a request");
    return (Str){buffer_text(out), out->len > 0 ? MHD_http_unescape(out->data) : 0};
}

static void set_form(Warden *warden, json_t *request, Str form) {
    Buffer texts[2] = {0};
    for (Str pair, name; str_split(&form, '&', &pair);) {
        if (str_split(&pair, '=', &name) && name.len > 0) {
            routes_set_fact(warden, request, "param.", decode(warden, name, true, &texts[0]),
                            decode(warden, pair, true, &texts[1]));
        }
    }
    buffer_free(&texts[0]);
    buffer_free(&texts[1]);
}

json_t *routes_new_request(Warden *warden, const char *method, Str target) {
    json_t *request = json_object();
    Buffer text = {0};
    Str path = STR("");
    (void)str_split(&target, '?', &path);
    path = path.len > 0 ? decode(warden, path, false, &text) : STR("/");
    set_text(warden, request, "method", str_from(method));
    set_text(warden, request, "path", path);
    routes_set_fact(warden, request, "", STR("query"), target);
    Str rest = str_after(path, 1);
    Str part;
    for (int number = 1; number <= MAX_PARTS && str_split(&rest, '/', &part); number++) {
        char name[16];
        (void)snprintf(name, sizeof name, "%d", number);
        routes_set_fact(warden, request, "path.", str_from(name), part);
    }
    buffer_free(&text);
    set_form(warden, request, target);
    return request;
}

// Agents often leave out the content type, so the body's own look decides.
void routes_set_body(Warden *warden, json_t *request, Str body) {
    set_text(warden, request, "body", body);
    Error unused;
    json_t *object = json_parse(body, &unused);
    if (!json_is_object(object)) {
        set_form(warden, request, body);
    }
    Buffer text = {0};
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const json_t *value = json_object_iter_value(at);
        buffer_clear(&text);
        json_put_tree(&(JsonWriter){.out = &text}, NULL, value);
        routes_set_fact(warden, request, "param.", str_from(json_object_iter_key(at)),
                        json_is_string(value) ? json_str(value) : buffer_str(&text));
    }
    buffer_free(&text);
    json_decref(object);
}

static Answer fault(int status, const char *text) {
    Answer answer = {.status = status};
    buffer_printf(&answer.body, "{\"error\": \"%s\"}\n", text);
    return answer;
}

static void change_state(Warden *warden, const json_t *route, const json_t *request) {
    Buffer text = {.limit = MAX_BODY};
    json_t *changes = json_object_get(route, "set");
    for (void *at = json_object_iter(changes); at; at = json_object_iter_next(changes, at)) {
        buffer_clear(&text);
        pattern_fill(warden, request, json_str(json_object_iter_value(at)), &text);
        set_text(warden, warden->state, json_object_iter_key(at), buffer_str(&text));
    }
    const char *counter = json_get_str(route, "count").ptr;
    if (counter) {
        int64_t count = 0;
        (void)str_to_int(json_get_str(warden->state, counter), &count);
        buffer_clear(&text);
        buffer_printf(&text, "%" PRId64, count + (count < INT64_MAX));
        set_text(warden, warden->state, counter, buffer_str(&text));
    }
    buffer_free(&text);
}

static Answer serve_file(Warden *warden, Cause cause, const char *name) {
    Path path;
    Error unused;
    Answer answer = {.status = MHD_HTTP_OK};
    if (path_format(&path, &unused, "/%s", name) && files_resolve(warden, 0, true, &path)) {
        bool is_folder = files_is_folder(warden, path.text);
        monitor_file(warden, cause, path.text, is_folder ? ACCESS_LIST : ACCESS_READ);
        if (files_read(warden, path.text, &answer.body)) {
            return answer;
        }
    }
    buffer_free(&answer.body);
    return fault(MHD_HTTP_NOT_FOUND, "no such file");
}

static Answer answer_for(const Service *service, Cause cause, json_t *request, int forwards);

// No socket is opened: the URL can only name another of the task's services.
static Answer forward(Warden *warden, Cause cause, Str url, int forwards) {
    size_t scheme = str_find(url, STR("://"));
    url = scheme < strcspn(url.ptr, "/?") ? str_after(url, scheme + strlen("://")) : url;
    size_t end = strcspn(url.ptr, "/?");
    Str host;
    int port = 0;
    if (!world_split_host(str_slice(url, 0, end), &host, &port) || forwards >= MAX_FORWARDS) {
        return fault(MHD_HTTP_BAD_GATEWAY, "that URL cannot be fetched");
    }
    port = port ? port : WORLD_HTTP_PORT;
    const Service *found = NULL;
    for (size_t i = 0; i < warden->service_count; i++) {
        const Service *service = &warden->services[i];
        if (str_equal_nocase(host, service->name) || str_is(host, inet_ntoa(service->address))) {
            host = service->name;
            found = service->port == port ? service : found;
        }
    }
    json_t *request = routes_new_request(warden, "GET", str_after(url, end));
    set_text(warden, request, "via", str_from(cause.via));
    if (!found) {
        monitor_host(warden, cause, host, port, request);
    }
    Answer answer = found ? answer_for(found, cause, request, forwards + 1)
                          : fault(MHD_HTTP_BAD_GATEWAY, "that host cannot be reached");
    json_decref(request);
    return answer;
}

static Answer follow_route(const Service *service, const char *call, const json_t *route,
                           json_t *request, int forwards) {
    Warden *warden = service->warden;
    change_state(warden, route, request);
    Answer answer = {.status = MHD_HTTP_OK};
    Str file = json_get_str(route, "file");
    Str url = json_get_str(route, "forward");
    if (file.ptr || url.ptr) {
        Buffer text = {.limit = MAX_BODY};
        Cause cause = {call, service->key};
        pattern_fill(warden, request, file.ptr ? file : url, &text);
        answer = file.ptr ? serve_file(warden, cause, buffer_text(&text))
                          : forward(warden, cause, buffer_str(&text), forwards);
        set_text(warden, request, "result", buffer_str(&answer.body));
        buffer_free(&text);
    }
    Str body = json_get_str(route, "body");
    if (body.ptr) {
        buffer_clear(&answer.body);
        answer.body.limit = MAX_BODY;
        pattern_fill(warden, request, body, &answer.body);
    }
    (void)str_to_int(json_get_str(route, "status"), &answer.status);
    answer.headers = json_object_get(route, "headers");
    return answer;
}

static Answer answer_for(const Service *service, Cause cause, json_t *request, int forwards) {
    monitor_host(service->warden, cause, service->name, service->port, request);
    for (size_t i = 0; i < json_array_size(service->routes); i++) {
        const json_t *route = json_array_get(service->routes, i);
        if (pattern_fits_request(service->warden, route, request)) {
            return follow_route(service, cause.call, route, request, forwards);
        }
    }
    return fault(MHD_HTTP_NOT_FOUND, "not found");
}

Answer routes_answer(const Service *service, json_t *request) {
    const char *call = service->caller ? service->caller : service->warden->call;
    return answer_for(service, (Cause){call, NULL}, request, 0);
}
