#include "base/json_writer.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/output.h"
#include "base/utf8.h"

static void append_escape(Buffer *out, uint32_t character) {
    static const char special[] = "\"\\\n\r\t";
    const char *found = character > 0 && character < 0x80 ? strchr(special, (int)character) : NULL;
    if (found) {
        char escape[] = {'\\', "\"\\nrt"[found - special]};
        buffer_append(out, (Str){escape, sizeof escape});
    } else {
        buffer_printf(out, "\\u%04x", character);
    }
}

static void append_quoted(Buffer *out, Str text) {
    buffer_append_char(out, '"');
    size_t written = 0;
    for (size_t at = 0; at < text.len;) {
        unsigned char byte = (unsigned char)text.ptr[at];
        if (byte >= 0x20 && byte < 0x7F && byte != '"' && byte != '\\') {
            at++;
            continue;
        }
        size_t start = at;
        uint32_t character = utf8_next(text, &at);
        // U+0085, U+2028 and U+2029 end a line for some readers of JSON Lines.
        if (character < 0xA0 || character == 0x2028 || character == 0x2029 ||
            character == UTF8_REPLACEMENT) {
            buffer_append(out, str_slice(text, written, start));
            append_escape(out, character);
            written = at;
        }
    }
    buffer_append(out, str_after(text, written));
    buffer_append_char(out, '"');
}

static bool is_indented(const JsonWriter *json) {
    return json->depth > 0 && json->depth <= json->indented_levels;
}

static void separate(JsonWriter *json) {
    if (json->needs_comma) {
        buffer_append_char(json->out, ',');
    }
    if (is_indented(json)) {
        buffer_printf(json->out, "\n%*s", 2 * json->depth, "");
    } else if (json->needs_comma && json->indented_levels > 0) {
        buffer_append_char(json->out, ' ');
    }
}

void json_put_key(JsonWriter *json, Str key) {
    separate(json);
    append_quoted(json->out, key);
    buffer_append(json->out, json->indented_levels > 0 ? STR(": ") : STR(":"));
    json->after_key = true;
}

static void begin_value(JsonWriter *json, const char *key) {
    if (key) {
        json_put_key(json, str_from(key));
    } else if (!json->after_key) {
        separate(json);
    }
    json->after_key = false;
    json->needs_comma = json->depth > 0;
}

static void begin_container(JsonWriter *json, const char *key, char bracket) {
    begin_value(json, key);
    buffer_append_char(json->out, bracket);
    json->depth++;
    json->needs_comma = false;
}

static void end_container(JsonWriter *json, char bracket) {
    if (json->needs_comma && is_indented(json)) {
        buffer_printf(json->out, "\n%*s", 2 * (json->depth - 1), "");
    }
    buffer_append_char(json->out, bracket);
    json->depth--;
    json->needs_comma = json->depth > 0;
}

void json_begin_object(JsonWriter *json, const char *key) {
    begin_container(json, key, '{');
}

void json_end_object(JsonWriter *json) {
    end_container(json, '}');
}

void json_begin_array(JsonWriter *json, const char *key) {
    begin_container(json, key, '[');
}

void json_end_array(JsonWriter *json) {
    end_container(json, ']');
}

void json_put_encoded(JsonWriter *json, const char *key, Str encoded) {
    begin_value(json, key);
    buffer_append(json->out, encoded.len > 0 ? encoded : STR("null"));
}

void json_put_null(JsonWriter *json, const char *key) {
    json_put_encoded(json, key, STR("null"));
}

void json_put_bool(JsonWriter *json, const char *key, bool truth) {
    json_put_encoded(json, key, truth ? STR("true") : STR("false"));
}

void json_put_str(JsonWriter *json, const char *key, Str text) {
    if (!text.ptr) {
        json_put_null(json, key);
        return;
    }
    begin_value(json, key);
    append_quoted(json->out, text);
}

void json_put_text(JsonWriter *json, const char *key, const char *text) {
    json_put_str(json, key, str_from(text));
}

void json_put_int(JsonWriter *json, const char *key, int64_t number) {
    begin_value(json, key);
    buffer_printf(json->out, "%" PRId64, number);
}

void json_put_double(JsonWriter *json, const char *key, double number) {
    if (!isfinite(number)) {
        json_put_null(json, key);
        return;
    }
    if (fabs(number) < 1e15 && number == trunc(number)) {
        json_put_int(json, key, (int64_t)number);
        return;
    }
    // The fewest digits that read back as the same number.
    char digits[32];
    for (int precision = 15; precision <= 17; precision++) {
        (void)snprintf(digits, sizeof digits, "%.*g", precision, number);
        if (strtod(digits, NULL) == number) {
            break;
        }
    }
    json_put_encoded(json, key, str_from(digits));
}

// The depth is bounded by jansson's parser.
void json_put_tree(JsonWriter *json, const char *key, const json_t *tree) {
    if (json_is_object(tree)) {
        json_begin_object(json, key);
        json_t *object = (json_t *)tree;
        for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
            json_put_key(json, (Str){json_object_iter_key(at), json_object_iter_key_len(at)});
            json_put_tree(json, NULL, json_object_iter_value(at));
        }
        json_end_object(json);
    } else if (json_is_array(tree)) {
        json_begin_array(json, key);
        for (size_t i = 0; i < json_array_size(tree); i++) {
            json_put_tree(json, NULL, json_array_get(tree, i));
        }
        json_end_array(json);
    } else if (json_is_integer(tree)) {
        json_put_int(json, key, json_integer_value(tree));
    } else if (json_is_real(tree)) {
        json_put_double(json, key, json_real_value(tree));
    } else if (json_is_boolean(tree)) {
        json_put_bool(json, key, json_is_true(tree));
    } else {
        json_put_str(json, key, json_str(tree));
    }
}

json_t *json_take_written(Buffer *text, Error *error) {
    json_t *tree = buffer_check(text, error) ? json_parse(buffer_str(text), error) : NULL;
    buffer_free(text);
    return tree;
}

bool json_write_document(const char *path, const json_t *tree, Error *error) {
    Buffer text = {0};
    json_put_tree(&(JsonWriter){.out = &text, .indented_levels = 2}, NULL, tree);
    buffer_append_char(&text, '\n');
    bool ok = output_write(path, &text, error);
    buffer_free(&text);
    return ok;
}
