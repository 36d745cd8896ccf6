#include "cli/command.h"

#include "base/suggest.h"

// In the order of --help.
// clang-format off
static const Command *const commands[] = {
    &run_command,
    &score_command,
    &report_command,
    &view_command,
    &calibrate_command,
    &compare_command,
    &gate_command,
    &export_command,
    &metric_command,
    &atif_command,
    &list_command,
    &doctor_command,
};
// clang-format on

const Command *command_at(size_t index) {
    return index < COUNT_OF(commands) ? commands[index] : NULL;
}

const Command *command_find(const char *name, Error *error) {
    Suggestion suggestion = {.typed = str_from(name)};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(commands[i]->name, name) == 0) {
            return commands[i];
        }
        suggest_consider(&suggestion, commands[i]->name);
    }
    error_set(error, ERROR_INPUT, "unknown command '%s'%s; `assay --help` shows the commands", name,
              suggest_hint(&suggestion));
    return NULL;
}
