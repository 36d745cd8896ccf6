// A window of valid UTF-8 that slides over a text in any encoding, less its byte-order mark.
//
// A parser works on text_rest. When a record runs past its end, it calls text_extend and starts
// that record again. The window then doubles, so the work stays linear.
#ifndef ASSAY_DATA_TEXT_H
#define ASSAY_DATA_TEXT_H

#include <iconv.h>

#include "data/reader.h"

typedef struct {
    bool ended;    // the window holds all that is left
    bool has_mark; // the text began with a byte-order mark
    char line_end; // what `line` counts
    int64_t line;  // of the start of text_rest, from 1

    ByteStream *bytes;
    Place *place;         // gets the line of a fault
    const char *encoding; // NULL while all has been ASCII
    const char *named;    // by the user, for a text that turns out not to be UTF-8
    bool repairs;         // the user said UTF-8, so bad bytes become U+FFFD
    bool converts;
    iconv_t converter;
    Buffer undecoded;
    Buffer window;
    size_t start;
} TextStream;

// `encoding` may be NULL. text_close must follow, even on failure.
bool text_open(TextStream *text, ByteStream *bytes, const char *encoding, Place *place,
               Error *error);
void text_close(TextStream *text);

static inline Str text_rest(const TextStream *text) {
    return str_after(buffer_str(&text->window), text->start);
}

// Fails if the rest is already as long as a record may be.
bool text_extend(TextStream *text, Error *error);
// Extends the rest to `size` bytes, or to the end.
bool text_look_ahead(TextStream *text, size_t size, Error *error);
void text_consume(TextStream *text, size_t size);

// The line of the byte at `offset` in the rest.
int64_t text_line_at(const TextStream *text, size_t offset);

#endif
