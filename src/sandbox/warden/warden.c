#include "sandbox/warden/warden.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

JsonWriter warden_begin_line(Warden *warden, const char *type) {
    JsonWriter json = {.out = &warden->outbox};
    json_begin_object(&json, NULL);
    json_put_text(&json, "type", type);
    return json;
}

void warden_end_line(JsonWriter *json) {
    json_end_object(json);
    buffer_append_char(json->out, '\n');
}

void warden_flush(Warden *warden) {
    if (warden->outbox.failed || !file_write_all(STDIN_FILENO, buffer_str(&warden->outbox))) {
        _exit(1);
    }
    buffer_clear(&warden->outbox);
}

void warden_fail(Warden *warden, const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    JsonWriter json = warden_begin_line(warden, "failed");
    json_put_text(&json, "message", message);
    json_put_bool(&json, "was_confined", warden->root > 0);
    warden_end_line(&json);
    warden_flush(warden);
    _exit(1);
}

void warden_require(Warden *warden, bool ok, const char *doing) {
    if (!ok) {
        warden_fail(warden, "%s: %s", doing, strerror(errno));
    }
}
