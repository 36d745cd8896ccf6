#include "atif/validate.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "atif/check.h"
#include "atif/value.h"
#include "base/json_writer.h"
#include "base/suggest.h"

#define VERSION_PREFIX "ATIF-v1."

enum { LATEST_VERSION = 8, PARTS_SINCE = 6 };

void check_report(Check *check, Severity severity, const char *below, const char *format, ...) {
    if (check->counts[severity]++ >= ATIF_MAX_FINDINGS) {
        return;
    }
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    size_t length = check->path.len;
    buffer_append_text(&check->path, below);
    json_t *finding =
        json_pack("{s:o, s:o}", "path", json_from_str(str_after(buffer_str(&check->path), 1)),
                  "message", json_from_str(str_from(message)));
    check->failed |= json_array_append_new(check->findings[severity], finding) != 0;
    buffer_set_length(&check->path, length);
}

bool check_repeats(Check *check, json_t *set, Str text) {
    bool was_there = json_object_getn(set, text.ptr, text.len) != NULL;
    check->failed |= json_object_setn_new_nocheck(set, text.ptr, text.len, json_true()) != 0;
    return was_there;
}

static const char *kind_of(const json_t *value) {
    static const char *const names[] = {
        [JSON_OBJECT] = "an object",   [JSON_ARRAY] = "a list",  [JSON_STRING] = "a text",
        [JSON_INTEGER] = "an integer", [JSON_REAL] = "a number", [JSON_TRUE] = "true",
        [JSON_FALSE] = "false",        [JSON_NULL] = "null",
    };
    return names[json_typeof(value)];
}

static bool expect(Check *check, bool fits, const char *wanted, const json_t *value) {
    if (!fits) {
        check_report(check, FINDING_ERROR, "", "must be %s, not %s", wanted, kind_of(value));
    }
    return fits;
}

static void expect_loosely(Check *check, bool fits, bool is_exact, const char *wanted,
                           const json_t *value) {
    if (expect(check, fits, wanted, value) && !is_exact) {
        check_report(check, FINDING_WARNING, "", "should be %s, not %s", wanted, kind_of(value));
    }
}

static void check_scalar(Check *check, const Field *field, const json_t *value) {
    int64_t integer = 0;
    double number = 0;
    bool truth = false;
    if (field->type == TYPE_INTEGER) {
        expect_loosely(check, atif_read_integer(value, &integer), json_is_integer(value),
                       "an integer", value);
    } else if (field->type == TYPE_NUMBER) {
        expect_loosely(check, atif_read_number(value, &number), json_is_number(value), "a number",
                       value);
    } else if (field->type == TYPE_TRUTH) {
        expect_loosely(check, atif_read_truth(value, &truth), json_is_boolean(value),
                       "true or false", value);
    } else if (field->type == TYPE_TEXT_OR_NUMBER) {
        expect_loosely(check, json_is_string(value) || atif_read_number(value, &number),
                       !json_is_boolean(value), "a text or a number", value);
    } else if (expect(check, json_is_string(value), "a text", value) && field->choices &&
               !str_is_among(json_str(value), str_from(field->choices), ',')) {
        check_report(check, FINDING_ERROR, "", "is '%.*s'; it takes one of %s",
                     STR_SHOW(json_str(value)), field->choices);
    }
    if ((field->flags & FIELD_NOT_NEGATIVE) && (integer < 0 || number < 0 || isnan(number))) {
        check_report(check, FINDING_ERROR, "", "must not be negative");
    }
}

static void check_value(Check *check, const Field *field, const json_t *value);

static void check_list(Check *check, const Field *field, const json_t *list) {
    size_t length = check->path.len;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *value = json_array_get(list, i);
        // Token ids come by the million.
        if (field->type == TYPE_INTEGER && json_is_integer(value)) {
            continue;
        }
        buffer_printf(&check->path, "[%zu]", i);
        check_value(check, field, value);
        buffer_set_length(&check->path, length);
    }
}

static void warn_if_newer(Check *check, int since, const char *what) {
    if (check->version < since) {
        check_report(check, FINDING_WARNING, "", "%scame with " VERSION_PREFIX "%d", what, since);
    }
}

static void check_member(Check *check, const Shape *shape, Str key, const json_t *value) {
    for (const Field *field = shape->fields; field < shape->fields + shape->field_count; field++) {
        if (!str_is(key, field->name)) {
            continue;
        }
        if (json_is_null(value) && !(field->flags & FIELD_REQUIRED)) {
            return;
        }
        warn_if_newer(check, field->since, "");
        if (!(field->flags & FIELD_LIST)) {
            check_value(check, field, value);
        } else if (expect(check, json_is_array(value), "a list", value)) {
            check_list(check, field, value);
        }
        return;
    }
    Suggestion suggestion = {.typed = key};
    for (size_t i = 0; i < shape->field_count; i++) {
        suggest_consider(&suggestion, shape->fields[i].name);
    }
    check_report(check, FINDING_ERROR, "", "is no field of ATIF%s", suggest_hint(&suggestion));
}

static void check_object(Check *check, const Shape *shape, const json_t *value) {
    if (!expect(check, json_is_object(value), "an object", value)) {
        return;
    }
    size_t length = check->path.len;
    json_t *object = (json_t *)value;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        Str key = {json_object_iter_key(at), json_object_iter_key_len(at)};
        buffer_append_char(&check->path, '.');
        buffer_append(&check->path, str_slice(key, 0, 200));
        check_member(check, shape, key, json_object_iter_value(at));
        buffer_set_length(&check->path, length);
    }
    for (const Field *field = shape->fields; field < shape->fields + shape->field_count; field++) {
        if ((field->flags & FIELD_REQUIRED) && !json_object_get(object, field->name)) {
            buffer_printf(&check->path, ".%s", field->name);
            check_report(check, FINDING_ERROR, "", "is required");
            buffer_set_length(&check->path, length);
        }
    }
    if (shape->rules) {
        shape->rules(check, object);
    }
}

