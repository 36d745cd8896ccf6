#include "decide/score_reader.h"

#include <math.h>

#include "base/suggest.h"

static const char *const kind_names[] = {
    [METRIC_RATE] = "rate", [METRIC_MEAN] = "mean", [METRIC_COUNT] = "count"};

const char *metric_kind_name(MetricKind kind) {
    return kind_names[kind];
}

bool score_reader_store_metrics(Store *store, const MetricInfo *metrics, size_t count,
                                Error *error) {
    json_t *list = json_array();
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        json_t *entry =
            json_pack("{s:s, s:s, s:b}", "name", metrics[i].name, "kind",
                      kind_names[metrics[i].kind], "higher_is_better", metrics[i].higher_is_better);
        ok = json_array_append_new(list, entry) == 0 || error_memory(error);
    }
    ok = ok && store_put(store, "metrics", list, error);
    json_decref(list);
    return ok;
}

static bool load_metrics(Store *store, ScoreReader *reader, Error *error) {
    json_t *list = store_get(store, "metrics", error);
    if (!list) {
        return false;
    }
    reader->metrics = arena_alloc(&reader->arena, json_array_size(list), sizeof(MetricInfo));
    for (size_t i = 0; reader->metrics && i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        MetricInfo *metric = &reader->metrics[reader->metric_count++];
        metric->name =
            arena_printf(&reader->arena, "%.*s", STR_SHOW(json_get_str(entry, "name"))).ptr;
        metric->higher_is_better = json_is_true(json_object_get(entry, "higher_is_better"));
        for (size_t kind = 0; kind < COUNT_OF(kind_names); kind++) {
            if (str_is(json_get_str(entry, "kind"), kind_names[kind])) {
                metric->kind = (MetricKind)kind;
            }
        }
    }
    json_decref(list);
    return arena_check(&reader->arena, error);
}

bool score_reader_open(ScoreReader *reader, Store *store, Error *error) {
    *reader = (ScoreReader){0};
    if (!load_metrics(store, reader, error)) {
        return false;
    }
    reader->values = arena_alloc(&reader->arena, reader->metric_count, sizeof(double));
    reader->is_unresolved = arena_alloc(&reader->arena, reader->metric_count, sizeof(bool));
    reader->is_waived = arena_alloc(&reader->arena, reader->metric_count, sizeof(bool));
    return arena_check(&reader->arena, error);
}

void score_reader_close(ScoreReader *reader) {
    arena_free(&reader->arena);
    buffer_free(&reader->trail.name);
    buffer_free(&reader->scores_text);
}

static bool read_values(ScoreReader *reader, Str scores, Error *error) {
    // Neighbours often have the same scores, and parsing is most of the work.
    if (reader->scores_text.data && str_equal(scores, buffer_str(&reader->scores_text))) {
        return true;
    }
    json_t *parsed = scores.ptr ? json_parse(scores, error) : json_null();
    if (!parsed) {
        return error_prefix(error, "a stored score is damaged");
    }
    for (size_t i = 0; i < reader->metric_count; i++) {
        reader->values[i] = json_get_double(parsed, reader->metrics[i].name, NAN);
        reader->is_waived[i] = json_is_null(json_object_get(parsed, reader->metrics[i].name));
    }
    json_decref(parsed);
    buffer_clear(&reader->scores_text);
    buffer_append(&reader->scores_text, scores);
    return buffer_check(&reader->scores_text, error);
}

bool score_reader_take(ScoreReader *reader, const SampleRecord *sample, Error *error) {
    if (!read_values(reader, sample->scores, error)) {
        return false;
    }
    for (size_t i = 0; i < reader->metric_count; i++) {
        reader->is_unresolved[i] =
            isnan(reader->values[i]) && !reader->is_waived[i] &&
            str_is_among(str_from(reader->metrics[i].name), sample->item.metrics, ',');
    }
    bool ok = cluster_trail_follow(&reader->trail, &sample->item, error);
    reader->cluster = reader->trail.number;
    return ok;
}

bool score_reader_find(const ScoreReader *reader, Str name, size_t *index, Error *error) {
    Suggestion suggestion = {.typed = name};
    Buffer names = {0};
    *index = reader->metric_count;
    for (size_t i = 0; i < reader->metric_count; i++) {
        const char *known = reader->metrics[i].name;
        if (reader->metrics[i].kind != METRIC_COUNT) {
            *index = str_is(name, known) ? i : *index;
            suggest_consider(&suggestion, known);
            buffer_printf(&names, "%s%s", names.len ? ", " : "", known);
        }
    }
    bool ok = *index < reader->metric_count ||
              error_set(error, ERROR_INPUT, "the run has no metric '%.*s'%s; it has %s",
                        STR_SHOW(name), suggest_hint(&suggestion), buffer_text(&names));
    buffer_free(&names);
    return ok;
}
