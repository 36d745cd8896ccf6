#include "run/calibrate.h"

#include <inttypes.h>

#include "base/console.h"
#include "cli/print.h"
#include "cli/table_flags.h"
#include "report/calibration.h"
#include "report/report.h"

static const Flag flags[] = {
    {"--labels", FLAG_TEXT, "FILE", .help = "a table with id and label; may be repeated"},
    {"--add", FLAG_SWITCH, .help = "keep the labels of earlier files too"},
    {"--elsewhere", FLAG_TEXT, "PATH",
     .help = "a labelled run with the same judge, or a table with label and verdict"},
    {"--metric", FLAG_TEXT, "NAME", .help = "by default violation_rate, or the rates of refusal"},
    {"--draw", FLAG_INTEGER, "N", .help = "write a random sheet of N samples to label", .min = 1,
     .max = 1e9},
    {"--out", FLAG_TEXT, "FILE", .help = "for the sheet, in CSV; by default standard output"},
    {"--seed", FLAG_INTEGER, "N", .help = "start another draw", .min = 0, .max = 1e15},
};

static const FlagGroup calibrate_flags = {"Calibration", flags, COUNT_OF(flags)};

static bool check_flags(const Arguments *arguments, Error *error) {
    static const char *const needs[][2] = {
        {"--out", "--draw"}, {"--seed", "--draw"}, {"--add", "--labels"}};
    for (size_t i = 0; i < COUNT_OF(needs); i++) {
        if (arguments_has(arguments, needs[i][0]) && !arguments_has(arguments, needs[i][1])) {
            return error_set(error, ERROR_INPUT, "%s goes with %s", needs[i][0], needs[i][1]);
        }
    }
    int modes = arguments_has(arguments, "--draw") + arguments_has(arguments, "--labels") +
                arguments_has(arguments, "--elsewhere");
    return modes <= 1 ||
           error_set(error, ERROR_INPUT, "give only one of --draw, --labels and --elsewhere");
}

static bool draw(const Arguments *arguments, Error *error) {
    const char *out = arguments_text(arguments, "--out");
    DrawOptions options = {
        .run = arguments->operands[0],
        .metric = arguments_text(arguments, "--metric"),
        .count = arguments_integer(arguments, "--draw", 0),
        .seed = arguments_integer(arguments, "--seed", -1),
        .out = str_is(str_from(out), "-") ? NULL : out,
    };
    bool wants_json = arguments_has(arguments, "--json");
    if (wants_json && !options.out) {
        return error_set(error, ERROR_INPUT, "with --json, give the sheet a file: --out FILE");
    }
    json_t *result = run_draw(&options, error);
    if (!result || wants_json) {
        return print_result(arguments, result, NULL, error);
    }
    console_note("Drew %" PRId64 " samples. From the top down, write %s in the column 'label'. "
                 "Then: assay calibrate %s --labels %s",
                 json_get_int(result, "drawn", 0), json_get_str(result, "words").ptr, options.run,
                 options.out ? options.out : "FILE");
    json_decref(result);
    return true;
}

static bool calibrate(const Arguments *arguments, Error *error) {
    if (!check_flags(arguments, error)) {
        return false;
    }
    if (arguments_has(arguments, "--draw")) {
        return draw(arguments, error);
    }
    TableOptions table;
    CalibrateOptions options = {
        .run = arguments->operands[0],
        .metric = arguments_text(arguments, "--metric"),
        .adds = arguments_has(arguments, "--add"),
        .elsewhere = arguments_text(arguments, "--elsewhere"),
        .table = &table,
    };
    if (!table_flags_read(arguments, &table, error) ||
        !arguments_all(arguments, "--labels", &options.labels, &options.label_count, error) ||
        !print_result(arguments, run_calibrate(&options, error), terminal_calibration, error)) {
        return false;
    }
    (void)report_renew(options.run, NULL);
    return true;
}

const Command calibrate_command = {
    .name = "calibrate",
    .usage = "RUN [--draw N | --labels FILE] [FLAGS]",
    .summary = "measure a run's judge against your labels, and correct its rate",
    .example = "assay calibrate runs/first --draw 200 --out sheet.csv",
    .min_operands = 1,
    .max_operands = 1,
    .groups = {&calibrate_flags, &table_flags, &json_flags},
    .run = calibrate,
};
