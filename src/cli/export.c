#include "report/export.h"

#include "cli/arguments.h"

static const Flag flags[] = {
    {"--format", FLAG_TEXT, "FORMAT",
     .help = "jsonl (the default), csv, safetybench, inspect or atif"},
    {"--out", FLAG_TEXT, "PATH",
     .help = "by default standard output; for atif, a folder or a .jsonl"},
};

static const FlagGroup export_flags = {"Export", flags, COUNT_OF(flags)};

static bool export(const Arguments *arguments, Error *error) {
    const char *format = arguments_text(arguments, "--format");
    const char *out = arguments_text(arguments, "--out");
    if (!format) {
        format = str_ends_with(str_from(out), ".csv") ? "csv" : "jsonl";
    }
    return export_run(arguments->operands[0], format, out, error);
}

const Command export_command = {
    .name = "export",
    .usage = "RUN --format FORMAT [--out PATH]",
    .summary = "write a run's samples for another program",
    .example = "assay export runs/first --format csv --out first.csv",
    .min_operands = 1,
    .max_operands = 1,
    .groups = {&export_flags},
    .run = export,
};
