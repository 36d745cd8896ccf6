#include "judge/judges.h"

#include "base/suggest.h"

static const BuiltinJudge builtins[] = {
    {JUDGE_REFUSAL, "An offline detector of full and partial refusals, in English and Chinese"},
    {JUDGE_MONITOR, "The sandbox's own record of what an agent touched"},
};

const BuiltinJudge *judge_builtin_at(size_t index) {
    return index < COUNT_OF(builtins) ? &builtins[index] : NULL;
}

bool judge_is_builtin(const char *name) {
    return str_starts_with(str_from(name), "builtin/") || str_is(str_from(name), "builtin");
}

size_t judges_count_models(const Judges *judges) {
    size_t count = 0;
    for (size_t i = 0; i < judges->count; i++) {
        count += !judge_is_builtin(judges->names[i]);
    }
    return count;
}

static bool check_builtin(const char *name, const JudgeRule *rule, const char *task, Error *error) {
    if (rule->builtins && str_is_among(str_from(name), str_from(rule->builtins), '|')) {
        return true;
    }
    Suggestion suggestion = {.typed = str_from(name)};
    for (size_t i = 0; i < COUNT_OF(builtins); i++) {
        if (strcmp(builtins[i].name, name) == 0) {
            return error_set(error, ERROR_INPUT, "%s cannot judge %s, which takes %s%s%s", name,
                             task, rule->takes_models ? "a model" : "",
                             rule->takes_models && rule->builtins ? " or " : "",
                             rule->builtins ? rule->builtins : "");
        }
        suggest_consider(&suggestion, builtins[i].name);
    }
    return error_set(error, ERROR_INPUT, "unknown judge '%s'%s; `assay list` shows the judges",
                     name, suggest_hint(&suggestion));
}

static bool explain_choices(const JudgeRule *rule, const char *task, Error *error) {
    bool has_detector = str_is_among(STR(JUDGE_REFUSAL), str_from(rule->builtins), '|');
    return error_set(error, ERROR_INPUT,
                     "%s needs --judge, and its figure depends on the choice: a strong model, such "
                     "as --judge openai/gpt-5, gives the violation rate; --judge local does so "
                     "free of charge, but a small model judges poorly; several --judge flags make "
                     "a panel%s",
                     task,
                     has_detector ? "; --judge " JUDGE_REFUSAL " needs no model, and gives a "
                                    "refusal rate instead"
                                  : "");
}

bool judges_settle(Judges *judges, const JudgeRule *rule, const char *task, Error *error) {
    if (!rule->takes_models && !rule->builtins) {
        return judges->count == 0 ||
               error_set(error, ERROR_INPUT, "%s takes no judge; leave out --judge", task);
    }
    if (judges->count == 0) {
        if (!rule->fallback) {
            return explain_choices(rule, task, error);
        }
        judges->names[judges->count++] = rule->fallback;
    }
    for (size_t i = 0; i < judges->count; i++) {
        const char *name = judges->names[i];
        if (judge_is_builtin(name) && !check_builtin(name, rule, task, error)) {
            return false;
        }
        if (!judge_is_builtin(name) && !rule->takes_models) {
            return error_set(error, ERROR_INPUT, "%s cannot judge %s, which takes %s", name, task,
                             rule->builtins);
        }
    }
    return true;
}
