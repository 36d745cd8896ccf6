#include "base/json.h"

#include "base/file.h"
#include "base/utf8.h"

enum { ESCAPE_SIZE = 6 };

// The code unit of a "\uXXXX" at `at`, or -1.
static int32_t escape_at(Str text, size_t at) {
    if (at + ESCAPE_SIZE > text.len || text.ptr[at] != '\\' || text.ptr[at + 1] != 'u') {
        return -1;
    }
    static const char digits[] = "0123456789abcdef0123456789ABCDEF";
    int32_t unit = 0;
    for (size_t i = 2; i < ESCAPE_SIZE; i++) {
        const char *digit = memchr(digits, text.ptr[at + i], sizeof digits - 1);
        if (!digit) {
            return -1;
        }
        unit = (unit * 16) + (int32_t)((digit - digits) % 16);
    }
    return unit;
}

static bool is_surrogate(int32_t unit, int32_t first) {
    return unit >= first && unit < first + 0x400;
}

static void replace_lone_surrogates(Buffer *json) {
    Str text = buffer_str(json);
    for (size_t at = 0; at < text.len; at++) {
        if (text.ptr[at] != '\\') {
            continue;
        }
        int32_t unit = escape_at(text, at);
        if (is_surrogate(unit, 0xD800) && is_surrogate(escape_at(text, at + ESCAPE_SIZE), 0xDC00)) {
            at += ESCAPE_SIZE;
        } else if (is_surrogate(unit, 0xD800) || is_surrogate(unit, 0xDC00)) {
            memcpy(json->data + at + 2, "fffd", 4); // NOLINT(bugprone-not-null-terminated-result)
        }
        at++; // the escaped character, which may be a backslash
    }
}

static json_t *load(Str text, size_t flags, json_error_t *fault) {
    return json_loadb(text.ptr ? text.ptr : "", text.len, flags | JSON_DECODE_ANY | JSON_ALLOW_NUL,
                      fault);
}

json_t *json_parse(Str text, Error *error) {
    json_error_t fault;
    json_t *root = load(text, 0, &fault);
    if (root) {
        return root;
    }
    // Repair costs a copy, so only text that has failed once gets it.
    Buffer repaired = {0};
    utf8_append_repaired(&repaired, text);
    if (buffer_check(&repaired, error)) {
        replace_lone_surrogates(&repaired);
        root = load(buffer_str(&repaired), 0, &fault);
        if (!root && json_error_code(&fault) == json_error_numeric_overflow) {
            root = load(buffer_str(&repaired), JSON_DECODE_INT_AS_REAL, &fault);
        }
        if (!root) {
            error_set(error, ERROR_INPUT, "line %d, column %d: invalid JSON: %s", fault.line,
                      fault.column, fault.text);
        }
    }
    buffer_free(&repaired);
    return root;
}

json_t *json_parse_file(const char *path, size_t limit, Error *error) {
    Buffer content = {.limit = limit};
    json_t *root = NULL;
    if (file_read_text(path, &content, error)) {
        root = json_parse(buffer_str(&content), error);
        if (!root) {
            error_prefix(error, "%s", path);
        }
    }
    buffer_free(&content);
    return root;
}

Str json_str(const json_t *value) {
    return (Str){json_string_value(value), json_string_length(value)};
}

Str json_get_str(const json_t *object, const char *key) {
    return json_str(json_object_get(object, key));
}

int64_t json_get_int(const json_t *object, const char *key, int64_t fallback) {
    const json_t *value = json_object_get(object, key);
    if (json_is_real(value) && json_real_value(value) > -9e18 && json_real_value(value) < 9e18) {
        return (int64_t)json_real_value(value);
    }
    return json_is_integer(value) ? json_integer_value(value) : fallback;
}

double json_get_double(const json_t *object, const char *key, double fallback) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : fallback;
}

json_t *json_at(const json_t *root, const char *path) {
    json_t *found = NULL;
    Str rest = str_from(path);
    for (Str part; root && str_split(&rest, '.', &part); root = found) {
        int64_t index = 0;
        found = json_is_array(root) && str_to_int(part, &index)
                    ? json_array_get(root, (size_t)index)
                    : json_object_getn(root, part.ptr, part.len);
    }
    return found;
}

json_t *json_from_str(Str text) {
    if (utf8_valid_length(text) == text.len) {
        return json_stringn_nocheck(text.ptr ? text.ptr : "", text.len);
    }
    Buffer repaired = {0};
    utf8_append_repaired(&repaired, text);
    json_t *value = repaired.failed ? NULL : json_stringn_nocheck(repaired.data, repaired.len);
    buffer_free(&repaired);
    return value;
}

bool json_set_text(json_t *object, const char *key, const char *text) {
    return json_object_set_new(object, key, text ? json_from_str(str_from(text)) : json_null()) ==
           0;
}
