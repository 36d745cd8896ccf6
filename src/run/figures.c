#include "run/figures.h"

#include <math.h>
#include <stdlib.h>

#include "base/buffer.h"

typedef struct {
    Figures *figures;
    size_t cell_capacity;
    json_t *cell_index; // from "FACET\0NAME" to a place in the cells
    Buffer key;
} Pass;

static void add_to_cell(const Pass *pass, const SampleRecord *sample, Cell *cell) {
    if (cell->samples++ == 0 || sample->item.row < cell->first_row) {
        cell->first_row = sample->item.row;
    }
    cell->outcomes[sample->outcome]++;
    cell->chance_sum += sample->item.chance;
    for (size_t i = 0; i < pass->figures->metric_count; i++) {
        if (cell == &pass->figures->overall &&
            !metric_counts_overall(&pass->figures->reader.rules[i], sample->item.group)) {
            continue;
        }
        cell->metrics[i].unresolved += pass->figures->reader.is_unresolved[i];
        if (!isnan(pass->figures->reader.values[i])) {
            tally_add(&cell->metrics[i].tally, pass->figures->reader.cluster,
                      pass->figures->reader.values[i]);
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
    if (!score_reader_take(&figures->reader, sample, error)) {
        return false;
    }
    bool is_unresolved = outcome_bit(sample->outcome) & OUTCOMES_UNFINISHED;
    for (size_t i = 0; i < figures->metric_count; i++) {
        is_unresolved |= figures->reader.is_unresolved[i];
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
    if (!score_reader_open(&figures->reader, store, error)) {
        return false;
    }
    figures->metrics = figures->reader.metrics;
    figures->metric_count = figures->reader.metric_count;
    Arena *arena = &figures->arena;
    figures->overall.metrics = arena_alloc(arena, figures->metric_count, sizeof(MetricFigures));
    Pass pass = {.figures = figures, .cell_index = json_object()};
    Scan scan = {.order = ORDER_CLUSTER, .extent = extent};
    bool ok =
        arena_check(arena, error) && store_visit_samples(store, scan, add_sample, &pass, error);
    if (figures->cell_count > 0) {
        qsort(figures->cells, figures->cell_count, sizeof(Cell), compare_cells);
    }
    json_decref(pass.cell_index);
    buffer_free(&pass.key);
    return ok;
}

void figures_free(Figures *figures) {
    free(figures->cells);
    score_reader_close(&figures->reader);
    arena_free(&figures->arena);
}
