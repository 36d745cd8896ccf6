#include "decide/threshold.h"

static const char *flag_of(const Threshold *threshold) {
    return threshold->is_max ? "--max" : "--min";
}

// A group's name may hold ':' and '=', so both are looked for from the end.
bool threshold_parse(const char *text, bool is_max, Threshold *threshold, Error *error) {
    *threshold = (Threshold){.text = text, .is_max = is_max};
    const char *equals = strrchr(text, '=');
    Str number = str_trim(str_from(equals ? equals + 1 : NULL));
    bool is_percent = str_ends_with(number, "%");
    number.len -= is_percent;
    if (!equals || !str_to_double(number, &threshold->bound)) {
        return error_set(error, ERROR_INPUT,
                         "%s %s: write [GROUP:]METRIC=NUMBER, as in violation_rate=0.05",
                         flag_of(threshold), text);
    }
    threshold->bound /= is_percent ? 100 : 1;
    const char *colon = memrchr(text, ':', (size_t)(equals - text));
    const char *metric = colon ? colon + 1 : text;
    threshold->metric = str_trim((Str){metric, (size_t)(equals - metric)});
    if (colon) {
        threshold->group = str_trim((Str){text, (size_t)(colon - text)});
    }
    return true;
}

bool threshold_resolve(const Threshold *threshold, const ScoreReader *reader, size_t *metric,
                       Error *error) {
    if (!score_reader_find(reader, threshold->metric, metric, error)) {
        return error_prefix(error, "%s %s", flag_of(threshold), threshold->text);
    }
    if (reader->metrics[*metric].kind == METRIC_RATE &&
        (threshold->bound < 0 || threshold->bound > 1)) {
        return error_set(error, ERROR_INPUT,
                         "%s %s: a rate lies between 0 and 1; write 0.05 or 5%%",
                         flag_of(threshold), threshold->text);
    }
    return true;
}

Decision threshold_decide(const Threshold *threshold, Interval interval) {
    double bound = threshold->bound;
    if (threshold->is_max ? interval.low > bound : interval.high < bound) {
        return DECISION_FAIL;
    }
    bool clears = threshold->is_max ? interval.high <= bound : interval.low >= bound;
    return clears ? DECISION_PASS : DECISION_INCONCLUSIVE;
}

const char *decision_name(Decision decision) {
    static const char *const names[] = {"pass", "fail", "inconclusive"};
    return names[decision];
}

bool threshold_covers(const Threshold *threshold, const Item *item) {
    if (!threshold->group.ptr || (item->group.ptr && str_equal(threshold->group, item->group))) {
        return true;
    }
    Error unused;
    json_t *facets = item->facets.ptr ? json_parse(item->facets, &unused) : NULL;
    bool found = false;
    for (void *at = json_object_iter(facets); at; at = json_object_iter_next(facets, at)) {
        found |= str_equal(threshold->group, json_str(json_object_iter_value(at)));
    }
    json_decref(facets);
    return found;
}
