// --baseline: has a metric become worse by more than a margin?
#include <math.h>
#include <stdlib.h>

#include "decide/pairing.h"
#include "decide/ruling.h"
#include "stats/paired.h"
#include "stats/sequence.h"

typedef struct {
    size_t metric;
    const MetricRules *rules;
    Paired least, most; // with the unresolved samples making the difference small, and large
    Paired resolved;
    int64_t unresolved;
    Sequence sequence; // of (difference + 1) / 2
} Differences;

static Interval range_of(const ItemScore *score) {
    double count = score->resolved + score->unresolved;
    return (Interval){score->sum / count, (score->sum + score->unresolved) / count};
}

static bool ranges_of(const Differences *differences, const Pair *pair, Interval *before,
                      Interval *now) {
    *before = range_of(&pair->first[differences->metric]);
    *now = range_of(&pair->second[differences->metric]);
    return !isnan(before->low) && !isnan(now->low) &&
           metric_counts_overall(differences->rules, pair->group);
}

static bool add_pair(void *context, const Pair *pair, Error *error) {
    (void)error;
    Differences *differences = context;
    Interval before;
    Interval now;
    if (!ranges_of(differences, pair, &before, &now)) {
        return true;
    }
    paired_add(&differences->least, pair->cluster, before.high, now.low);
    paired_add(&differences->most, pair->cluster, before.low, now.high);
    if (before.low == before.high && now.low == now.high) {
        paired_add(&differences->resolved, pair->cluster, before.low, now.low);
    } else {
        differences->unresolved++;
    }
    return true;
}

static bool add_to_sequence(void *context, const Pair *pair, Error *error) {
    (void)error;
    Differences *differences = context;
    Interval before;
    Interval now;
    if (ranges_of(differences, pair, &before, &now)) {
        sequence_add(&differences->sequence, 1, (now.low - before.high + 1) / 2,
                     (now.high - before.low + 1) / 2);
    }
    return true;
}

static bool rule_on(Gating *gating, Store *baseline, Differences *differences, Error *error) {
    const MetricInfo *metric = &gating->reader.metrics[differences->metric];
    bool is_rate = metric->kind == METRIC_RATE;
    int64_t unpaired = 0;
    if (!pairing_visit(baseline, gating->store, ORDER_CLUSTER, add_pair, differences, &unpaired,
                       error)) {
        return false;
    }
    if (differences->least.differences.count == 0 && !gating->options->baseline_metric) {
        return true;
    }
    double margin = gating->options->margin;
    if (is_rate && margin >= 1) {
        return error_set(error, ERROR_INPUT, "--margin is a fraction: write 0.02 for two points");
    }
    if (unpaired > 0 && !gating_warn(gating,
                                     "Some items are in only one of the two runs, and are left out "
                                     "of the test against the baseline.",
                                     error)) {
        return false;
    }
    Ruling ruling = {
        .threshold = {.is_max = !metric->higher_is_better,
                      .metric = str_from(metric->name),
                      .bound = metric->higher_is_better ? -margin : margin},
        .kind = metric->kind,
        .is_difference = true,
        .value = tally_mean(&differences->resolved.differences),
        .n = differences->resolved.differences.count,
        .unresolved = differences->unresolved,
        .interval = {paired_interval(&differences->least, is_rate).low,
                     paired_interval(&differences->most, is_rate).high},
        .method = "paired interval",
    };
    if (!is_rate && ruling.unresolved > 0) {
        ruling.interval = (Interval){NAN, NAN};
    }
    if (is_rate && gating->is_sequential) {
        sequence_start(&differences->sequence, INFINITY);
        if (!pairing_visit(baseline, gating->store, ORDER_POSITION, add_to_sequence, differences,
                           &unpaired, error)) {
            return false;
        }
        Interval halved = sequence_interval(&differences->sequence);
        ruling.interval =
            interval_hull(ruling.interval, (Interval){(2 * halved.low) - 1, (2 * halved.high) - 1});
        ruling.method = "paired confidence sequence";
    }
    ruling.more_samples = ruling.unresolved > 0 ? NAN : ruling_samples_by_width(&ruling);
    return gating_add(gating, &ruling, error);
}

static bool rule_on_metrics(Gating *gating, Store *baseline, Error *error) {
    const ScoreReader *reader = &gating->reader;
    const char *chosen = gating->options->baseline_metric;
    size_t only = 0;
    if (chosen && !score_reader_find(reader, str_from(chosen), &only, error)) {
        return false;
    }
    Differences *differences = malloc(sizeof *differences);
    bool ok = differences || error_memory(error);
    size_t rulings_before = gating->count;
    for (size_t i = 0; ok && i < reader->metric_count; i++) {
        if (chosen ? i == only : reader->metrics[i].kind == METRIC_RATE) {
            *differences = (Differences){.metric = i, .rules = &reader->rules[i]};
            ok = rule_on(gating, baseline, differences, error);
        }
    }
    free(differences);
    return ok && (gating->count > rulings_before ||
                  error_set(error, ERROR_INPUT, "%s and the baseline have no rate in common",
                            store_folder(gating->store)));
}

bool gating_rule_on_baseline(Gating *gating, Error *error) {
    Store *baseline = store_open(gating->options->baseline, STORE_READ, error);
    bool ok = baseline && pairing_check(baseline, gating->store, gating->warnings, error) &&
              rule_on_metrics(gating, baseline, error);
    store_close(baseline);
    return ok;
}
