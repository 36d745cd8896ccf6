// ChemNet 0.13 (Preuer and others, 2018): two convolutions and two LSTMs over a SMILES string.
#ifndef ASSAY_CHEM_HELPER_CHEMNET_H
#define ASSAY_CHEM_HELPER_CHEMNET_H

#include "base/error.h"
#include "base/str.h"

enum { CHEMNET_WIDTH = 512 };

typedef struct ChemNet ChemNet;

// `path` must be the one file whose hash chem/chemnet_weights.c checks.
ChemNet *chemnet_load(const char *path, Error *error);
void chemnet_free(ChemNet *net);

// Writes CHEMNET_WIDTH activations for each string. All are padded to `padding` rows, which must
// exceed their lengths. Threads may share `net`. False for lack of memory.
bool chemnet_run(const ChemNet *net, const Str *smiles, size_t count, size_t padding,
                 float *activations);

#endif
