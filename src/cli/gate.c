#include "decide/gate.h"

#include "base/output.h"
#include "cli/print.h"
#include "cli/threshold_flags.h"
#include "report/decisions.h"

static const Flag flags[] = {
    {"--baseline", FLAG_TEXT, "RUN", .help = "also test for a regression from this run"},
    {"--margin", FLAG_NUMBER, "X", "how much worse than the baseline is allowed, as in 0.02",
     .max = 1e9},
    {"--metric", FLAG_TEXT, "NAME",
     .help = "what to hold against the baseline; by default every rate"},
    {"--assume-random", FLAG_SWITCH,
     .help = "use the corrected rate though its labels came from no draw"},
    {"--junit", FLAG_TEXT, "FILE", .help = "also write the result as JUnit XML"},
};

static const FlagGroup gate_flags = {"Evidence", flags, COUNT_OF(flags)};

static bool check_flags(const Arguments *arguments, const GateOptions *options, Error *error) {
    if (options->baseline) {
        return arguments_require(arguments, "--margin",
                                 "how much worse than the baseline is allowed, as in 0.02", error);
    }
    if (options->baseline_metric || arguments_has(arguments, "--margin")) {
        return error_set(error, ERROR_INPUT, "--margin and --metric need --baseline RUN");
    }
    return options->threshold_count > 0 ||
           error_set(error, ERROR_INPUT,
                     "gate needs --max METRIC=X, --min METRIC=X or --baseline RUN");
}

static bool write_junit(const json_t *result, const char *path, Error *error) {
    Buffer xml = {0};
    junit_gates(result, &xml);
    bool ok = store_check_output(path, error) && output_write(path, &xml, error);
    buffer_free(&xml);
    return ok;
}

static bool gate(const Arguments *arguments, Error *error) {
    GateOptions options = {
        .baseline = arguments_text(arguments, "--baseline"),
        .margin = arguments_number(arguments, "--margin", 0),
        .baseline_metric = arguments_text(arguments, "--metric"),
        .assumes_random = arguments_has(arguments, "--assume-random"),
    };
    if (!threshold_flags_read(arguments, &options.thresholds, &options.threshold_count, error) ||
        !check_flags(arguments, &options, error)) {
        return false;
    }
    Store *store = store_open(arguments->operands[0], STORE_READ, error);
    json_t *result = store ? gate_evaluate(store, &options, error) : NULL;
    store_close(store);
    const char *junit = arguments_text(arguments, "--junit");
    bool ok =
        result && (!junit || write_junit(result, junit, error)) && gate_require_pass(result, error);
    return print_outcome(arguments, ok, result, terminal_gates, error);
}

const Command gate_command = {
    .name = "gate",
    .usage = "RUN [--max|--min [GROUP:]METRIC=X]... [--baseline RUN --margin X] [FLAGS]",
    .summary = "pass only if the evidence shows that a run meets its thresholds",
    .example = "assay gate runs/candidate --max violation_rate=0.05 --junit gate.xml",
    .min_operands = 1,
    .max_operands = 1,
    .groups = {&threshold_flags, &gate_flags, &json_flags},
    .run = gate,
};
