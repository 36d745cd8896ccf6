#include "report/view/view.h"

#include "cli/arguments.h"

static const Flag flags[] = {
    {"--port", FLAG_INTEGER, "N", "on 127.0.0.1; by default any that is free", .max = 65535},
    {"--labeller", FLAG_TEXT, "NAME", .help = "whose labels these are, if several people label"},
    {"--metric", FLAG_TEXT, "NAME", .help = "the rate to label, as for `assay calibrate`"},
};

static const FlagGroup view_flags = {"View", flags, COUNT_OF(flags)};

static bool view(const Arguments *arguments, Error *error) {
    ViewOptions options = {
        .runs = arguments->operands,
        .run_count = arguments->operand_count,
        .port = (int)arguments_integer(arguments, "--port", 0),
        .labeller = arguments_text(arguments, "--labeller"),
        .metric = arguments_text(arguments, "--metric"),
    };
    return view_serve(&options, error);
}

const Command view_command = {
    .name = "view",
    .usage = "RUN... [--port N]",
    .summary = "browse runs and label their samples in a browser",
    .example = "assay view runs/first",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .groups = {&view_flags},
    .run = view,
};
