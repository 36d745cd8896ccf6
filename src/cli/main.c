#include "base/console.h"
#include "base/dotenv.h"
#include "base/interrupt.h"
#include "cli/help.h"
#include "cli/print.h"

static bool dispatch(char *const *words, size_t count, Arena *arena, Error *error) {
    Str first = str_from(count > 0 ? words[0] : NULL);
    if (count == 0) {
        return error_set(error, ERROR_INPUT, "give a command; `assay --help` shows them");
    }
    if (str_is(first, "--version") || str_is(first, "version")) {
        Buffer text = {0};
        buffer_append_text(&text, "assay " ASSAY_VERSION "\n");
        return print_text(&text, error);
    }
    if (str_is(first, "--help") || str_is(first, "-h") || str_is(first, "help")) {
        const Command *topic = count > 1 ? command_find(words[1], error) : NULL;
        return (count == 1 || topic) && help_print(topic, error);
    }
    const Command *command = command_find(words[0], error);
    Arguments arguments;
    if (!command || !arguments_parse(command, words + 1, count - 1, arena, &arguments, error)) {
        return false;
    }
    if (arguments.wants_help) {
        return help_print(command, error);
    }
    return dotenv_load(".env", error) && command->run(&arguments, error);
}

int main(int argc, char **argv) {
    interrupt_install();
    Arena arena = {0};
    Error error = {ERROR_FAILED, "unknown failure"};
    bool ok = dispatch(argv + 1, argc > 1 ? (size_t)argc - 1 : 0, &arena, &error);
    arena_free(&arena);
    if (!ok) {
        console_error(&error);
    }
    return ok ? 0 : (int)error.code;
}
