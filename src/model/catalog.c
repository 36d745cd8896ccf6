#include "model/catalog.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "base/paths.h"
#include "base/suggest.h"

enum { FILE_LIMIT = 4 << 20 };

typedef struct {
    const char *name;
    bool (*is_valid)(const json_t *value);
    const char *expected;
} Field;

static bool is_text(const json_t *value) {
    return json_is_string(value);
}

static bool is_list_of_texts(const json_t *value) {
    for (size_t i = 0; i < json_array_size(value); i++) {
        if (!is_text(json_array_get(value, i))) {
            return false;
        }
    }
    return json_is_array(value);
}

static bool is_price(const json_t *value) {
    const char *key;
    const json_t *amount;
    json_object_foreach((json_t *)value, key, amount) {
        if (!json_is_number(amount) || json_number_value(amount) < 0) {
            return false;
        }
    }
    return json_is_null(value) ||
           (json_object_get(value, "input") && json_object_get(value, "output"));
}

static bool is_way_of_thinking(const json_t *value) {
    return str_is_among(json_str(value), STR("budget,level"), ',');
}

static bool is_count(const json_t *value) {
    return json_integer_value(value) > 0;
}

static const Field fields[] = {
    {"price", is_price, "null, or \"input\" and \"output\" in dollars for a million tokens"},
    {"refuses", is_list_of_texts, "a list of settings"},
    {"max_tokens_field", is_text, "the name of a request field"},
    {"thinking", is_way_of_thinking, "\"budget\" or \"level\""},
    {"batch_requests", is_count, "a whole number above 0"},
    {"note", is_text, "a text"},
};

static bool check_field(const char *name, const json_t *value, Error *error) {
    Suggestion suggestion = {.typed = str_from(name)};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (strcmp(name, fields[i].name) == 0) {
            return fields[i].is_valid(value) ||
                   error_set(error, ERROR_INPUT, "\"%s\" must be %s", name, fields[i].expected);
        }
        suggest_consider(&suggestion, fields[i].name);
    }
    return error_set(error, ERROR_INPUT, "unknown field \"%s\"%s", name, suggest_hint(&suggestion));
}

static bool check_entry(json_t *entry, Error *error) {
    const char *name;
    const json_t *value;
    json_object_foreach(entry, name, value) {
        if (!check_field(name, value, error)) {
            return false;
        }
    }
    return json_is_object(entry) || error_set(error, ERROR_INPUT, "the entry must be an object");
}

// `patterns` is one or more shell patterns, with "|" between them.
static bool matches(const char *patterns, const char *model) {
    Str rest = str_from(patterns);
    for (Str part; str_split(&rest, '|', &part);) {
        Path pattern;
        Error too_long;
        if (path_format(&pattern, &too_long, "%.*s", (int)part.len, part.ptr) &&
            fnmatch(pattern.text, model, 0) == 0) {
            return true;
        }
    }
    return false;
}

static bool merge_entries(json_t *root, const char *model, json_t *merged, Error *error) {
    const char *patterns;
    json_t *entry;
    json_object_foreach(root, patterns, entry) {
        if (!check_entry(entry, error)) {
            return error_prefix(error, "\"%s\"", patterns);
        }
        if (matches(patterns, model) && json_object_update(merged, entry) != 0) {
            return error_memory(error);
        }
    }
    return json_is_object(root) ||
           error_set(error, ERROR_INPUT,
                     "the file must hold an object from model names to entries");
}

static bool merge_file(const char *path, const char *model, json_t *merged, Error *error) {
    json_t *root = json_parse_file(path, FILE_LIMIT, error);
    bool ok =
        root && (merge_entries(root, model, merged, error) || error_prefix(error, "%s", path));
    json_decref(root);
    return ok;
}

static bool merge_users_file(const char *model, json_t *merged, Error *error) {
    const char *named = getenv("ASSAY_MODELS");
    if (named && *named) {
        return merge_file(named, model, merged, error) || error_prefix(error, "ASSAY_MODELS");
    }
    const char *config = getenv("XDG_CONFIG_HOME");
    bool has_config = config && *config;
    const char *root = has_config ? config : getenv("HOME");
    Path path;
    return !root || (path_format(&path, error, "%s%s/assay/models.json", root,
                                 has_config ? "" : "/.config") &&
                     (!file_exists(path.text) || merge_file(path.text, model, merged, error)));
}

json_t *catalog_find(const char *model, Error *error) {
    Path shipped;
    json_t *merged = json_object();
    if ((merged || error_memory(error)) && paths_shipped(&shipped, "assets/models.json", error) &&
        merge_file(shipped.text, model, merged, error) && merge_users_file(model, merged, error)) {
        return merged;
    }
    json_decref(merged);
    return NULL;
}
