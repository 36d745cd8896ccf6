// Global alignment with affine gaps, end gaps included. Of several best alignments it takes the
// one that Biopython's PairwiseAligner gives first.
#ifndef ASSAY_METRIC_SEQUENCE_ALIGN_H
#define ASSAY_METRIC_SEQUENCE_ALIGN_H

#include "base/error.h"
#include "base/str.h"

typedef enum {
    ALIGN_GENE,    // any bytes: +1 if equal, else -1; a gap of k costs 2 + (k - 1)
    ALIGN_PROTEIN, // only AMINO_LETTERS: BLOSUM45; a gap of k costs 11 + (k - 1)
} AlignScheme;

typedef enum {
    ALIGN_FASTEST, // AVX2 where the processor has it
    ALIGN_PORTABLE,
} AlignKernel;

typedef struct {
    int64_t score;
    size_t matches;
    size_t length; // in columns
} Alignment;

// Takes first.len * second.len steps, and under 16 MiB for 50,000 letters each. Any thread may call
// it. Fails only for lack of memory.
bool align_global(Str first, Str second, AlignScheme scheme, AlignKernel kernel,
                  Alignment *alignment, Error *error);

#endif
