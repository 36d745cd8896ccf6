// Counts and metrics of a run, overall and by group, from one pass over its store.
#ifndef ASSAY_RUN_FIGURES_H
#define ASSAY_RUN_FIGURES_H

#include "decide/score_reader.h"
#include "stats/interval.h"

typedef struct {
    Tally tally; // of the resolved samples
    int64_t unresolved;
} MetricFigures;

// The samples of the whole run, of a group, or of one value of a facet.
typedef struct {
    Str facet; // absent for a group, and for the whole run
    Str name;
    int64_t first_row;
    int64_t samples;
    int64_t outcomes[OUTCOME_COUNT];
    double chance_sum;
    MetricFigures *metrics; // in the order of Figures.metrics
} Cell;

typedef struct {
    const MetricInfo *metrics;
    size_t metric_count;
    Cell overall;
    Cell *cells; // the groups, then each facet's values; each kind in the data's order
    size_t cell_count;
    int64_t unresolved; // samples that are unfinished, or lack a score that they should have
    int64_t retried;
    ScoreReader reader;
    Arena arena;
} Figures;

// figures_free must follow, even after a failure.
bool figures_compute(Store *store, Extent extent, Figures *figures, Error *error);
void figures_free(Figures *figures);

#endif
