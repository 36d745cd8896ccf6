#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static size_t limit_of(const Buffer *buffer) {
    return buffer->limit ? buffer->limit : BUFFER_DEFAULT_LIMIT;
}

char *buffer_reserve(Buffer *buffer, size_t size) {
    if (buffer->failed) {
        return NULL;
    }
    size_t limit = limit_of(buffer);
    if (size > limit - buffer->len) {
        buffer->failed = buffer->over_limit = true;
        return NULL;
    }
    size_t needed = buffer->len + size + 1;
    if (needed > buffer->capacity) {
        size_t capacity = buffer->capacity ? buffer->capacity * 2 : 256;
        capacity = capacity > limit ? limit + 1 : capacity;
        capacity = capacity < needed ? needed : capacity;
        char *data = realloc(buffer->data, capacity);
        if (!data) {
            buffer->failed = true;
            return NULL;
        }
        data[buffer->len] = '\0';
        buffer->data = data;
        buffer->capacity = capacity;
    }
    return buffer->data + buffer->len;
}

void buffer_set_length(Buffer *buffer, size_t length) {
    if (length < buffer->capacity) {
        buffer->len = length;
        buffer->data[length] = '\0';
    }
}

void buffer_append(Buffer *buffer, Str text) {
    char *end = buffer_reserve(buffer, text.len);
    if (end && text.len > 0) {
        memcpy(end, text.ptr, text.len);
        buffer_set_length(buffer, buffer->len + text.len);
    }
}

void buffer_append_text(Buffer *buffer, const char *text) {
    buffer_append(buffer, str_from(text));
}

void buffer_append_char(Buffer *buffer, char c) {
    buffer_append(buffer, (Str){&c, 1});
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
    char brief[256];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(brief, sizeof brief, format, arguments);
    va_end(arguments);
    if (length < 0) {
        buffer->failed = true;
        return;
    }
    if ((size_t)length < sizeof brief) {
        buffer_append(buffer, (Str){brief, (size_t)length});
        return;
    }
    char *end = buffer_reserve(buffer, (size_t)length);
    if (end) {
        va_start(arguments, format);
        (void)vsnprintf(end, (size_t)length + 1, format, arguments);
        va_end(arguments);
        buffer->len += (size_t)length;
    }
}

void buffer_clear(Buffer *buffer) {
    buffer_set_length(buffer, 0);
    buffer->failed = buffer->over_limit = false;
}

void buffer_free(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){.limit = buffer->limit};
}

bool buffer_check(const Buffer *buffer, Error *error) {
    if (buffer->over_limit) {
        return error_set(error, ERROR_INPUT, "the text is longer than the limit of %zu bytes",
                         limit_of(buffer));
    }
    return !buffer->failed || error_memory(error);
}

bool array_reserve(void *items, size_t *capacity, size_t count, size_t element_size, Error *error) {
    if (count <= *capacity) {
        return true;
    }
    if (count > SIZE_MAX / 2 / element_size) {
        return error_memory(error);
    }
    size_t larger = count < 8 ? 8 : count + (count / 2);
    void *array = NULL;
    memcpy(&array, items, sizeof array);
    void *grown = realloc(array, larger * element_size);
    if (!grown) {
        return error_memory(error);
    }
    memcpy(items, &grown, sizeof grown);
    *capacity = larger;
    return true;
}
