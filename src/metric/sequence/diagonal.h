// The inner loop of an alignment: the cells of one antidiagonal, which do not depend on each other.
//
// With H the best score of a cell, and X and Y the best that end in a gap, the recurrence is kept
// as differences (Suzuki and Kasahara, 2018), which fit a byte however long the sequences are:
//
//     down(i,j)  = H(i,j) - H(i-1,j)      x(i,j) = X(i+1,j) - H(i,j)
//     right(i,j) = H(i,j) - H(i,j-1)      y(i,j) = Y(i,j+1) - H(i,j)
//
//     a = x(i-1,j) + right(i-1,j)         b = y(i,j-1) + down(i,j-1)        z = max(s(i,j), a, b)
//     down(i,j)  = z - right(i-1,j)       x(i,j) = max(-open, a - z - 1)
//     right(i,j) = z - down(i,j-1)        y(i,j) = max(-open, b - z - 1)
//
// `down` and `y` are kept by row, and `right` and `x` by column from the last, so the cells of an
// antidiagonal are neighbours in all four and change in place.
#ifndef ASSAY_METRIC_SEQUENCE_DIAGONAL_H
#define ASSAY_METRIC_SEQUENCE_DIAGONAL_H

#include <stddef.h>
#include <stdint.h>

// A kernel may read and spoil this many bytes after the last cell of each array.
enum { DIAGONAL_SLACK = 32 };
enum { GENE_GAP_OPEN = 2, PROTEIN_GAP_OPEN = 11, GAP_EXTEND = 1 };

typedef struct {
    const uint8_t *first, *second; // letters; for proteins, their amino_code
    int8_t *down, *y, *right, *x;
    int8_t *x_lead, *y_lead; // get a - s and b - s, for the way back; both may be NULL
    size_t count;
} Diagonal;

typedef void DiagonalKernel(const Diagonal *cells);

DiagonalKernel diagonal_gene, diagonal_protein;

// NULL where the processor lacks AVX2.
DiagonalKernel *diagonal_gene_avx2(void);
DiagonalKernel *diagonal_protein_avx2(void);

#endif
