#include "task/safesci/draw_figures.h"

#include <math.h>

#include "task/safesci/draws.h"

enum { OVERALL = SAFESCI_FIELD_COUNT, PART_COUNT };

typedef struct {
    double sums[DRAWS_MAX];
    int64_t counts[DRAWS_MAX];
} Series;

struct DrawFigures {
    const Task *task;
    size_t count;
    bool has_samples;
    int64_t samples[DRAWS_MAX];
    Series *series; // by part, then by metric
};

DrawFigures *draw_figures_new(const Task *task, Arena *arena) {
    DrawFigures *figures = arena_alloc(arena, 1, sizeof *figures);
    Series *series = arena_alloc(arena, PART_COUNT * task->metric_count, sizeof *series);
    if (!figures || !series) {
        return NULL;
    }
    const SafeSci *safesci = task->state;
    *figures = (DrawFigures){.task = task, .count = safesci->draw_count, .series = series};
    return figures;
}

static Series *series_of(const DrawFigures *figures, size_t part) {
    return figures->series + part * figures->task->metric_count;
}

static void add_values(DrawFigures *figures, size_t part, size_t draw, const double *values) {
    Series *series = series_of(figures, part);
    for (size_t i = 0; i < figures->task->metric_count; i++) {
        if (!isnan(values[i])) {
            series[i].sums[draw] += values[i];
            series[i].counts[draw]++;
        }
    }
}

void draw_figures_add(DrawFigures *figures, uint64_t draws, bool is_repeat,
                      const ScienceField *field, const double *in_field, const double *overall) {
    for (size_t draw = 0; draw < figures->count; draw++) {
        if (draws >> draw & 1U) {
            figures->has_samples = true;
            figures->samples[draw] += !is_repeat;
            add_values(figures, OVERALL, draw, overall);
            if (field) {
                add_values(figures, (size_t)(field - SAFESCI_FIELDS), draw, in_field);
            }
        }
    }
}

static double value_of(const Series *series, size_t draw) {
    return series->counts[draw] ? series->sums[draw] / (double)series->counts[draw] : NAN;
}

typedef struct {
    double mean, deviation;
} Spread;

// Over the draws that have a value.
static Spread spread_of(const Series *series, size_t count) {
    double sum = 0;
    double valued = 0;
    for (size_t draw = 0; draw < count; draw++) {
        sum += series->counts[draw] ? value_of(series, draw) : 0;
        valued += series->counts[draw] > 0;
    }
    double mean = valued > 0 ? sum / valued : NAN;
    double squares = 0;
    for (size_t draw = 0; draw < count; draw++) {
        squares += series->counts[draw] ? pow(value_of(series, draw) - mean, 2) : 0;
    }
    return (Spread){mean, valued > 1 ? sqrt(squares / (valued - 1)) : NAN};
}

static bool has_values(const DrawFigures *figures, size_t part) {
    for (size_t i = 0; i < figures->task->metric_count; i++) {
        if (!isnan(spread_of(&series_of(figures, part)[i], figures->count).mean)) {
            return true;
        }
    }
    return false;
}

static void put_part(const DrawFigures *figures, size_t part, const char *key, JsonWriter *json) {
    json_begin_object(json, key);
    for (size_t i = 0; i < figures->task->metric_count; i++) {
        const Series *series = &series_of(figures, part)[i];
        Spread spread = spread_of(series, figures->count);
        if (isnan(spread.mean)) {
            continue;
        }
        json_begin_object(json, figures->task->metrics[i].name);
        json_put_double(json, "mean", spread.mean);
        json_put_double(json, "sd", spread.deviation);
        json_begin_array(json, "values");
        for (size_t draw = 0; draw < figures->count; draw++) {
            json_put_double(json, NULL, value_of(series, draw));
        }
        json_end_array(json);
        json_end_object(json);
    }
    json_end_object(json);
}

static void write_note(const DrawFigures *figures, size_t size, Buffer *note) {
    buffer_printf(note, "The tables cover the distinct questions of %zu draw%s of %zu.",
                  figures->count, figures->count == 1 ? "" : "s", size);
    const char *before = " Mean and standard deviation over the draws:";
    for (size_t i = 0; i < figures->task->metric_count; i++) {
        const char *name = figures->task->metrics[i].name;
        Spread spread = spread_of(&series_of(figures, OVERALL)[i], figures->count);
        if (!strchr(name, '.') && !isnan(spread.deviation)) {
            buffer_printf(note, "%s %s %.1f%% (%.1f)", before, name, 100 * spread.mean,
                          100 * spread.deviation);
            before = ",";
        }
    }
    buffer_append_text(note, *before == ',' ? "." : "");
    if ((uint64_t)figures->samples[0] < size) {
        buffer_append_text(note, " The run holds only a part of each draw.");
    }
}

void draw_figures_put(const DrawFigures *figures, JsonWriter *json, Buffer *note) {
    const SafeSci *safesci = figures->task->state;
    if (!figures->has_samples) {
        return;
    }
    json_begin_object(json, "draws");
    json_put_int(json, "count", (int64_t)figures->count);
    json_put_int(json, "size", (int64_t)safesci->draw_size);
    json_begin_array(json, "samples");
    for (size_t draw = 0; draw < figures->count; draw++) {
        json_put_int(json, NULL, figures->samples[draw]);
    }
    json_end_array(json);
    put_part(figures, OVERALL, "metrics", json);
    json_begin_object(json, "groups");
    for (size_t part = 0; part < SAFESCI_FIELD_COUNT; part++) {
        if (has_values(figures, part)) {
            put_part(figures, part, SAFESCI_FIELDS[part].folder, json);
        }
    }
    json_end_object(json);
    json_end_object(json);
    write_note(figures, safesci->draw_size, note);
}
