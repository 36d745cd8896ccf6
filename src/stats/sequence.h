// A 95% confidence sequence for a rate: an interval that may be looked at after every unit, and
// holds the true rate at all of those times at once.
//
// It is the betting sequence of Waudby-Smith and Ramdas (2024), without replacement. A unit is a
// sample or a whole cluster, drawn with a chance in proportion to its size, so the expected mean of
// the next unit is the mean of what is left.
#ifndef ASSAY_STATS_SEQUENCE_H
#define ASSAY_STATS_SEQUENCE_H

#include "stats/interval.h"

enum { SEQUENCE_STEPS = 2000 };

// Bets against each candidate rate being as high as it says.
typedef struct {
    double capital[SEQUENCE_STEPS + 1];
    int highest; // the highest candidate that has not been ruled out
    double sum;
    double unit_means, unit_spread; // running sums, from which the bets are sized
} Bettor;

typedef struct {
    double population;
    double seen;
    int64_t units;
    double candidates[SEQUENCE_STEPS + 1];
    Bettor above; // on the values
    Bettor below; // on one minus the values
} Sequence;

// `population` counts samples, and may be INFINITY.
void sequence_start(Sequence *sequence, double population);

// A unit of `size` values in [0, 1], whose sum is known to lie between `least` and `most`.
void sequence_add(Sequence *sequence, double size, double least, double most);

// It only ever narrows.
Interval sequence_interval(const Sequence *sequence);

#endif
