#include "metric/bleu.h"

#include <math.h>
#include <stdlib.h>

static int compare_grams(const void *a, const void *b) {
    uint32_t x = *(const uint32_t *)a;
    uint32_t y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

static size_t count_grams(Str text, size_t order) {
    return text.len >= order ? text.len - order + 1 : 0;
}

// Packs each n-gram into a number.
static void sort_grams(Str text, size_t order, uint32_t *grams) {
    size_t count = count_grams(text, order);
    for (size_t i = 0; i < count; i++) {
        uint32_t gram = 0;
        memcpy(&gram, text.ptr + i, order);
        grams[i] = gram;
    }
    qsort(grams, count, sizeof *grams, compare_grams);
}

bool bleu_count(Str reference, Str prediction, Bleu *pair, Error *error) {
    uint32_t *wanted = calloc(reference.len > 0 ? reference.len : 1, sizeof *wanted);
    uint32_t *given = calloc(prediction.len > 0 ? prediction.len : 1, sizeof *given);
    if (!wanted || !given) {
        free(wanted);
        free(given);
        return error_memory(error);
    }
    *pair = (Bleu){.reference_length = (int64_t)reference.len,
                   .prediction_length = (int64_t)prediction.len};
    for (size_t order = 1; order <= BLEU_ORDERS; order++) {
        sort_grams(reference, order, wanted);
        sort_grams(prediction, order, given);
        size_t wanted_count = count_grams(reference, order);
        size_t given_count = count_grams(prediction, order);
        for (size_t i = 0, j = 0; i < wanted_count && j < given_count;) {
            if (wanted[i] < given[j]) {
                i++;
            } else if (given[j] < wanted[i]) {
                j++;
            } else {
                pair->matches[order - 1]++;
                i++;
                j++;
            }
        }
        pair->totals[order - 1] = given_count > 0 ? (int64_t)given_count : 1;
    }
    free(wanted);
    free(given);
    return true;
}

void bleu_add(Bleu *corpus, const Bleu *pair) {
    for (size_t i = 0; i < BLEU_ORDERS; i++) {
        corpus->matches[i] += pair->matches[i];
        corpus->totals[i] += pair->totals[i];
    }
    corpus->reference_length += pair->reference_length;
    corpus->prediction_length += pair->prediction_length;
}

double bleu_score(const Bleu *corpus) {
    if (corpus->totals[0] == 0) {
        return NAN;
    }
    double logarithm = 0;
    for (size_t i = 0; i < BLEU_ORDERS; i++) {
        if (corpus->matches[i] == 0) {
            return 0;
        }
        logarithm += log((double)corpus->matches[i] / (double)corpus->totals[i]) / BLEU_ORDERS;
    }
    double shortfall = 1 - (double)corpus->reference_length / (double)corpus->prediction_length;
    return exp(logarithm + fmin(shortfall, 0));
}
