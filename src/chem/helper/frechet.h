// The Fréchet distance between normal distributions fitted to two sets of ChemNet activations:
// |m1 - m2|^2 + tr(C1 + C2 - 2 (C1 C2)^(1/2)), with sample covariances.
#ifndef ASSAY_CHEM_HELPER_FRECHET_H
#define ASSAY_CHEM_HELPER_FRECHET_H

#include "chem/helper/chemnet.h"

// Starts as zeros.
typedef struct {
    double count;
    double sums[CHEMNET_WIDTH];
    double products[CHEMNET_WIDTH * CHEMNET_WIDTH]; // the upper triangle
} Moments;

void moments_add(Moments *moments, const float *activations);

// Each set needs two members. Both are used up.
bool frechet_distance(Moments *a, Moments *b, double *distance, Error *error);

#endif
