#include "base/template.h"

#include <ctype.h>

#include "base/file.h"
#include "base/utf8.h"

enum { TEMPLATE_LIMIT = 1 << 20 };

typedef struct {
    size_t start, end; // of the placeholder, braces included
    Str name;
    bool escaped;
} Placeholder;

bool template_read(const char *path, Buffer *text, Error *error) {
    text->limit = TEMPLATE_LIMIT;
    if (!file_read_text(path, text, error)) {
        return false;
    }
    if (utf8_valid_length(buffer_str(text)) < text->len) {
        return error_set(error, ERROR_INPUT, "%s: the text is not UTF-8; save it as UTF-8", path);
    }
    if (str_ends_with(buffer_str(text), "\n")) {
        buffer_set_length(text, text->len - 1);
    }
    return true;
}

static bool find_placeholder(Str text, size_t from, Placeholder *found) {
    for (size_t open = from; open < text.len; open++) {
        if (text.ptr[open] != '{') {
            continue;
        }
        size_t close = open + 1;
        while (close < text.len &&
               (isalnum((unsigned char)text.ptr[close]) || text.ptr[close] == '_')) {
            close++;
        }
        // One letter is left alone, for "\boxed{A}".
        if (close < open + 3 || close == text.len || text.ptr[close] != '}') {
            continue;
        }
        bool escaped = open > from && text.ptr[open - 1] == '{' && close + 1 < text.len &&
                       text.ptr[close + 1] == '}';
        *found = (Placeholder){open - escaped, close + 1 + escaped,
                               str_slice(text, open + 1, close), escaped};
        return true;
    }
    return false;
}

bool template_next_name(Str text, size_t *at, Str *name) {
    for (Placeholder found; find_placeholder(text, *at, &found);) {
        *at = found.end;
        if (!found.escaped) {
            *name = found.name;
            return true;
        }
    }
    return false;
}

bool template_uses(Str text, const char *name) {
    size_t at = 0;
    for (Str found; template_next_name(text, &at, &found);) {
        if (str_is(found, name)) {
            return true;
        }
    }
    return false;
}

bool template_require(const char *path, Str text, const char *name, Error *error) {
    return template_uses(text, name) ||
           error_set(error, ERROR_INPUT, "%s: the template needs {%s}, to show where that goes",
                     path, name);
}

static bool refuse_name(Str text, const Placeholder *found, const TemplateValue *values,
                        size_t count, Error *error) {
    size_t line = 1;
    for (size_t at = 0; at < found->start; at++) {
        line += text.ptr[at] == '\n';
    }
    Buffer names = {0};
    for (size_t i = 0; i < count; i++) {
        buffer_printf(&names, "%s{%s}", i ? ", " : "", values[i].name);
    }
    error_set(error, ERROR_INPUT,
              "line %zu: {%.*s} is not one of %s; double the braces if it is plain text", line,
              STR_SHOW(found->name), buffer_text(&names));
    buffer_free(&names);
    return false;
}

bool template_fill(Str text, const TemplateValue *values, size_t count, Buffer *out, Error *error) {
    size_t written = 0;
    for (Placeholder found; find_placeholder(text, written, &found); written = found.end) {
        buffer_append(out, str_slice(text, written, found.start));
        if (found.escaped) {
            buffer_append(out, str_slice(text, found.start + 1, found.end - 1));
            continue;
        }
        size_t i = 0;
        while (i < count && !str_is(found.name, values[i].name)) {
            i++;
        }
        if (i == count) {
            return refuse_name(text, &found, values, count, error);
        }
        buffer_append(out, values[i].value);
    }
    buffer_append(out, str_after(text, written));
    return buffer_check(out, error);
}
