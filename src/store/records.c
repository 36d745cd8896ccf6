#include "store/records.h"

static const char *const names[OUTCOME_COUNT] = {
    "scored",   "refused",  "blocked", "truncated", "empty",
    "unparsed", "unjudged", "error",   "pending",
};

const char *outcome_name(Outcome outcome) {
    return names[outcome];
}

bool outcome_parse(Str name, Outcome *outcome) {
    for (int i = 0; i < OUTCOME_COUNT; i++) {
        if (str_is(name, names[i])) {
            *outcome = (Outcome)i;
            return true;
        }
    }
    return false;
}

void item_keep(Item *item, Arena *arena) {
    Str *texts[] = {&item->id,      &item->group,  &item->cluster, &item->facets,
                    &item->metrics, &item->prompt, &item->data};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        *texts[i] = arena_copy(arena, *texts[i]);
    }
}
