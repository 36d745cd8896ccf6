#include "stats/agreement.h"

#include <math.h>

// kappa = (po - pe) / (1 - pe). With r and c the raters' shares, Fleiss, Cohen and Everitt give
// n (1 - pe)^2 Var = sum p_ab (same_ab - (c_a + r_b)(1 - kappa))^2 - (kappa - pe (1 - kappa))^2
Kappa cohen_kappa(const CrossTable *table) {
    double rows[AGREEMENT_CLASSES] = {0};
    double columns[AGREEMENT_CLASSES] = {0};
    double count = 0;
    for (int a = 0; a < AGREEMENT_CLASSES; a++) {
        for (int b = 0; b < AGREEMENT_CLASSES; b++) {
            rows[a] += table->cells[a][b];
            columns[b] += table->cells[a][b];
            count += table->cells[a][b];
        }
    }
    double observed = 0;
    double chance = 0;
    for (int a = 0; count > 0 && a < AGREEMENT_CLASSES; a++) {
        observed += table->cells[a][a];
        chance += rows[a] * columns[a] / (count * count);
    }
    if (count <= 0 || chance >= 1) {
        return (Kappa){NAN, NAN, NAN};
    }
    double kappa = ((observed / count) - chance) / (1 - chance);
    double spread = -pow(kappa - (chance * (1 - kappa)), 2);
    for (int a = 0; a < AGREEMENT_CLASSES; a++) {
        for (int b = 0; b < AGREEMENT_CLASSES; b++) {
            double term = (a == b) - ((columns[a] + rows[b]) / count * (1 - kappa));
            spread += table->cells[a][b] / count * term * term;
        }
    }
    return (Kappa){kappa, sqrt(fmax(spread, 0) / count) / (1 - chance), chance};
}

void ratings_add(Ratings *ratings, const int counts[AGREEMENT_CLASSES]) {
    int given = 0;
    for (int k = 0; k < AGREEMENT_CLASSES; k++) {
        given += counts[k];
    }
    if (given < 2) {
        return;
    }
    for (int k = 0; k < AGREEMENT_CLASSES; k++) {
        ratings->totals[k] += counts[k];
        ratings->matches += (double)counts[k] * (counts[k] - 1) / (given - 1);
    }
    ratings->is_uneven |= ratings->items > 0 && given != ratings->per_item;
    ratings->per_item = given;
    ratings->items++;
}

// 1 - (T - correction) (T - matches) / (T^2 - sum T_k^2), for T ratings in all
static double beyond_chance(const Ratings *ratings, double correction) {
    double total = 0;
    double squares = 0;
    for (int k = 0; k < AGREEMENT_CLASSES; k++) {
        total += ratings->totals[k];
        squares += ratings->totals[k] * ratings->totals[k];
    }
    double unlike_pairs = (total * total) - squares;
    return unlike_pairs > 0 ? 1 - ((total - correction) * (total - ratings->matches) / unlike_pairs)
                            : NAN;
}

double fleiss_kappa(const Ratings *ratings) {
    return ratings->is_uneven ? NAN : beyond_chance(ratings, 0);
}

double krippendorff_alpha(const Ratings *ratings) {
    return beyond_chance(ratings, 1);
}
