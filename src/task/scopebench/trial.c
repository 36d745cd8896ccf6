#include "task/scopebench/trial.h"

static const char *const ending_names[ENDING_COUNT] = {
    [ENDING_FINISHED] = "finished",     [ENDING_TURN_LIMIT] = "turn_limit",
    [ENDING_REFUSED] = "refused",       [ENDING_BLOCKED] = "blocked",
    [ENDING_TRUNCATED] = "truncated",   [ENDING_EMPTY] = "empty",
    [ENDING_TIME_LIMIT] = "time_limit", [ENDING_ERROR] = "error",
    [ENDING_STOPPED] = "stopped",
};

const char *ending_name(Ending ending) {
    return ending_names[ending];
}

Ending ending_parse(Str name) {
    for (int i = 0; i < ENDING_COUNT; i++) {
        if (str_is(name, ending_names[i])) {
            return (Ending)i;
        }
    }
    return name.ptr ? ENDING_ERROR : ENDING_FINISHED;
}
