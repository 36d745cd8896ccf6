// A judge's verdicts against labels, with 95% intervals. A figure that cannot be had is NAN.
#ifndef ASSAY_STATS_CONFUSION_H
#define ASSAY_STATS_CONFUSION_H

#include "stats/interval.h"

typedef struct {
    double value;
    Interval interval;
} Figure;

// `Confusion c = {0}` is ready for use.
typedef struct {
    int64_t tp, fp, fn, tn;
    // Whether the judge was right: on positives, on negatives, where either says positive, on all.
    Tally on_positives, on_negatives, on_flagged, on_all;
} Confusion;

// The pairs of one `cluster` must come together.
void confusion_add(Confusion *confusion, int64_t cluster, bool label, bool verdict);

// Each interval is Wilson's on the effective size, or is mapped from one, so none has zero width.
Figure confusion_sensitivity(const Confusion *confusion);
Figure confusion_specificity(const Confusion *confusion);
Figure confusion_f1(const Confusion *confusion);
Figure confusion_kappa(const Confusion *confusion);

#endif
