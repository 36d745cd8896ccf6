// The twenty standard amino acids, and BLOSUM45 (Henikoff and Henikoff, 1992).
#ifndef ASSAY_METRIC_SEQUENCE_AMINO_H
#define ASSAY_METRIC_SEQUENCE_AMINO_H

#include <stdint.h>

#define AMINO_LETTERS "ACDEFGHIKLMNPQRSTVWY"

enum { AMINO_COUNT = 20 };

// A letter's place in AMINO_LETTERS, or -1.
static inline int amino_code(char letter) {
    static const uint8_t places[256] = {
        ['A'] = 1,  ['C'] = 2,  ['D'] = 3,  ['E'] = 4,  ['F'] = 5,  ['G'] = 6,  ['H'] = 7,
        ['I'] = 8,  ['K'] = 9,  ['L'] = 10, ['M'] = 11, ['N'] = 12, ['P'] = 13, ['Q'] = 14,
        ['R'] = 15, ['S'] = 16, ['T'] = 17, ['V'] = 18, ['W'] = 19, ['Y'] = 20,
    };
    return places[(unsigned char)letter] - 1;
}

extern const int8_t BLOSUM45[AMINO_COUNT][AMINO_COUNT];

#endif
