#include "metric/sequence/diagonal.h"

#include "metric/sequence/amino.h"

static inline int larger(int a, int b) {
    return a > b ? a : b;
}

static inline void advance(const Diagonal *cells, size_t i, int pair, int open) {
    int a = cells->x[i] + cells->right[i];
    int b = cells->y[i] + cells->down[i];
    int z = larger(pair, larger(a, b));
    int8_t down = (int8_t)(z - cells->right[i]);
    cells->right[i] = (int8_t)(z - cells->down[i]);
    cells->down[i] = down;
    cells->x[i] = (int8_t)larger(-open, a - z - GAP_EXTEND);
    cells->y[i] = (int8_t)larger(-open, b - z - GAP_EXTEND);
    if (cells->x_lead) {
        cells->x_lead[i] = (int8_t)(a - pair);
        cells->y_lead[i] = (int8_t)(b - pair);
    }
}

void diagonal_gene(const Diagonal *cells) {
    const Diagonal own = *cells; // no store can change a copy
    for (size_t i = 0; i < own.count; i++) {
        advance(&own, i, 2 * (own.first[i] == own.second[i]) - 1, GENE_GAP_OPEN);
    }
}

void diagonal_protein(const Diagonal *cells) {
    const Diagonal own = *cells;
    for (size_t i = 0; i < own.count; i++) {
        advance(&own, i, BLOSUM45[own.first[i]][own.second[i]], PROTEIN_GAP_OPEN);
    }
}
