#include "stats/paired.h"

#include <math.h>
#include <stdlib.h>

#include "stats/distribution.h"

enum { FEW_PAIRS = 10 };

static const double z_power = 0.8416212335729143; // the normal quantile at 0.8

void paired_add(Paired *paired, int64_t cluster, double first, double second) {
    tally_add(&paired->differences, cluster, second - first);
    paired->up += second > first;
    paired->down += second < first;
    paired->rise += fmax(second - first, 0);
    paired->fall += fmax(first - second, 0);
    paired->has_fraction |= (first != 0 && first != 1) || (second != 0 && second != 1);
}

// Bonett and Price (2012) add one pair that rises and one that falls. Here a cluster is a pair.
static Interval padded_interval(const Paired *paired) {
    double size = (double)paired->differences.clusters;
    double share = size / (double)paired->differences.count;
    double rise = ((paired->rise * share) + 1) / (size + 2);
    double fall = ((paired->fall * share) + 1) / (size + 2);
    double half = Z_95 * sqrt((rise + fall - ((rise - fall) * (rise - fall))) / (size + 2));
    return (Interval){rise - fall - half, rise - fall + half};
}

static bool needs_padding(const Paired *paired) {
    return paired->up + paired->down < FEW_PAIRS ||
           !(tally_standard_error(&paired->differences) > 0);
}

Interval paired_interval(const Paired *paired, bool is_rate) {
    Interval interval = tally_mean_interval(&paired->differences);
    if (!is_rate || paired->differences.count == 0) {
        return interval;
    }
    if (needs_padding(paired)) {
        interval = interval_hull(interval, padded_interval(paired));
    }
    return (Interval){fmax(interval.low, -1), fmin(interval.high, 1)};
}

// P[Binomial(n, 1/2) <= k] = I_(1/2)(n - k, k + 1)
double mcnemar_exact(int64_t up, int64_t down) {
    double fewer = fmin((double)up, (double)down);
    double more = fmax((double)up, (double)down);
    return up == down ? 1 : fmin(1, 2 * beta_cdf(0.5, more, fewer + 1));
}

double paired_clustered_p(const Paired *paired) {
    const Tally *tally = &paired->differences;
    double mean = tally_mean(tally);
    double standard_error = tally_standard_error(tally);
    if (isnan(standard_error)) {
        return tally->count > 0 ? 1 : NAN;
    }
    // Every cluster moved alike, so only their signs are evidence.
    if (standard_error == 0) {
        return mean == 0 ? 1 : mcnemar_exact(tally->clusters, 0);
    }
    return t_two_sided(mean / standard_error, (double)tally->clusters - 1);
}

double paired_p(const Paired *paired) {
    if (paired->differences.count == 0) {
        return NAN;
    }
    return paired->has_fraction ? paired_clustered_p(paired)
                                : mcnemar_exact(paired->up, paired->down);
}

double paired_detectable(const Paired *paired, bool is_rate) {
    double standard_error = tally_standard_error(&paired->differences);
    if (is_rate && paired->differences.count > 0 && needs_padding(paired)) {
        Interval padded = padded_interval(paired);
        standard_error = fmax(standard_error, (padded.high - padded.low) / (2 * Z_95));
    }
    return (Z_95 + z_power) * standard_error;
}

static int compare_pointed(const void *a, const void *b) {
    double first = **(double *const *)a;
    double second = **(double *const *)b;
    return (first > second) - (first < second);
}

bool holm_adjust(double *p_values, size_t count) {
    double **sorted = calloc(count + 1, sizeof *sorted);
    if (!sorted) {
        return false;
    }
    size_t tests = 0;
    for (size_t i = 0; i < count; i++) {
        if (!isnan(p_values[i])) {
            sorted[tests++] = &p_values[i];
        }
    }
    qsort(sorted, tests, sizeof *sorted, compare_pointed);
    double highest = 0;
    for (size_t i = 0; i < tests; i++) {
        highest = fmax(highest, fmin(1, (double)(tests - i) * *sorted[i]));
        *sorted[i] = highest;
    }
    free(sorted);
    return true;
}
