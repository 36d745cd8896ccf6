#include "base/yaml.h"

#include <inttypes.h>
#include <stdio.h>
#include <yaml.h>

#include "base/file.h"
#include "base/suggest.h"
#include "base/utf8.h"

typedef struct {
    Yaml *yaml;
    Str text;
    yaml_parser_t parser;
    yaml_event_t event;
    json_t *anchors; // from a name to [node, values, bytes, height]
    json_int_t values, bytes;
    json_int_t deepest; // since the node in hand began
    Error *error;
} Reading;

// A place is known by its node's address, and the key within it.
static void name_place(Buffer *name, const json_t *node, Str key) {
    buffer_printf(name, "%p%s", (const void *)node, key.ptr ? " " : "");
    buffer_append(name, key);
}

static size_t event_line(const Reading *reading) {
    return reading->event.start_mark.line + 1;
}

static bool note_line(Reading *reading, const json_t *node, Str key) {
    Buffer name = {0};
    name_place(&name, node, key);
    bool ok = !name.failed &&
              json_object_setn_new_nocheck(reading->yaml->lines, name.data, name.len,
                                           json_integer((json_int_t)event_line(reading))) == 0;
    buffer_free(&name);
    return ok || error_memory(reading->error);
}

#define refuse(reading, ...)                                                                       \
    (error_format((reading)->error, ERROR_INPUT, __VA_ARGS__),                                     \
     error_prefix((reading)->error, "%s, line %zu", (reading)->yaml->path, event_line(reading)))

static size_t line_at(Str text, size_t offset) {
    size_t line = 1;
    for (size_t at = 0; at < offset && at < text.len; at++) {
        line += text.ptr[at] == '\n';
    }
    return line;
}

static bool next_event(Reading *reading) {
    yaml_parser_t *parser = &reading->parser;
    yaml_event_delete(&reading->event);
    if (yaml_parser_parse(parser, &reading->event)) {
        return true;
    }
    if (parser->error == YAML_MEMORY_ERROR) {
        return error_memory(reading->error);
    }
    size_t line = parser->error == YAML_READER_ERROR
                      ? line_at(reading->text, parser->problem_offset)
                      : parser->problem_mark.line + 1;
    return error_set(reading->error, ERROR_INPUT,
                     "%s, line %zu: this is not YAML (%s); indent with spaces, and quote a text "
                     "that holds ': ' or starts with a sign",
                     reading->yaml->path, line, parser->problem);
}

static bool spend(Reading *reading, json_int_t values, json_int_t bytes, json_int_t depth) {
    reading->values += values;
    reading->bytes += bytes;
    reading->deepest = depth > reading->deepest ? depth : reading->deepest;
    if (depth > YAML_MAX_DEPTH) {
        return refuse(reading, "nested deeper than the limit of %d", YAML_MAX_DEPTH);
    }
    return (reading->values <= YAML_MAX_VALUES && reading->bytes <= YAML_MAX_BYTES) ||
           refuse(reading, "past the limit of %d values or %d MiB, with aliases written out",
                  YAML_MAX_VALUES, YAML_MAX_BYTES >> 20);
}

static Str scalar_of(const yaml_event_t *event) {
    return (Str){(const char *)event->data.scalar.value, event->data.scalar.length};
}

static json_t *read_node(Reading *reading, int depth);

static bool read_items(Reading *reading, json_t *list, int depth) {
    while (next_event(reading)) {
        if (reading->event.type == YAML_SEQUENCE_END_EVENT) {
            return true;
        }
        json_t *item = read_node(reading, depth + 1);
        if (!item) {
            return false;
        }
        if (json_array_append_new(list, item) != 0) {
            return error_memory(reading->error);
        }
    }
    return false;
}

static bool read_member(Reading *reading, json_t *object, int depth) {
    if (reading->event.type != YAML_SCALAR_EVENT) {
        return refuse(reading, "a key must be text; quote a value that starts with { or [");
    }
    Str name = scalar_of(&reading->event);
    if (memchr(name.ptr, '\0', name.len)) {
        return refuse(reading, "a key holds a NUL character");
    }
    if (json_object_getn(object, name.ptr, name.len)) {
        return refuse(reading, "'%.*s' is given twice", STR_SHOW(name));
    }
    json_t *key = json_from_str(name);
    json_t *value = NULL;
    bool ok = (key || error_memory(reading->error)) && note_line(reading, object, name) &&
              spend(reading, 0, (json_int_t)name.len, depth) && next_event(reading) &&
              (value = read_node(reading, depth + 1)) &&
              (json_object_set_new(object, json_string_value(key), value) == 0 ||
               error_memory(reading->error));
    json_decref(key);
    return ok;
}

