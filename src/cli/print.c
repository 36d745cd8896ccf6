#include "cli/print.h"

#include "base/console.h"
#include "base/json_writer.h"
#include "base/output.h"
#include "report/report.h"
#include "report/terminal.h"

static const Flag flags[] = {
    {"--json", FLAG_SWITCH, .help = "print the result as one JSON document"},
};

const FlagGroup json_flags = {"Output", flags, COUNT_OF(flags)};

bool print_text(Buffer *text, Error *error) {
    bool ok = output_write(NULL, text, error);
    buffer_free(text);
    return ok;
}

bool print_result(const Arguments *arguments, json_t *result, TextForm *text_form, Error *error) {
    if (!result) {
        return false;
    }
    bool ok = false;
    if (arguments_has(arguments, "--json")) {
        ok = json_write_document(NULL, result, error);
    } else {
        Buffer text = {0};
        text_form(result, &text);
        ok = print_text(&text, error);
    }
    const json_t *warnings = json_object_get(result, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        console_warn("%s", json_string_value(json_array_get(warnings, i)));
    }
    json_decref(result);
    return ok;
}

bool print_outcome(const Arguments *arguments, bool ok, json_t *result, TextForm *text_form,
                   Error *error) {
    return print_result(arguments, result, text_form, error) && ok;
}

bool print_run(const Arguments *arguments, bool ok, json_t *summary, Error *error) {
    bool has_report = summary && report_renew(json_get_str(summary, "run").ptr, summary);
    return print_outcome(arguments, ok, summary,
                         has_report ? terminal_summary_with_report : terminal_summary, error);
}
