#include "report/page/published.h"

#include "base/paths.h"

enum { PUBLISHED_MAX_BYTES = 1 << 20 };

// A model's name matches under any provider.
static bool is_met(const json_t *summary, const char *path, const json_t *wanted) {
    const json_t *value = path ? json_at(summary, path) : NULL;
    if (json_is_string(wanted) && str_starts_with(json_str(wanted), "*/")) {
        return !str_contains(json_str(value), ",") &&
               str_ends_with(json_str(value), json_string_value(wanted) + 1);
    }
    return path && json_equal(value ? value : json_null(), wanted);
}

static bool applies(const json_t *summary, const json_t *table) {
    json_t *when = json_object_get(table, "when");
    for (void *at = json_object_iter(when); at; at = json_object_iter_next(when, at)) {
        if (!is_met(summary, json_object_iter_key(at), json_object_iter_value(at))) {
            return false;
        }
    }
    return true;
}

static void put_differences(JsonWriter *json, const json_t *summary, const json_t *needs) {
    for (size_t i = 0; i < json_array_size(needs); i++) {
        const json_t *need = json_array_get(needs, i);
        if (!is_met(summary, json_get_str(need, "path").ptr, json_object_get(need, "is"))) {
            json_put_str(json, NULL, json_get_str(need, "else"));
        }
    }
}

bool published_put(JsonWriter *json, const json_t *summary, Error *error) {
    static const char *const shown[] = {"title", "source", "caveat", "metrics", "rows"};
    Path path;
    json_t *file = paths_shipped(&path, "assets/published.json", error)
                       ? json_parse_file(path.text, PUBLISHED_MAX_BYTES, error)
                       : NULL;
    if (!file) {
        return false;
    }
    const json_t *tables = json_object_get(file, "tables");
    json_begin_array(json, "published");
    for (size_t i = 0; i < json_array_size(tables); i++) {
        const json_t *table = json_array_get(tables, i);
        if (!applies(summary, table)) {
            continue;
        }
        json_begin_object(json, NULL);
        for (size_t key = 0; key < COUNT_OF(shown); key++) {
            json_put_tree(json, shown[key], json_object_get(table, shown[key]));
        }
        json_begin_array(json, "differences");
        put_differences(json, summary, json_object_get(file, "needs"));
        put_differences(json, summary, json_object_get(table, "needs"));
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
    json_decref(file);
    return true;
}
