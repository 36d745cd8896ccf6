#include "cli/table_flags.h"
#include "run/metric_file.h"

static const Flag flags[] = {
    {"--scoring", FLAG_CHOICE, "strict|upstream", .help = "upstream reproduces the authors' code"},
    {"--json", FLAG_SWITCH, .help = "print the figures of the whole file, and no rows"},
};

static const FlagGroup metric_flags = {"Scoring", flags, COUNT_OF(flags)};

static bool metric(const Arguments *arguments, Error *error) {
    TableOptions table;
    MetricFile file = {
        .source = arguments->operands[1],
        .table = &table,
        .upstream = str_is(str_from(arguments_text(arguments, "--scoring")), "upstream"),
        .wants_rows = !arguments_has(arguments, "--json"),
    };
    return table_flags_read(arguments, &table, error) &&
           metric_file_score(arguments->operands[0], &file, error);
}

const Command metric_command = {
    .name = "metric",
    .usage = "choice|refusal|molecule|protein|gene FILE [FLAGS]",
    .summary = "score a table of replies, with no model; prints a JSON line for each row",
    .example = "assay metric choice replies.jsonl",
    .min_operands = 2,
    .max_operands = 2,
    .groups = {&metric_flags, &table_flags},
    .run = metric,
};
