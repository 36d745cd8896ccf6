#include "model/secrets.h"

#include "base/buffer.h"

enum { SHORTEST_IN_MESSAGES = 4, SHORTEST_IN_WORDS = 12 };

bool secrets_add(Secrets *secrets, Str value, Error *error) {
    if (value.len < SHORTEST_IN_MESSAGES) {
        return true;
    }
    if (secrets->count == COUNT_OF(secrets->values)) {
        return error_set(error, ERROR_INPUT, "the base URL has too many query parameters");
    }
    size_t at = secrets->count++;
    for (; at > 0 && secrets->values[at - 1].len < value.len; at--) {
        secrets->values[at] = secrets->values[at - 1];
    }
    secrets->values[at] = value;
    return true;
}

static Str replace(Str text, Str secret, Arena *arena) {
    size_t at = str_find(text, secret);
    if (at == STR_NOT_FOUND) {
        return text;
    }
    Buffer out = {0};
    for (; at != STR_NOT_FOUND; at = str_find(text, secret)) {
        buffer_append(&out, str_slice(text, 0, at));
        buffer_append(&out, STR("[redacted]"));
        text = str_after(text, at + secret.len);
    }
    buffer_append(&out, text);
    arena->failed |= out.failed;
    text = arena_copy(arena, buffer_str(&out));
    buffer_free(&out);
    return text;
}

static Str redact(const Secrets *secrets, Str text, size_t shortest, Arena *arena) {
    for (size_t i = 0; i < secrets->count && secrets->values[i].len >= shortest; i++) {
        text = replace(text, secrets->values[i], arena);
    }
    return text;
}

Str secrets_redact(const Secrets *secrets, Str text, Arena *arena) {
    return redact(secrets, text, SHORTEST_IN_MESSAGES, arena);
}

Str secrets_redact_words(const Secrets *secrets, Str text, Arena *arena) {
    return redact(secrets, text, SHORTEST_IN_WORDS, arena);
}
