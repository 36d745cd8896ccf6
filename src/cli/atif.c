#include <inttypes.h>

#include "atif/validate.h"
#include "base/utf8.h"
#include "cli/print.h"

static void append_findings(const json_t *file, const char *kind, const char *list,
                            const char *count, Buffer *out) {
    const json_t *findings = json_object_get(file, list);
    for (size_t i = 0; i < json_array_size(findings); i++) {
        Str path = json_get_str(json_array_get(findings, i), "path");
        buffer_printf(out, "  %s: ", kind);
        utf8_append_printable(out, path, false);
        buffer_append_text(out, path.len > 0 ? ": " : "");
        utf8_append_printable(out, json_get_str(json_array_get(findings, i), "message"), false);
        buffer_append_char(out, '\n');
    }
    int64_t more = json_get_int(file, count, 0) - (int64_t)json_array_size(findings);
    if (more > 0) {
        buffer_printf(out, "  and %" PRId64 " more %s\n", more, list);
    }
}

static void append_verdicts(const json_t *result, Buffer *out) {
    const json_t *files = json_object_get(result, "files");
    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *file = json_array_get(files, i);
        utf8_append_printable(out, json_get_str(file, "file"), false);
        if (json_object_get(file, "line")) {
            buffer_printf(out, ", line %" PRId64, json_get_int(file, "line", 0));
        }
        buffer_append_text(out, json_is_true(json_object_get(file, "valid")) ? ": valid\n"
                                                                             : ": invalid\n");
        append_findings(file, "error", "errors", "error_count", out);
        append_findings(file, "warning", "warnings", "warning_count", out);
    }
}

static bool require_valid(const json_t *result, Error *error) {
    const json_t *files = json_object_get(result, "files");
    const json_t *first = NULL;
    size_t invalid = 0;
    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *file = json_array_get(files, i);
        if (!json_is_true(json_object_get(file, "valid")) && invalid++ == 0) {
            first = file;
        }
    }
    Str path = json_str(json_at(first, "errors.0.path"));
    return !first ||
           error_set(error, ERROR_INPUT, "invalid: %zu of %zu. The first is %s: %.*s%s%s", invalid,
                     json_array_size(files), json_get_str(first, "file").ptr, STR_SHOW(path),
                     path.len > 0 ? ": " : "", json_str(json_at(first, "errors.0.message")).ptr);
}

static bool atif(const Arguments *arguments, Error *error) {
    if (strcmp(arguments->operands[0], "validate") != 0) {
        return error_set(error, ERROR_INPUT,
                         "unknown action '%s'; write assay atif validate FILE...",
                         arguments->operands[0]);
    }
    json_t *result =
        atif_validate_files(arguments->operands + 1, arguments->operand_count - 1, error);
    bool ok = result && require_valid(result, error);
    return print_outcome(arguments, ok, result, append_verdicts, error);
}

const Command atif_command = {
    .name = "atif",
    .usage = "validate FILE... [--json]",
    .summary = "check agent trajectories against ATIF 1.0 to 1.8",
    .example = "assay atif validate jobs/first/*/agent/trajectory.json",
    .min_operands = 2,
    .max_operands = SIZE_MAX,
    .groups = {&json_flags},
    .run = atif,
};
