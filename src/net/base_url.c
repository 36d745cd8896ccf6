#include "net/base_url.h"

#include <curl/curl.h>

static Str part_of(CURLU *parsed, CURLUPart part, unsigned flags, Arena *arena) {
    char *text = NULL;
    (void)curl_url_get(parsed, part, &text, flags);
    Str copy = arena_copy(arena, str_from(text));
    curl_free(text);
    return copy;
}

static bool take_apart(CURLU *parsed, const char *text, Arena *arena, BaseUrl *url, Error *error) {
    CURLUcode code = curl_url_set(parsed, CURLUPART_URL, text, 0);
    Str scheme = part_of(parsed, CURLUPART_SCHEME, 0, arena);
    if (code != CURLUE_OK && code != CURLUE_BAD_SCHEME && code != CURLUE_UNSUPPORTED_SCHEME) {
        return error_set(error, ERROR_INPUT, "not a valid URL (%s)", curl_url_strerror(code));
    }
    if (!str_is(scheme, "http") && !str_is(scheme, "https")) {
        return error_set(error, ERROR_INPUT, "the URL must start with http:// or https://");
    }
    url->host = part_of(parsed, CURLUPART_HOST, 0, arena);
    url->user = part_of(parsed, CURLUPART_USER, CURLU_URLDECODE, arena);
    url->password = part_of(parsed, CURLUPART_PASSWORD, CURLU_URLDECODE, arena);
    url->query = part_of(parsed, CURLUPART_QUERY, 0, arena);
    static const CURLUPart hidden[] = {CURLUPART_USER, CURLUPART_PASSWORD, CURLUPART_QUERY,
                                       CURLUPART_FRAGMENT};
    for (size_t i = 0; i < COUNT_OF(hidden); i++) {
        (void)curl_url_set(parsed, hidden[i], NULL, 0);
    }
    Str plain = part_of(parsed, CURLUPART_URL, CURLU_NO_DEFAULT_PORT, arena);
    while (str_ends_with(plain, "/")) {
        plain.len--;
    }
    url->plain = arena_copy(arena, plain);
    return url->plain.len > 0 ? arena_check(arena, error) : error_memory(error);
}

bool base_url_parse(const char *text, Arena *arena, BaseUrl *url, Error *error) {
    CURLU *parsed = curl_url();
    bool ok = parsed ? take_apart(parsed, text, arena, url, error) : error_memory(error);
    curl_url_cleanup(parsed);
    return ok;
}

void base_url_append_query(const BaseUrl *base, Buffer *url) {
    if (base->query.len > 0) {
        buffer_append_char(url, str_contains(buffer_str(url), "?") ? '&' : '?');
        buffer_append(url, base->query);
    }
}

Str base_url_decode(Str text, Arena *arena) {
    int length = 0;
    char *decoded = text.len ? curl_easy_unescape(NULL, text.ptr, (int)text.len, &length) : NULL;
    Str copy = arena_copy(arena, decoded ? (Str){decoded, (size_t)length} : text);
    curl_free(decoded);
    return copy;
}
