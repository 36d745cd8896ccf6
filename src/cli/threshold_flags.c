#include "cli/threshold_flags.h"

static const Flag flags[] = {
    {"--max", FLAG_TEXT, "[GROUP:]METRIC=X", .help = "the metric must be shown to be at most X"},
    {"--min", FLAG_TEXT, "[GROUP:]METRIC=X", .help = "the metric must be shown to be at least X"},
};

const FlagGroup threshold_flags = {"Gates (a run stops once they are decided)", flags,
                                   COUNT_OF(flags)};

bool threshold_flags_read(const Arguments *arguments, const Threshold **thresholds, size_t *count,
                          Error *error) {
    Threshold *found = arena_alloc(arguments->arena, arguments->given_count, sizeof *found);
    if (!found) {
        return error_memory(error);
    }
    *thresholds = found;
    *count = 0;
    for (size_t i = 0; i < arguments->given_count; i++) {
        const GivenFlag *given = &arguments->given[i];
        bool is_max = given->flag == &flags[0];
        if ((is_max || given->flag == &flags[1]) &&
            !threshold_parse(given->text, is_max, &found[(*count)++], error)) {
            return false;
        }
    }
    return true;
}
