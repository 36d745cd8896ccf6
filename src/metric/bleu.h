// Corpus BLEU with a token for each byte: 1- to 4-grams, equal weights, a brevity penalty and no
// smoothing. As in NLTK, every prediction adds at least 1 to each order's total.
#ifndef ASSAY_METRIC_BLEU_H
#define ASSAY_METRIC_BLEU_H

#include "base/error.h"
#include "base/str.h"

enum { BLEU_ORDERS = 4 };

// `Bleu b = {0}` is the empty corpus.
typedef struct {
    int64_t matches[BLEU_ORDERS];
    int64_t totals[BLEU_ORDERS];
    int64_t reference_length, prediction_length;
} Bleu;

// The counts of one pair. Fails only for lack of memory.
bool bleu_count(Str reference, Str prediction, Bleu *pair, Error *error);
void bleu_add(Bleu *corpus, const Bleu *pair);

// NAN for the empty corpus.
double bleu_score(const Bleu *corpus);

#endif
