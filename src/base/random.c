#include "base/random.h"

#include <unistd.h>

uint64_t random_next(Random *random) {
    uint64_t z = random->state += 0x9E3779B97F4A7C15U;
    z = (z ^ (z >> 30U)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27U)) * 0x94D049BB133111EBU;
    return z ^ (z >> 31U);
}

uint64_t random_below(Random *random, uint64_t bound) {
    // Values below 2^64 mod bound would make the small results likelier.
    uint64_t lowest = (0 - bound) % bound;
    uint64_t value = random_next(random);
    while (value < lowest) {
        value = random_next(random);
    }
    return value % bound;
}

double random_unit(Random *random) {
    return (double)(random_next(random) >> 11U) * 0x1p-53;
}

bool random_secret(char *out, size_t size, Error *error) {
    if (getentropy(out, size) != 0) {
        return error_errno(error, ERROR_FAILED, "cannot get random bytes");
    }
    for (size_t i = 0; i < size; i++) {
        out[i] = "0123456789abcdef"[(unsigned char)out[i] % 16];
    }
    out[size - 1] = '\0';
    return true;
}
