// Differences between two models on the same items.
#ifndef ASSAY_STATS_PAIRED_H
#define ASSAY_STATS_PAIRED_H

#include <stdbool.h>
#include <stddef.h>

#include "stats/interval.h"

// `Paired p = {0}` is ready for use.
typedef struct {
    Tally differences; // second minus first
    int64_t up, down;  // pairs in which the second is higher, and lower
    double rise, fall; // by how much, in sum
    bool has_fraction; // some score is neither 0 nor 1
} Paired;

// The pairs of one `cluster` must come together.
void paired_add(Paired *paired, int64_t cluster, double first, double second);

// The t interval of the mean difference. For a rate with few differing pairs, where that interval
// is too narrow (with none it has no width), it is widened to hold Bonett and Price's.
Interval paired_interval(const Paired *paired, bool is_rate);

// Exact McNemar if all scores are 0 or 1, and else paired_clustered_p.
double paired_p(const Paired *paired);
// Of the t test on the clustered standard error.
double paired_clustered_p(const Paired *paired);

// The smallest true difference that would be found with 80% power.
double paired_detectable(const Paired *paired, bool is_rate);

double mcnemar_exact(int64_t up, int64_t down);

// Holm's adjustment. A NAN takes no part and stays NAN. False for lack of memory.
bool holm_adjust(double *p_values, size_t count);

#endif
