#include "net/sse.h"

static bool is_sound(const SseParser *parser) {
    return !parser->line.failed && !parser->name.failed && !parser->data.failed &&
           !parser->stray.failed;
}

static void end_event(SseParser *parser) {
    if (parser->has_data && is_sound(parser)) {
        parser->on_event(parser->context,
                         &(SseEvent){buffer_str(&parser->name), buffer_str(&parser->data)});
    }
    buffer_set_length(&parser->name, 0);
    buffer_set_length(&parser->data, 0);
    parser->has_data = false;
}

static void read_line(SseParser *parser, Str line) {
    if (!parser->has_started && str_starts_with(line, "\xEF\xBB\xBF")) {
        line = str_after(line, 3);
    }
    parser->has_started = true;
    if (line.len == 0) {
        end_event(parser);
        return;
    }
    Str value = line;
    Str field;
    (void)str_split(&value, ':', &field);
    value = str_starts_with(value, " ") ? str_after(value, 1) : value;
    if (str_is(field, "data")) {
        buffer_append(&parser->data, parser->has_data ? STR("\n") : STR(""));
        buffer_append(&parser->data, value);
        parser->has_data = true;
    } else if (str_is(field, "event")) {
        buffer_set_length(&parser->name, 0);
        buffer_append(&parser->name, value);
    } else if (field.len > 0 && !str_is(field, "id") && !str_is(field, "retry")) {
        buffer_append(&parser->stray, line);
        buffer_append_char(&parser->stray, '\n');
    }
}

bool sse_feed(SseParser *parser, Str bytes) {
    parser->line.limit = parser->name.limit = parser->limit;
    parser->data.limit = parser->stray.limit = parser->limit;
    size_t start = 0;
    for (size_t at = 0; at < bytes.len && is_sound(parser); at++) {
        char byte = bytes.ptr[at];
        if (byte == '\n' && parser->after_return) {
            start = at + 1;
        } else if (byte == '\n' || byte == '\r') {
            buffer_append(&parser->line, str_slice(bytes, start, at));
            if (!parser->line.failed) {
                read_line(parser, buffer_str(&parser->line));
            }
            buffer_set_length(&parser->line, 0);
            start = at + 1;
        }
        parser->after_return = byte == '\r';
    }
    buffer_append(&parser->line, str_after(bytes, start));
    return is_sound(parser);
}

void sse_finish(SseParser *parser) {
    parser->after_return = false;
    (void)sse_feed(parser, STR("\n\n"));
}

void sse_free(SseParser *parser) {
    buffer_free(&parser->line);
    buffer_free(&parser->name);
    buffer_free(&parser->data);
    buffer_free(&parser->stray);
}
