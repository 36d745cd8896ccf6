// Seeded random numbers (SplitMix64), the same on every machine: `Random r = {seed}`.
#ifndef ASSAY_BASE_RANDOM_H
#define ASSAY_BASE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef struct {
    uint64_t state;
} Random;

uint64_t random_next(Random *random);
// Uniform in [0, bound); `bound` must be above 0.
uint64_t random_below(Random *random, uint64_t bound);
// Uniform in [0, 1).
double random_unit(Random *random);

// Fills `out` with `size - 1` hexadecimal digits from the system's generator, and a NUL.
bool random_secret(char *out, size_t size, Error *error);

#endif
