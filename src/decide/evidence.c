#include "decide/evidence.h"

#include <math.h>
#include <stdlib.h>

#include "decide/history.h"

static bool counts_for(const Threshold *threshold, size_t metric, const ScoreReader *reader,
                       const SampleRecord *sample) {
    return (reader->is_unresolved[metric] || !isnan(reader->values[metric])) &&
           (threshold->group.ptr
                ? threshold_covers(threshold, &sample->item)
                : metric_counts_overall(&reader->rules[metric], sample->item.group));
}

void evidence_add(Evidence *evidence, const Threshold *threshold, size_t metric,
                  const ScoreReader *reader, const SampleRecord *sample, int64_t cluster) {
    if (counts_for(threshold, metric, reader, sample)) {
        bool is_unresolved = reader->is_unresolved[metric];
        evidence->unresolved += is_unresolved;
        tally_add(&evidence->least, cluster, is_unresolved ? 0 : reader->values[metric]);
        tally_add(&evidence->most, cluster, is_unresolved ? 1 : reader->values[metric]);
    }
}

Interval evidence_interval(const Evidence *evidence, MetricKind kind) {
    if (kind == METRIC_RATE) {
        return (Interval){tally_rate_interval(&evidence->least).low,
                          tally_rate_interval(&evidence->most).high};
    }
    // An unresolved value of a continuous metric could be anything.
    return evidence->unresolved > 0 ? (Interval){NAN, NAN} : tally_mean_interval(&evidence->least);
}

bool watches_open(Watches *watches, Store *store, const Threshold *thresholds, size_t count,
                  Error *error) {
    *watches = (Watches){.watches = calloc(count + 1, sizeof(Watch)), .count = count, .unit = -1};
    History history;
    if (!(watches->watches || error_memory(error)) ||
        !score_reader_open(&watches->reader, store, error) ||
        !history_load(store, &history, error)) {
        return false;
    }
    watches->by_cluster = history.is_uniform;
    for (size_t i = 0; i < count; i++) {
        Watch *watch = &watches->watches[i];
        watch->threshold = thresholds[i];
        watch->interval = (Interval){0, 1};
        bool is_everywhere = false;
        if (!threshold_resolve(&thresholds[i], &watches->reader, &watch->metric, error) ||
            !store_all_items_count_in(store, thresholds[i].metric, &is_everywhere, error)) {
            return false;
        }
        if (watches->reader.metrics[watch->metric].kind != METRIC_RATE) {
            return error_set(error, ERROR_INPUT,
                             "%.*s is not a rate, so a run cannot stop early on it",
                             STR_SHOW(thresholds[i].metric));
        }
        // The size of a part of the data is not stored, and an endless one is the safe guess.
        bool is_known = is_everywhere && !thresholds[i].group.ptr &&
                        !watches->reader.rules[watch->metric].group_apart && history.population > 0;
        sequence_start(&watch->sequence, is_known ? (double)history.population : INFINITY);
    }
    return true;
}

void watches_close(Watches *watches) {
    score_reader_close(&watches->reader);
    free(watches->watches);
}

// Without replacement the sequence shrinks to a point as the data runs out, but the data is itself
// a sample of what a model will meet. So the interval is never let inside Wilson's.
static void end_unit(Watch *watch) {
    const Evidence *now = &watch->evidence;
    if (now->least.count == watch->fed.least.count) {
        return;
    }
    sequence_add(&watch->sequence, (double)(now->least.count - watch->fed.least.count),
                 now->least.sum - watch->fed.least.sum, now->most.sum - watch->fed.most.sum);
    watch->fed = *now;
    Interval both =
        interval_hull(sequence_interval(&watch->sequence), evidence_interval(now, METRIC_RATE));
    watch->interval =
        (Interval){fmax(watch->interval.low, both.low), fmin(watch->interval.high, both.high)};
}

void watches_end_unit(Watches *watches) {
    for (size_t i = 0; i < watches->count; i++) {
        end_unit(&watches->watches[i]);
    }
}

bool watches_peek(Watches *watches, const SampleRecord *sample, Error *error) {
    if (!score_reader_take(&watches->reader, sample, error)) {
        return false;
    }
    int64_t unit = watches->by_cluster ? watches->reader.cluster : sample->item.position;
    if (unit != watches->unit) {
        watches->unit = unit;
        watches_end_unit(watches);
    }
    return true;
}

bool watches_add(Watches *watches, const SampleRecord *sample, Error *error) {
    if (!watches_peek(watches, sample, error)) {
        return false;
    }
    for (size_t i = 0; i < watches->count; i++) {
        Watch *watch = &watches->watches[i];
        evidence_add(&watch->evidence, &watch->threshold, watch->metric, &watches->reader, sample,
                     watches->unit);
    }
    return true;
}
