// The bit-vector algorithm of Crochemore and others (2001). V has a 0 for each row at which the
// table's column grows, and a letter with the match mask M turns it into
//
//     (V + (V & M)) | (V & ~M)
//
// The table is swept in strips of 256 rows, which pass on only the carry of that sum.
#include "metric/sequence/subsequence.h"

#include <stdlib.h>

enum { STRIP_WORDS = 4, STRIP_ROWS = 64 * STRIP_WORDS };

typedef uint64_t Masks[STRIP_WORDS];

static inline size_t sweep(Masks *masks, size_t words, Str text, uint8_t *carries) {
    Masks flat = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    for (size_t column = 0; column < text.len; column++) {
        const uint64_t *matches = masks[(unsigned char)text.ptr[column]];
        uint64_t carry = carries[column];
#pragma GCC unroll 4
        for (size_t word = 0; word < words; word++) {
            uint64_t hits = flat[word] & matches[word];
            uint64_t sum = flat[word] + hits + carry;
            carry = (hits | (flat[word] & ~sum)) >> 63;
            flat[word] = sum | (flat[word] ^ hits);
        }
        carries[column] = (uint8_t)carry;
    }
    size_t grown = 0;
    for (size_t word = 0; word < words; word++) {
        grown += (size_t)__builtin_popcountll(~flat[word]);
    }
    return grown;
}

bool common_subsequence(Str a, Str b, size_t *length, Error *error) {
    uint8_t *carries = calloc(b.len + 1, 1);
    if (!carries) {
        return error_memory(error);
    }
    Masks masks[256] = {0};
    *length = 0;
    for (size_t top = 0; top < a.len; top += STRIP_ROWS) {
        const unsigned char *letters = (const unsigned char *)a.ptr + top;
        size_t rows = a.len - top < STRIP_ROWS ? a.len - top : STRIP_ROWS;
        for (size_t row = 0; row < rows; row++) {
            masks[letters[row]][row / 64] |= (uint64_t)1 << row % 64;
        }
        *length += rows <= 64 ? sweep(masks, 1, b, carries) : sweep(masks, STRIP_WORDS, b, carries);
        for (size_t row = 0; row < rows; row++) {
            masks[letters[row]][row / 64] = 0;
        }
    }
    free(carries);
    return true;
}
