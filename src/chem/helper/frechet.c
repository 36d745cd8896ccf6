// With C = F F', the square roots of the eigenvalues of C1 C2 are the singular values of F1' F2.
// That form takes no root of rounding noise, so it stays exact for sets smaller than the width,
// whose covariances are singular.
#include "chem/helper/frechet.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <stdlib.h>

enum { WIDTH = CHEMNET_WIDTH };

// Activations lie between -1 and 1, so a variance below this is rounding.
static const double negligible_variance = 1e-13;

void moments_add(Moments *moments, const float *activations) {
    double row[WIDTH];
    for (size_t i = 0; i < WIDTH; i++) {
        row[i] = activations[i];
        moments->sums[i] += row[i];
    }
    cblas_dsyr(CblasColMajor, CblasUpper, WIDTH, 1, row, 1, moments->products, WIDTH);
    moments->count++;
}

// Turns the products into F, adds the covariance's trace to `trace`, and gives F's rank or -1.
// The columns that count are the last ones.
static int factor(Moments *moments, double *trace) {
    double *matrix = moments->products;
    for (size_t column = 0; column < WIDTH; column++) {
        for (size_t row = 0; row <= column; row++) {
            double *cell = &matrix[column * WIDTH + row];
            *cell -= moments->sums[row] * moments->sums[column] / moments->count;
            *cell /= moments->count - 1;
        }
        *trace += matrix[column * WIDTH + column];
    }
    double variances[WIDTH];
    if (LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'U', WIDTH, matrix, WIDTH, variances) != 0) {
        return -1;
    }
    int rank = 0;
    for (size_t column = 0; column < WIDTH; column++) {
        if (variances[column] > negligible_variance) {
            cblas_dscal(WIDTH, sqrt(variances[column]), matrix + column * WIDTH, 1);
            rank++;
        }
    }
    return rank;
}

static const double *last_columns(const Moments *moments, int count) {
    return moments->products + (size_t)(WIDTH - count) * WIDTH;
}

bool frechet_distance(Moments *a, Moments *b, double *distance, Error *error) {
    double total = 0;
    for (size_t i = 0; i < WIDTH; i++) {
        total += pow(a->sums[i] / a->count - b->sums[i] / b->count, 2);
    }
    int rows = factor(a, &total);
    int columns = factor(b, &total);
    double singular_values[WIDTH] = {0};
    double *cross = calloc((size_t)WIDTH * WIDTH, sizeof *cross);
    bool ok = cross && rows >= 0 && columns >= 0;
    if (ok && rows > 0 && columns > 0) {
        cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, rows, columns, WIDTH, 1,
                    last_columns(a, rows), WIDTH, last_columns(b, columns), WIDTH, 0, cross, rows);
        ok = LAPACKE_dgesdd(LAPACK_COL_MAJOR, 'N', rows, columns, cross, rows, singular_values,
                            NULL, 1, NULL, 1) == 0;
    }
    free(cross);
    *distance = fmax(0, total - 2 * cblas_dasum(WIDTH, singular_values, 1));
    return ok || error_set(error, ERROR_FAILED, "the covariances could not be factored");
}
