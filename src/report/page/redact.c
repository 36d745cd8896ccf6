#include "report/page/redact.h"

// Replaces every text in a tree.
static bool blank(json_t *tree) {
    bool ok = !json_is_string(tree) || json_string_set(tree, "(redacted)") == 0;
    for (void *at = json_object_iter(tree); ok && at; at = json_object_iter_next(tree, at)) {
        ok = blank(json_object_iter_value(at));
    }
    for (size_t i = 0; ok && i < json_array_size(tree); i++) {
        ok = blank(json_array_get(tree, i));
    }
    return ok;
}

// A warning quotes only after these words.
static bool drop_quotation(json_t *warning) {
    Str text = json_str(warning);
    size_t at = str_find(text, STR(" The first"));
    return at == STR_NOT_FOUND || json_string_setn(warning, text.ptr, at) == 0;
}

bool redact_summary(json_t *summary, Error *error) {
    // Some APIs take instructions as a request field.
    static const char *const paths[] = {"settings.system", "settings.request_fields",
                                        "dropped_settings"};
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(paths); i++) {
        ok = blank(json_at(summary, paths[i]));
    }
    const json_t *warnings = json_object_get(summary, "warnings");
    for (size_t i = 0; ok && i < json_array_size(warnings); i++) {
        ok = drop_quotation(json_array_get(warnings, i));
    }
    return ok || error_memory(error);
}