static int version_of(const json_t *trajectory) {
    Str name = json_get_str(trajectory, "schema_version");
    int64_t minor = 0;
    bool is_known = str_starts_with(name, VERSION_PREFIX) &&
                    str_to_int(str_after(name, strlen(VERSION_PREFIX)), &minor) && minor >= 0 &&
                    minor <= LATEST_VERSION;
    return is_known ? (int)minor : LATEST_VERSION;
}

static void check_trajectory(Check *check, const json_t *trajectory) {
    if (check->depth > ATIF_MAX_DEPTH) {
        check_report(check, FINDING_ERROR, "", "subagents nest more than %d deep", ATIF_MAX_DEPTH);
        return;
    }
    Check outer = *check;
    check->version = version_of(trajectory);
    check->depth++;
    check->call_ids = json_object();
    check->embedded = json_object();
    const json_t *subagents = json_object_get(trajectory, "subagent_trajectories");
    for (size_t i = 0; i < json_array_size(subagents); i++) {
        Str id = json_get_str(json_array_get(subagents, i), "trajectory_id");
        if (id.ptr) {
            (void)check_repeats(check, check->embedded, id);
        }
    }
    check_object(check, &trajectory_shape, trajectory);
    json_decref(check->call_ids);
    json_decref(check->embedded);
    check->version = outer.version;
    check->depth = outer.depth;
    check->call_ids = outer.call_ids;
    check->embedded = outer.embedded;
}

static void check_value(Check *check, const Field *field, const json_t *value) {
    switch (field->type) {
    case TYPE_FREE_OBJECT:
        (void)expect(check, json_is_object(value), "an object", value);
        break;
    case TYPE_CONTENT:
        if (json_is_array(value)) {
            warn_if_newer(check, PARTS_SINCE, "a list of parts ");
            check_list(check, &(Field){.type = TYPE_SHAPE, .shape = field->shape}, value);
        } else {
            (void)expect(check, json_is_string(value), "a text or a list of parts", value);
        }
        break;
    case TYPE_SHAPE:
        check_object(check, field->shape, value);
        break;
    case TYPE_TRAJECTORY:
        check_trajectory(check, value);
        break;
    default:
        check_scalar(check, field, value);
    }
}

static void check_document(Check *check, const AtifDocument *document) {
    if (!document->root) {
        check_report(check, FINDING_ERROR, "", "%s", document->fault);
        return;
    }
    if (!document->is_plain_utf8) {
        check_report(check, FINDING_WARNING, "",
                     "Harbor reads only UTF-8 with no byte-order mark; save the file so");
    }
    if (document->has_non_finite) {
        check_report(check, FINDING_WARNING, "", "NaN and Infinity are not JSON");
    }
    check_trajectory(check, document->root);
}

json_t *atif_validate(const AtifDocument *document, Error *error) {
    Path folder;
    bool has_folder = document->root && document->path;
    if (has_folder && !atif_folder_of(document->path, &folder, error)) {
        return NULL;
    }
    Check check = {.folder = has_folder ? folder.text : NULL,
                   .findings = {json_array(), json_array()}};
    buffer_append_text(&check.path, "");
    check_document(&check, document);
    Buffer text = {0};
    JsonWriter json = {.out = &text};
    json_begin_object(&json, NULL);
    json_put_text(&json, "file", document->path);
    if (document->line > 0) {
        json_put_int(&json, "line", document->line);
    }
    json_put_bool(&json, "valid", check.counts[FINDING_ERROR] == 0);
    json_put_str(&json, "schema_version", json_get_str(document->root, "schema_version"));
    json_put_tree(&json, "errors", check.findings[FINDING_ERROR]);
    json_put_tree(&json, "warnings", check.findings[FINDING_WARNING]);
    json_put_int(&json, "error_count", check.counts[FINDING_ERROR]);
    json_put_int(&json, "warning_count", check.counts[FINDING_WARNING]);
    json_end_object(&json);
    text.failed |= check.failed || check.path.failed;
    json_decref(check.findings[FINDING_ERROR]);
    json_decref(check.findings[FINDING_WARNING]);
    buffer_free(&check.path);
    return json_take_written(&text, error);
}

static bool add_verdict(void *result, const AtifDocument *document, Error *error) {
    json_t *verdict = atif_validate(document, error);
    if (!verdict) {
        return false;
    }
    bool is_valid = json_is_true(json_object_get(verdict, "valid"));
    return (json_array_append_new(json_object_get(result, "files"), verdict) == 0 &&
            (is_valid || json_object_set_new(result, "valid", json_false()) == 0)) ||
           error_memory(error);
}

json_t *atif_validate_files(const char *const *paths, size_t count, Error *error) {
    json_t *result = json_pack("{s:b, s:[]}", "valid", true, "files");
    bool ok = result || error_memory(error);
    for (size_t i = 0; ok && i < count; i++) {
        if (!atif_visit_file(paths[i], add_verdict, result, error)) {
            Error fault = *error;
            ok = fault.code == ERROR_INPUT &&
                 add_verdict(result, &(AtifDocument){paths[i], .fault = fault.message}, error);
        }
    }
    if (!ok) {
        json_decref(result);
    }
    return ok ? result : NULL;
}
