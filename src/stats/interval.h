// Means and rates with their 95% intervals. A figure that cannot be had is NAN.
#ifndef ASSAY_STATS_INTERVAL_H
#define ASSAY_STATS_INTERVAL_H

#include <stdint.h>

#include "base/json_writer.h"

typedef struct {
    double low, high;
} Interval;

// As [low, high], or null.
void interval_put(JsonWriter *json, const char *key, Interval interval);

Interval wilson_interval(double rate, double size);
// The narrowest that holds both; NAN ends are passed over.
Interval interval_hull(Interval a, Interval b);
// Cut to the values that are possible. A `range` of no width sets no limit.
Interval interval_within(Interval interval, Interval range);

// Running sums over values that come cluster by cluster. `Tally t = {0}` is ready for use.
typedef struct {
    int64_t count;
    int64_t clusters;
    double sum;
    // Over the clusters, with s a cluster's sum and m its size: sums of s*s, s*m and m*m.
    double sum_ss, sum_sm, sum_mm;
    int64_t cluster; // the latest, and its sum and size so far
    double cluster_sum, cluster_size;
} Tally;

// Values of one `cluster` must come together. Independent values each have their own.
void tally_add(Tally *tally, int64_t cluster, double value);

double tally_mean(const Tally *tally);
double tally_standard_error(const Tally *tally);
// How many independent 0/1 values would give the rate's standard error.
double tally_effective_size(const Tally *tally);

// Wilson's interval on the effective size.
Interval tally_rate_interval(const Tally *tally);
// The t interval on one degree of freedom less than there are clusters.
Interval tally_mean_interval(const Tally *tally);

#endif
