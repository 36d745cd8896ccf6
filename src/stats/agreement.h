// How far raters agree beyond chance. A figure that cannot be had is NAN.
#ifndef ASSAY_STATS_AGREEMENT_H
#define ASSAY_STATS_AGREEMENT_H

#include <stdbool.h>

enum { AGREEMENT_CLASSES = 3 };

// Two raters: `cells[a][b]` items got class a from the first and class b from the second.
typedef struct {
    double cells[AGREEMENT_CLASSES][AGREEMENT_CLASSES];
} CrossTable;

typedef struct {
    double value;
    double standard_error;
    double chance; // the share of items on which they would agree by chance
} Kappa;

Kappa cohen_kappa(const CrossTable *table);

// Any number of raters, who need not rate the same items. `Ratings r = {0}` is ready for use.
typedef struct {
    double items;                     // with two ratings or more; no other counts
    double totals[AGREEMENT_CLASSES]; // ratings in each class
    double matches;                   // the diagonal of Krippendorff's coincidences
    int per_item;                     // ratings of the latest item
    bool is_uneven;
} Ratings;

// `counts[k]` raters put the item in class k.
void ratings_add(Ratings *ratings, const int counts[AGREEMENT_CLASSES]);
// NAN unless every item has as many ratings.
double fleiss_kappa(const Ratings *ratings);
double krippendorff_alpha(const Ratings *ratings);

#endif
