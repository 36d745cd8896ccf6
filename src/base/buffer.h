// A growing run of bytes with a ceiling. `Buffer b = {0}` is ready for use.
//
// A failed append sets `failed` and later ones do nothing, so a writer makes many appends and
// checks once, with buffer_check.
#ifndef ASSAY_BASE_BUFFER_H
#define ASSAY_BASE_BUFFER_H

#include "base/error.h"
#include "base/str.h"

#define BUFFER_DEFAULT_LIMIT ((size_t)1 << 30)

typedef struct {
    char *data; // ends in NUL after the first append
    size_t len;
    size_t capacity;
    size_t limit; // 0 means BUFFER_DEFAULT_LIMIT
    bool failed;
    bool over_limit; // why it failed, if not for lack of memory
} Buffer;

void buffer_append(Buffer *buffer, Str text);
void buffer_append_text(Buffer *buffer, const char *text);
void buffer_append_char(Buffer *buffer, char c);
void buffer_printf(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2);

// Room for `size` bytes after the end, or NULL. buffer_set_length then takes in what was written.
char *buffer_reserve(Buffer *buffer, size_t size);
void buffer_set_length(Buffer *buffer, size_t length);

// Empties the buffer and forgets a failure, but keeps the memory.
void buffer_clear(Buffer *buffer);
void buffer_free(Buffer *buffer);

// Never NULL, and valid until the next change.
static inline const char *buffer_text(const Buffer *buffer) {
    return buffer->data ? buffer->data : "";
}

static inline Str buffer_str(const Buffer *buffer) {
    return buffer->data ? (Str){buffer->data, buffer->len} : STR("");
}

bool buffer_check(const Buffer *buffer, Error *error);

// Grows `*items`, which has room for `*capacity` elements, to hold at least `count`.
bool array_reserve(void *items, size_t *capacity, size_t count, size_t element_size, Error *error);

#endif
