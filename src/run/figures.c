#include "run/figures.h"

#include <math.h>
#include <stdlib.h>

#include "base/buffer.h"

static const char *const kind_names[] = {
    [METRIC_RATE] = "rate", [METRIC_MEAN] = "mean", [METRIC_COUNT] = "count"};

const char *metric_kind_name(MetricKind kind) {
    return kind_names[kind];
}

bool figures_store_metrics(Store *store, const MetricInfo *metrics, size_t count, Error *error) {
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

static bool load_metrics(Store *store, Figures *figures, Error *error) {
    json_t *list = store_get(store, "metrics", error);
    if (!list) {
        return false;
    }
    figures->metrics = arena_alloc(&figures->arena, json_array_size(list), sizeof(MetricInfo));
    for (size_t i = 0; figures->metrics && i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        MetricInfo *metric = &figures->metrics[figures->metric_count++];
        metric->name =
            arena_printf(&figures->arena, "%.*s", STR_SHOW(json_get_str(entry, "name"))).ptr;
        metric->higher_is_better = json_is_true(json_object_get(entry, "higher_is_better"));
        for (size_t kind = 0; kind < COUNT_OF(kind_names); kind++) {
            if (str_is(json_get_str(entry, "kind"), kind_names[kind])) {
                metric->kind = (MetricKind)kind;
            }
        }
    }
    json_decref(list);
    return arena_check(&figures->arena, error);
}

typedef struct {
    Figures *figures;
    size_t cell_capacity;
    json_t *cell_index; // from "FACET\0NAME" to a place in the cells
    Buffer key;
    // Of the sample in hand:
    int64_t cluster;
    Buffer cluster_name;
    int64_t position;
    Buffer scores_text; // `values` were read from this
    double *values;     // NAN for no score
    bool *is_unresolved;
} Pass;

static bool read_values(Pass *pass, Str scores, Error *error) {
    // Neighbours often have the same scores, and parsing is most of the work.
    if (pass->scores_text.data && str_equal(scores, buffer_str(&pass->scores_text))) {
        return true;
    }
    json_t *parsed = scores.ptr ? json_parse(scores, error) : json_null();
    if (!parsed) {
        return error_prefix(error, "a stored score is damaged");
    }
    for (size_t i = 0; i < pass->figures->metric_count; i++) {
        pass->values[i] = json_get_double(parsed, pass->figures->metrics[i].name, NAN);
    }
    json_decref(parsed);
    buffer_clear(&pass->scores_text);
    buffer_append(&pass->scores_text, scores);
    return buffer_check(&pass->scores_text, error);
}

static bool follow_cluster(Pass *pass, const Item *item, Error *error) {
    bool is_same =
        item->position == pass->position ||
        (item->cluster.len > 0 && str_equal(item->cluster, buffer_str(&pass->cluster_name)));
    pass->position = item->position;
    if (!is_same) {
        pass->cluster++;
        buffer_clear(&pass->cluster_name);
        buffer_append(&pass->cluster_name, item->cluster);
    }
    return buffer_check(&pass->cluster_name, error);
}

static void add_to_cell(const Pass *pass, const SampleRecord *sample, Cell *cell) {
    if (cell->samples++ == 0 || sample->item.row < cell->first_row) {
        cell->first_row = sample->item.row;
    }
    cell->outcomes[sample->outcome]++;
    cell->chance_sum += sample->item.chance;
    for (size_t i = 0; i < pass->figures->metric_count; i++) {
        cell->metrics[i].unresolved += pass->is_unresolved[i];
        if (!isnan(pass->values[i])) {
            tally_add(&cell->metrics[i].tally, pass->cluster, pass->values[i]);
        }
    }
}

static bool add_cell(Pass *pass, Str facet, Str name, Error *error) {
    Figures *figures = pass->figures;
    if (!array_reserve(&figures->cells, &pass->cell_capacity, figures->cell_count + 1, sizeof(Cell),
                       error)) {
        return false;
    }
    figures->cells[figures->cell_count] = (Cell){
        .facet = arena_copy(&figures->arena, facet),
        .name = arena_copy(&figures->arena, name),
        .metrics = arena_alloc(&figures->arena, figures->metric_count, sizeof(MetricFigures)),
    };
    json_t *place = json_integer((json_int_t)figures->cell_count++);
    return (json_object_setn_new_nocheck(pass->cell_index, pass->key.data, pass->key.len, place) ==
                0 ||
            error_memory(error)) &&
           arena_check(&figures->arena, error);
}

static bool add_to_named_cell(Pass *pass, const SampleRecord *sample, Str facet, Str name,
                              Error *error) {
    if (name.len == 0) {
        return true;
    }
    buffer_clear(&pass->key);
    buffer_append(&pass->key, facet);
    buffer_append_char(&pass->key, '\0');
    buffer_append(&pass->key, name);
    if (!buffer_check(&pass->key, error)) {
        return false;
    }
    const json_t *known = json_object_getn(pass->cell_index, pass->key.data, pass->key.len);
    size_t place = known ? (size_t)json_integer_value(known) : pass->figures->cell_count;
    if (!known && !add_cell(pass, facet, name, error)) {
        return false;
    }
    add_to_cell(pass, sample, &pass->figures->cells[place]);
    return true;
}

static bool add_to_facets(Pass *pass, const SampleRecord *sample, Error *error) {
    json_t *facets = json_parse(sample->item.facets, error);
    bool ok = facets != NULL;
    for (void *at = json_object_iter(facets); ok && at; at = json_object_iter_next(facets, at)) {
        ok = add_to_named_cell(pass, sample, str_from(json_object_iter_key(at)),
                               json_str(json_object_iter_value(at)), error);
    }
    json_decref(facets);
    return ok;
}

static bool add_sample(void *context, const SampleRecord *sample, Error *error) {
    Pass *pass = context;
    Figures *figures = pass->figures;
    if (!read_values(pass, sample->scores, error) || !follow_cluster(pass, &sample->item, error)) {
        return false;
    }
    bool is_unresolved = outcome_bit(sample->outcome) & OUTCOMES_UNFINISHED;
    for (size_t i = 0; i < figures->metric_count; i++) {
        pass->is_unresolved[i] =
            isnan(pass->values[i]) &&
            str_is_among(str_from(figures->metrics[i].name), sample->item.metrics, ',');
        is_unresolved |= pass->is_unresolved[i];
    }
    figures->unresolved += is_unresolved;
    figures->retried += sample->attempt > 1;
    add_to_cell(pass, sample, &figures->overall);
    return add_to_named_cell(pass, sample, (Str){0}, sample->item.group, error) &&
           (!sample->item.facets.ptr || add_to_facets(pass, sample, error));
}

static int compare_cells(const void *a, const void *b) {
    const Cell *first = a;
    const Cell *second = b;
    int by_facet = strcmp(first->facet.ptr ? first->facet.ptr : "",
                          second->facet.ptr ? second->facet.ptr : "");
    return by_facet
               ? by_facet
               : (first->first_row > second->first_row) - (first->first_row < second->first_row);
}

bool figures_compute(Store *store, Extent extent, Figures *figures, Error *error) {
    *figures = (Figures){0};
    if (!load_metrics(store, figures, error)) {
        return false;
    }
    Arena *arena = &figures->arena;
    figures->overall.metrics = arena_alloc(arena, figures->metric_count, sizeof(MetricFigures));
    Pass pass = {
        .figures = figures,
        .cell_index = json_object(),
        .position = -1,
        .values = arena_alloc(arena, figures->metric_count, sizeof(double)),
        .is_unresolved = arena_alloc(arena, figures->metric_count, sizeof(bool)),
    };
    Scan scan = {.order = ORDER_CLUSTER, .extent = extent};
    bool ok =
        arena_check(arena, error) && store_visit_samples(store, scan, add_sample, &pass, error);
    if (figures->cell_count > 0) {
        qsort(figures->cells, figures->cell_count, sizeof(Cell), compare_cells);
    }
    json_decref(pass.cell_index);
    buffer_free(&pass.key);
    buffer_free(&pass.cluster_name);
    buffer_free(&pass.scores_text);
    return ok;
}

void figures_free(Figures *figures) {
    free(figures->cells);
    arena_free(&figures->arena);
}
