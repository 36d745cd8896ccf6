#include "base/suggest.h"

#include <ctype.h>
#include <stdio.h>

enum { LONGEST_NAME = 64 };

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

// Edits that turn one name into the other. Case is free, and a swap of neighbours counts as one.
static size_t typing_distance(Str a, Str b) {
    size_t cost[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (size_t i = 0; i <= a.len; i++) {
        for (size_t j = 0; j <= b.len; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            bool same =
                tolower((unsigned char)a.ptr[i - 1]) == tolower((unsigned char)b.ptr[j - 1]);
            cost[i][j] =
                least(least(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + !same);
            if (i > 1 && j > 1 && a.ptr[i - 1] == b.ptr[j - 2] && a.ptr[i - 2] == b.ptr[j - 1]) {
                cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + 1);
            }
        }
    }
    return cost[a.len][b.len];
}

void suggest_consider(Suggestion *suggestion, const char *known) {
    Str typed = suggestion->typed;
    Str name = str_from(known);
    if (typed.len == 0 || typed.len > LONGEST_NAME || name.len > LONGEST_NAME) {
        return;
    }
    size_t distance = typing_distance(typed, name);
    bool is_part = typed.len >= 3 && str_find(name, typed) != STR_NOT_FOUND;
    bool is_close = is_part || distance <= 1 + (typed.len / 4);
    if (is_close && (!suggestion->hint[0] || distance < suggestion->distance)) {
        suggestion->distance = distance;
        (void)snprintf(suggestion->hint, sizeof suggestion->hint, " (did you mean '%s'?)", known);
    }
}
