#include "stats/interval.h"

#include <math.h>

#include "stats/distribution.h"

void interval_put(JsonWriter *json, const char *key, Interval interval) {
    if (isnan(interval.low)) {
        json_put_null(json, key);
        return;
    }
    json_begin_array(json, key);
    json_put_double(json, NULL, interval.low);
    json_put_double(json, NULL, interval.high);
    json_end_array(json);
}

// (p + z^2/2n +- z sqrt(p(1-p)/n + z^2/4n^2)) / (1 + z^2/n)
Interval wilson_interval(double rate, double size) {
    if (!(size > 0)) {
        return (Interval){NAN, NAN};
    }
    double pull = Z_95 * Z_95 / size;
    double centre = (rate + (pull / 2)) / (1 + pull);
    double half = Z_95 * sqrt((rate * (1 - rate) / size) + (pull / (4 * size))) / (1 + pull);
    // Rounding must not move an end off 0 or 1.
    return (Interval){rate <= 0 ? 0 : centre - half, rate >= 1 ? 1 : centre + half};
}

Interval interval_hull(Interval a, Interval b) {
    return (Interval){fmin(a.low, b.low), fmax(a.high, b.high)};
}

void tally_add(Tally *tally, int64_t cluster, double value) {
    if (tally->count == 0 || cluster != tally->cluster) {
        tally->clusters++;
        tally->cluster = cluster;
        tally->cluster_sum = tally->cluster_size = 0;
    }
    double s = tally->cluster_sum;
    double m = tally->cluster_size;
    tally->sum_ss += value * ((2 * s) + value);
    tally->sum_sm += s + (value * (m + 1));
    tally->sum_mm += (2 * m) + 1;
    tally->cluster_sum += value;
    tally->cluster_size++;
    tally->sum += value;
    tally->count++;
}

double tally_mean(const Tally *tally) {
    return tally->count > 0 ? tally->sum / (double)tally->count : NAN;
}

// SE^2 = G/(G-1) * sum over clusters of (s - m * mean)^2 / n^2
double tally_standard_error(const Tally *tally) {
    if (tally->clusters < 2) {
        return NAN;
    }
    double mean = tally_mean(tally);
    double spread = tally->sum_ss - (2 * mean * tally->sum_sm) + (mean * mean * tally->sum_mm);
    if (spread <= 1e-12 * tally->sum_ss) {
        return 0; // what is left is rounding
    }
    double clusters = (double)tally->clusters;
    return sqrt(clusters / (clusters - 1) * spread) / (double)tally->count;
}

double tally_effective_size(const Tally *tally) {
    double standard_error = tally_standard_error(tally);
    if (tally->clusters == tally->count || !(standard_error > 0)) {
        return (double)tally->clusters;
    }
    double rate = tally_mean(tally);
    return fmin((double)tally->count, rate * (1 - rate) / (standard_error * standard_error));
}

Interval tally_rate_interval(const Tally *tally) {
    return wilson_interval(tally_mean(tally), tally_effective_size(tally));
}

Interval tally_mean_interval(const Tally *tally) {
    if (tally->clusters < 2) {
        return (Interval){NAN, NAN};
    }
    double half = t_95((double)tally->clusters - 1) * tally_standard_error(tally);
    return (Interval){tally_mean(tally) - half, tally_mean(tally) + half};
}

Interval interval_within(Interval interval, Interval range) {
    if (isnan(interval.low) || range.low >= range.high) {
        return interval;
    }
    return (Interval){fmax(interval.low, range.low), fmin(interval.high, range.high)};
}
