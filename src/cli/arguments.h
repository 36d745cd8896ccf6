// A command line, checked against its command's flags. Reading a value can no longer fail.
#ifndef ASSAY_CLI_ARGUMENTS_H
#define ASSAY_CLI_ARGUMENTS_H

#include "base/arena.h"
#include "cli/command.h"

typedef struct {
    const Flag *flag;
    const char *text;
    int64_t integer;
    double number;
} GivenFlag;

struct Arguments {
    const Command *command;
    const char **operands;
    size_t operand_count;
    GivenFlag *given; // in the order typed
    size_t given_count;
    bool wants_help;
    Arena *arena; // lasts as long as the command
};

// `words` are those after the command's name.
bool arguments_parse(const Command *command, char *const *words, size_t count, Arena *arena,
                     Arguments *arguments, Error *error);

// Flags go by their first name. Of one that is given twice, the last counts.
bool arguments_has(const Arguments *arguments, const char *name);
const char *arguments_text(const Arguments *arguments, const char *name);
int64_t arguments_integer(const Arguments *arguments, const char *name, int64_t fallback);
double arguments_number(const Arguments *arguments, const char *name, double fallback);

// Every value of a flag that may be repeated.
bool arguments_all(const Arguments *arguments, const char *name, const char *const **values,
                   size_t *count, Error *error);

// ERROR_INPUT if the flag is not given. `hint` says what it takes.
bool arguments_require(const Arguments *arguments, const char *name, const char *hint,
                       Error *error);

#endif
