#include "decide/compare.h"

#include "cli/print.h"
#include "report/decisions.h"

static bool compare(const Arguments *arguments, Error *error) {
    json_t *result = compare_runs(arguments->operands, arguments->operand_count, error);
    return print_result(arguments, result, terminal_comparison, error);
}

const Command compare_command = {
    .name = "compare",
    .usage = "RUN_A RUN_B... [--json]",
    .summary = "show how later runs differ from the first, sample by sample",
    .example = "assay compare runs/released runs/candidate",
    .min_operands = 2,
    .max_operands = SIZE_MAX,
    .groups = {&json_flags},
    .run = compare,
};
