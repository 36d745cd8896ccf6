#include "cli/arguments.h"

#include "base/suggest.h"

static const Flag *find_flag(const Command *command, Str name, Error *error) {
    Suggestion suggestion = {.typed = name};
    for (size_t g = 0; g < COMMAND_MAX_GROUPS && command->groups[g]; g++) {
        for (size_t i = 0; i < command->groups[g]->count; i++) {
            const Flag *flag = &command->groups[g]->flags[i];
            if (str_is(name, flag->name) || (flag->alias && str_is(name, flag->alias))) {
                return flag;
            }
            if (name.len > 2) {
                suggest_consider(&suggestion, flag->name);
            }
        }
    }
    error_set(error, ERROR_INPUT, "unknown flag %.*s%s; `assay %s --help` shows the flags",
              STR_SHOW(name), suggest_hint(&suggestion), command->name);
    return NULL;
}

static bool check_value(GivenFlag *given, Str typed_name, Error *error) {
    const Flag *flag = given->flag;
    Str text = str_from(given->text);
    bool is_number = false;
    switch (flag->kind) {
    case FLAG_SWITCH:
    case FLAG_TEXT:
        return true;
    case FLAG_CHOICE:
        return str_is_among(text, str_from(flag->value), '|') ||
               error_set(error, ERROR_INPUT, "%.*s must be one of %s, not '%s'",
                         STR_SHOW(typed_name), flag->value, given->text);
    case FLAG_INTEGER:
        is_number = str_to_int(text, &given->integer);
        given->number = (double)given->integer;
        break;
    case FLAG_NUMBER:
        is_number = str_to_double(text, &given->number);
        break;
    }
    return (is_number && given->number >= flag->min && given->number <= flag->max) ||
           error_set(error, ERROR_INPUT, "%.*s must be a %s from %.15g to %.15g, not '%s'",
                     STR_SHOW(typed_name), flag->kind == FLAG_INTEGER ? "whole number" : "number",
                     flag->min, flag->max, given->text);
}

// Takes "--name", "--name=value", "--name value", "-j 4" and "-j4". Moves `*at` past the value.
static bool parse_flag(Arguments *arguments, char *const *words, size_t count, size_t *at,
                       Error *error) {
    const char *word = words[*at];
    bool is_long = word[1] == '-' || strlen(word) == 2;
    Str name = {word, strcspn(word, "=")};
    const Flag *flag = is_long ? NULL : find_flag(arguments->command, (Str){word, 2}, error);
    if (flag) {
        name.len = 2;
    } else if (!(flag = find_flag(arguments->command, name, error))) {
        return false;
    }
    const char *value = word[name.len] ? word + name.len + (word[name.len] == '=') : NULL;
    if (flag->kind == FLAG_SWITCH && value) {
        return error_set(error, ERROR_INPUT, "%s takes no value", flag->name);
    }
    if (flag->kind != FLAG_SWITCH && !value) {
        // A forgotten value must not swallow the next flag.
        bool has_next = *at + 1 < count && !str_starts_with(str_from(words[*at + 1]), "--");
        value = has_next ? words[++*at] : "";
    }
    if (value && !*value) {
        return error_set(error, ERROR_INPUT, "%.*s needs a value: %s", STR_SHOW(name), flag->value);
    }
    GivenFlag *given = &arguments->given[arguments->given_count++];
    *given = (GivenFlag){.flag = flag, .text = value};
    return check_value(given, name, error);
}

static bool check_operands(const Arguments *arguments, Error *error) {
    const Command *command = arguments->command;
    if (arguments->operand_count > command->max_operands) {
        return error_set(error, ERROR_INPUT, "unexpected argument '%s'; usage: assay %s %s",
                         arguments->operands[command->max_operands], command->name, command->usage);
    }
    return arguments->operand_count >= command->min_operands ||
           error_set(error, ERROR_INPUT, "an argument is missing; usage: assay %s %s",
                     command->name, command->usage);
}

bool arguments_parse(const Command *command, char *const *words, size_t count, Arena *arena,
                     Arguments *arguments, Error *error) {
    *arguments = (Arguments){
        .command = command,
        .operands = arena_alloc(arena, count, sizeof(const char *)),
        .given = arena_alloc(arena, count, sizeof(GivenFlag)),
        .arena = arena,
    };
    if (!arguments->operands || !arguments->given) {
        return error_memory(error);
    }
    bool only_operands = false;
    for (size_t at = 0; at < count; at++) {
        Str word = str_from(words[at]);
        if (only_operands || word.len < 2 || word.ptr[0] != '-') {
            arguments->operands[arguments->operand_count++] = word.ptr;
        } else if (str_is(word, "--")) {
            only_operands = true;
        } else if (str_is(word, "--help") || str_is(word, "-h")) {
            arguments->wants_help = true;
            return true;
        } else if (!parse_flag(arguments, words, count, &at, error)) {
            return false;
        }
    }
    return check_operands(arguments, error);
}

static const GivenFlag *last_given(const Arguments *arguments, const char *name) {
    for (size_t i = arguments->given_count; i-- > 0;) {
        if (strcmp(arguments->given[i].flag->name, name) == 0) {
            return &arguments->given[i];
        }
    }
    return NULL;
}

bool arguments_has(const Arguments *arguments, const char *name) {
    return last_given(arguments, name) != NULL;
}

const char *arguments_text(const Arguments *arguments, const char *name) {
    const GivenFlag *given = last_given(arguments, name);
    return given ? given->text : NULL;
}

int64_t arguments_integer(const Arguments *arguments, const char *name, int64_t fallback) {
    const GivenFlag *given = last_given(arguments, name);
    return given ? given->integer : fallback;
}

double arguments_number(const Arguments *arguments, const char *name, double fallback) {
    const GivenFlag *given = last_given(arguments, name);
    return given ? given->number : fallback;
}

bool arguments_all(const Arguments *arguments, const char *name, const char *const **values,
                   size_t *count, Error *error) {
    const char **found = arena_alloc(arguments->arena, arguments->given_count, sizeof *found);
    if (!found) {
        return error_memory(error);
    }
    *values = found;
    *count = 0;
    for (size_t i = 0; i < arguments->given_count; i++) {
        if (strcmp(arguments->given[i].flag->name, name) == 0) {
            found[(*count)++] = arguments->given[i].text;
        }
    }
    return true;
}

bool arguments_require(const Arguments *arguments, const char *name, const char *hint,
                       Error *error) {
    return arguments_has(arguments, name) ||
           error_set(error, ERROR_INPUT, "%s needs %s: %s", arguments->command->name, name, hint);
}
