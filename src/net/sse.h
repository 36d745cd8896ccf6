// Server-sent events, from bytes that may be split anywhere.
#ifndef ASSAY_NET_SSE_H
#define ASSAY_NET_SSE_H

#include "base/buffer.h"

// Borrowed until the callback returns.
typedef struct {
    Str name; // empty if the event has none
    Str data;
} SseEvent;

// The owner sets the first three fields, and the rest to zero.
typedef struct {
    void (*on_event)(void *context, const SseEvent *event);
    void *context;
    size_t limit; // for one event, in bytes
    Buffer line, name, data;
    Buffer stray; // lines that are no field, such as an error that was sent as bare JSON
    bool has_data, after_return, has_started;
} SseParser;

// False once an event is over the limit, or memory has run out.
bool sse_feed(SseParser *parser, Str bytes);
// For a stream that ended cleanly: delivers a last event that lacks its blank line.
void sse_finish(SseParser *parser);
void sse_free(SseParser *parser);

#endif