static bool read_members(Reading *reading, json_t *object, int depth) {
    while (next_event(reading)) {
        if (reading->event.type == YAML_MAPPING_END_EVENT) {
            return true;
        }
        if (!read_member(reading, object, depth)) {
            return false;
        }
    }
    return false;
}

static json_t *follow_alias(Reading *reading, int depth) {
    const char *name = (const char *)reading->event.data.alias.anchor;
    const json_t *anchor = json_object_get(reading->anchors, name);
    bool ok = (anchor || refuse(reading,
                                "*%s names no anchor that is complete; quote a text that "
                                "starts with *",
                                name)) &&
              spend(reading, json_integer_value(json_array_get(anchor, 1)),
                    json_integer_value(json_array_get(anchor, 2)),
                    depth + json_integer_value(json_array_get(anchor, 3)));
    return ok ? json_incref(json_array_get(anchor, 0)) : NULL;
}

typedef struct {
    json_t *node; // still empty, if it is a container
    const char *anchor;
    const char *tag;
    size_t bytes;
} Opening;

static Opening open_node(const yaml_event_t *event) {
    if (event->type == YAML_SEQUENCE_START_EVENT) {
        return (Opening){json_array(), (const char *)event->data.sequence_start.anchor,
                         (const char *)event->data.sequence_start.tag, 0};
    }
    if (event->type == YAML_MAPPING_START_EVENT) {
        return (Opening){json_object(), (const char *)event->data.mapping_start.anchor,
                         (const char *)event->data.mapping_start.tag, 0};
    }
    Str text = scalar_of(event);
    bool is_null = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                   (text.len == 0 || str_is(text, "~") || str_is(text, "null"));
    return (Opening){is_null ? json_null() : json_from_str(text),
                     (const char *)event->data.scalar.anchor, (const char *)event->data.scalar.tag,
                     text.len};
}

// Starts at the node's first event, and ends at its last.
static json_t *read_node(Reading *reading, int depth) {
    if (reading->event.type == YAML_ALIAS_EVENT) {
        return follow_alias(reading, depth);
    }
    json_int_t values = reading->values;
    json_int_t bytes = reading->bytes;
    json_int_t deepest = reading->deepest;
    reading->deepest = 0;
    Opening opening = open_node(&reading->event);
    json_t *node = opening.node;
    json_t *anchor = opening.anchor ? json_from_str(str_from(opening.anchor)) : json_null();
    bool ok =
        ((node && anchor) || error_memory(reading->error)) &&
        (!opening.tag || refuse(reading, "tags are not read; quote a text that starts with !")) &&
        spend(reading, 1, (json_int_t)opening.bytes, depth) &&
        (json_is_null(node) || note_line(reading, node, (Str){0})) &&
        (!json_is_array(node) || read_items(reading, node, depth)) &&
        (!json_is_object(node) || read_members(reading, node, depth));
    if (ok && json_is_string(anchor)) {
        json_t *entry = json_pack("[O, I, I, I]", node, reading->values - values,
                                  reading->bytes - bytes, reading->deepest - depth);
        ok = json_object_set_new(reading->anchors, json_string_value(anchor), entry) == 0 ||
             error_memory(reading->error);
    }
    reading->deepest = deepest > reading->deepest ? deepest : reading->deepest;
    json_decref(anchor);
    if (!ok) {
        json_decref(node);
    }
    return ok ? node : NULL;
}

static bool skip_events(Reading *reading, int count) {
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        ok = next_event(reading);
    }
    return ok;
}

static bool read_document(Reading *reading) {
    Yaml *yaml = reading->yaml;
    if (!skip_events(reading, 2)) { // to the start of the document
        return false;
    }
    if (reading->event.type == YAML_STREAM_END_EVENT) {
        return error_set(reading->error, ERROR_INPUT, "%s is empty", yaml->path);
    }
    return next_event(reading) &&
           (reading->event.type == YAML_MAPPING_START_EVENT ||
            refuse(reading, "the file must consist of lines such as `key: value`")) &&
           (yaml->root = read_node(reading, 1)) && skip_events(reading, 2) &&
           (reading->event.type == YAML_STREAM_END_EVENT ||
            refuse(reading, "a second document starts here; keep one to a file"));
}

