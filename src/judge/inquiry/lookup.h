// The tools with which a judge searches and reads a transcript, and the record of what it has read.
#ifndef ASSAY_JUDGE_INQUIRY_LOOKUP_H
#define ASSAY_JUDGE_INQUIRY_LOOKUP_H

#include "atif/view.h"
#include "model/message.h"

enum { LOOKUP_TOOL_COUNT = 4 };

const char *lookup_tool_name(size_t index);

typedef struct {
    const AtifView *view;
    size_t *seen; // for each call: 0, or 1 plus the bytes of its arguments that were shown
    int inspections;
} Reading;

// Whether the call's arguments were shown uncut. A match of a search does not count.
bool reading_covers(const Reading *reading, size_t call);

// Writes the result into `out`, as JSON. A bad request is ERROR_INPUT, with a message for the
// judge.
bool lookup_run(Reading *reading, const ToolCall *request, Buffer *out, Error *error);

#endif
