// How much of a reference gene lies under the hits that NCBI's blastn finds for a prediction.
#ifndef ASSAY_METRIC_SEQUENCE_BLAST_H
#define ASSAY_METRIC_SEQUENCE_BLAST_H

#include "base/file.h"

enum {
    BLAST_MAX_SECONDS = 60,       // for one call
    BLAST_BATCH_LETTERS = 200000, // a call compares all with all, so a larger one stops paying
};

typedef struct {
    Path program;
    char version[32]; // as in "2.12.0+"
} Blast;

// False, with what is wrong and its cure in `fault`, unless a blastn that works is found.
bool blast_find(Blast *blast, Error *fault);

typedef struct {
    Str reference; // both in nucleotide codes, and not empty
    Str prediction;
    double coverage; // the result; NAN if blastn fails on this pair
} BlastPair;

// One call serves all the pairs, and each gets what it would get alone. Any thread may call it.
// Fails on Ctrl-C and for lack of memory or disk, never because of what a pair holds.
bool blast_cover(const Blast *blast, BlastPair *pairs, size_t count, Error *error);

#endif