bool yaml_open_text(Yaml *yaml, const char *path, Str text, Error *error) {
    *yaml = (Yaml){.path = path, .lines = json_object()};
    size_t valid = utf8_valid_length(text);
    if (valid < text.len) {
        return error_set(error, ERROR_INPUT,
                         "%s, line %zu: the text is not UTF-8; save it as UTF-8", path,
                         line_at(text, valid));
    }
    Reading reading = {.yaml = yaml, .text = text, .anchors = json_object(), .error = error};
    bool ok = (yaml->lines && reading.anchors && yaml_parser_initialize(&reading.parser)) ||
              error_memory(error);
    if (ok) {
        yaml_parser_set_input_string(&reading.parser,
                                     (const unsigned char *)(text.ptr ? text.ptr : ""), text.len);
        ok = read_document(&reading);
        yaml_event_delete(&reading.event);
        yaml_parser_delete(&reading.parser);
    }
    size_t pasted = ok ? STR_NOT_FOUND : str_find(text, STR(":\u00A0"));
    if (pasted != STR_NOT_FOUND) {
        error_format(error, error->code, "%s; line %zu has a no-break space after its colon",
                     error->message, line_at(text, pasted));
    }
    json_decref(reading.anchors);
    return ok;
}

bool yaml_open(Yaml *yaml, const char *path, Error *error) {
    *yaml = (Yaml){.path = path};
    Buffer text = {.limit = YAML_MAX_BYTES};
    bool ok =
        file_read_text(path, &text, error) && yaml_open_text(yaml, path, buffer_str(&text), error);
    buffer_free(&text);
    return ok;
}

void yaml_close(Yaml *yaml) {
    json_decref(yaml->root);
    json_decref(yaml->lines);
    *yaml = (Yaml){0};
}

size_t yaml_line(const Yaml *yaml, const json_t *node, const char *key) {
    Buffer name = {0};
    name_place(&name, node, str_from(key));
    size_t line = (size_t)json_get_int(yaml->lines, buffer_text(&name), 0);
    buffer_free(&name);
    return line == 0 && key ? yaml_line(yaml, node, NULL) : line;
}

bool yaml_blame(const Yaml *yaml, const json_t *node, const char *key, Error *error) {
    size_t line = yaml_line(yaml, node, key);
    return line > 0 ? error_prefix(error, "%s, line %zu", yaml->path, line)
                    : error_prefix(error, "%s", yaml->path);
}

bool yaml_check_keys(const Yaml *yaml, const json_t *object, const char *known, Error *error) {
    json_t *members = (json_t *)object;
    for (void *at = json_object_iter(members); at; at = json_object_iter_next(members, at)) {
        const char *key = json_object_iter_key(at);
        if (str_is_among(str_from(key), str_from(known), ',')) {
            continue;
        }
        Suggestion suggestion = {.typed = str_from(key)};
        Str rest = str_from(known);
        for (Str part; str_split(&rest, ',', &part);) {
            char name[64];
            (void)snprintf(name, sizeof name, "%.*s", (int)(part.len % sizeof name), part.ptr);
            suggest_consider(&suggestion, name);
        }
        return yaml_fail(yaml, object, key, error, "unknown key '%.*s'%s; the keys here are %s",
                         STR_SHOW(suggestion.typed), suggest_hint(&suggestion), known);
    }
    return true;
}

bool yaml_get_text(const Yaml *yaml, const json_t *object, const char *key, Str *text,
                   Error *error) {
    const json_t *value = json_object_get(object, key);
    if (json_is_string(value)) {
        *text = json_str(value);
    }
    return !value || json_is_null(value) || json_is_string(value) ||
           yaml_fail(yaml, object, key, error,
                     "%s must be text; put it in quotes if it starts with { or [", key);
}

bool yaml_get_number(const Yaml *yaml, const json_t *object, const char *key, double min,
                     double max, double *number, Error *error) {
    const json_t *value = json_object_get(object, key);
    return !value || json_is_null(value) ||
           (json_is_string(value) && str_to_double(json_str(value), number) && *number >= min &&
            *number <= max) ||
           yaml_fail(yaml, object, key, error, "%s must be a number from %.15g to %.15g", key, min,
                     max);
}

bool yaml_get_integer(const Yaml *yaml, const json_t *object, const char *key, int64_t min,
                      int64_t max, int64_t *integer, Error *error) {
    const json_t *value = json_object_get(object, key);
    return !value || json_is_null(value) ||
           (json_is_string(value) && str_to_int(json_str(value), integer) && *integer >= min &&
            *integer <= max) ||
           yaml_fail(yaml, object, key, error,
                     "%s must be a whole number from %" PRId64 " to %" PRId64, key, min, max);
}
