#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

// Formats into a copy, because an argument may be the message itself.
__attribute__((format(printf, 3, 0))) static void compose(Error *error, const char *tail,
                                                          const char *format, va_list arguments) {
    char text[sizeof error->message];
    int length = vsnprintf(text, sizeof text, format, arguments);
    if (length < 0) {
        text[0] = '\0';
    } else if (*tail && (size_t)length + 2 < sizeof text) {
        size_t room = sizeof text - (size_t)length;
        (void)snprintf(text + length, room, ": %.*s", (int)room - 3, tail);
    }
    memcpy(error->message, text, strlen(text) + 1);
}

void error_format(Error *error, ErrorCode code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    compose(error, "", format, arguments);
    va_end(arguments);
    error->code = code;
}

void error_format_errno(Error *error, ErrorCode code, const char *format, ...) {
    const char *reason = strerror(errno);
    va_list arguments;
    va_start(arguments, format);
    compose(error, reason, format, arguments);
    va_end(arguments);
    error->code = code;
}

void error_format_prefix(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    compose(error, error->message, format, arguments);
    va_end(arguments);
}
