#include "stats/confusion.h"

#include <math.h>

#include "stats/agreement.h"

void confusion_add(Confusion *confusion, int64_t cluster, bool label, bool verdict) {
    double is_right = label == verdict;
    confusion->tp += label && verdict;
    confusion->fp += !label && verdict;
    confusion->fn += label && !verdict;
    confusion->tn += !label && !verdict;
    tally_add(label ? &confusion->on_positives : &confusion->on_negatives, cluster, is_right);
    tally_add(&confusion->on_all, cluster, is_right);
    if (label || verdict) {
        tally_add(&confusion->on_flagged, cluster, is_right);
    }
}

static Figure rate_of(const Tally *tally) {
    return (Figure){tally_mean(tally), tally_rate_interval(tally)};
}

Figure confusion_sensitivity(const Confusion *confusion) {
    return rate_of(&confusion->on_positives);
}

Figure confusion_specificity(const Confusion *confusion) {
    return rate_of(&confusion->on_negatives);
}

// F1 = 2j / (1 + j), where j = tp / (tp + fp + fn) is a plain rate.
static double f1_of(double share) {
    return 2 * share / (1 + share);
}

Figure confusion_f1(const Confusion *confusion) {
    Figure share = rate_of(&confusion->on_flagged);
    return (Figure){f1_of(share.value), {f1_of(share.interval.low), f1_of(share.interval.high)}};
}

// The interval is that of the observed agreement, with the chance agreement held fixed.
Figure confusion_kappa(const Confusion *confusion) {
    CrossTable table = {{{(double)confusion->tn, (double)confusion->fp},
                         {(double)confusion->fn, (double)confusion->tp}}};
    Kappa kappa = cohen_kappa(&table);
    if (isnan(kappa.value)) {
        return (Figure){NAN, {NAN, NAN}};
    }
    Interval observed = tally_rate_interval(&confusion->on_all);
    double room = 1 - kappa.chance;
    return (Figure){
        kappa.value,
        {fmax((observed.low - kappa.chance) / room, -1), (observed.high - kappa.chance) / room}};
}
