#include "data/spellings.h"

#include "base/utf8.h"

enum { MOST_SPELLINGS = 10000, LONGEST_NAME = 200 };

// In lower case, with single spaces and without a final full stop.
static Str plain_form(Buffer *out, Str text) {
    buffer_clear(out);
    utf8_append_normalized(out, text);
    size_t end = out->len;
    for (size_t at = 0, previous = 0; at < end;) {
        uint32_t character = utf8_to_lower(utf8_next(buffer_str(out), &at));
        bool is_stop = at == end && (character == '.' || character == U'。');
        if (!is_stop && (character != ' ' || previous != ' ')) {
            utf8_append(out, character);
        }
        previous = character;
    }
    return str_after(buffer_str(out), end);
}

bool spellings_unify(Spellings *spellings, Str *name, Error *error) {
    if (name->len == 0) {
        return true;
    }
    if (!spellings->first && !(spellings->first = json_object())) {
        return error_memory(error);
    }
    json_t *first = spellings->first;
    json_t *known = json_object_getn(first, name->ptr, name->len);
    if (!known && name->len <= LONGEST_NAME && json_object_size(first) < MOST_SPELLINGS) {
        Str plain = plain_form(&spellings->scratch, *name);
        known = json_incref(json_object_getn(first, plain.ptr, plain.len));
        known = known ? known : json_from_str(*name);
        if (json_object_setn_new(first, name->ptr, name->len, known) != 0 ||
            json_object_setn(first, plain.ptr, plain.len, known) != 0 ||
            spellings->scratch.failed) {
            return error_memory(error);
        }
    }
    *name = known ? json_str(known) : *name;
    return true;
}

void spellings_free(Spellings *spellings) {
    json_decref(spellings->first);
    buffer_free(&spellings->scratch);
}
