// diagonal.c, 32 cells at a time.
#include "metric/sequence/diagonal.h"

#ifdef __x86_64__

#include <immintrin.h>
#include <pthread.h>

#include "metric/sequence/amino.h"

#define AVX2 __attribute__((target("avx2")))

enum { LANES = 32, PAGE = 16, HALF_PAGES = 8, PAGES = 14 };

AVX2 static inline __m256i load(const void *bytes) {
    return _mm256_loadu_si256(bytes);
}

AVX2 static inline void store(int8_t *bytes, __m256i value) {
    _mm256_storeu_si256((void *)bytes, value);
}

AVX2 static inline void advance(const Diagonal *cells, size_t i, __m256i pair, char open) {
    __m256i floor = _mm256_set1_epi8((char)-open);
    __m256i right = load(cells->right + i);
    __m256i down = load(cells->down + i);
    __m256i a = _mm256_add_epi8(load(cells->x + i), right);
    __m256i b = _mm256_add_epi8(load(cells->y + i), down);
    __m256i z = _mm256_max_epi8(pair, _mm256_max_epi8(a, b));
    __m256i extended = _mm256_add_epi8(z, _mm256_set1_epi8(GAP_EXTEND));
    store(cells->down + i, _mm256_sub_epi8(z, right));
    store(cells->right + i, _mm256_sub_epi8(z, down));
    store(cells->x + i, _mm256_max_epi8(floor, _mm256_sub_epi8(a, extended)));
    store(cells->y + i, _mm256_max_epi8(floor, _mm256_sub_epi8(b, extended)));
    if (cells->x_lead) {
        store(cells->x_lead + i, _mm256_sub_epi8(a, pair));
        store(cells->y_lead + i, _mm256_sub_epi8(b, pair));
    }
}

AVX2 static void gene_kernel(const Diagonal *cells) {
    const Diagonal own = *cells;
    for (size_t i = 0; i < own.count; i += LANES) {
        __m256i equal = _mm256_cmpeq_epi8(load(own.first + i), load(own.second + i));
        __m256i pair =
            _mm256_xor_si256(_mm256_and_si256(equal, _mm256_set1_epi8(-2)), _mm256_set1_epi8(-1));
        advance(&own, i, pair, GENE_GAP_OPEN);
    }
}

// A shuffle looks up 16 entries, and gives 0 for a negative index. The matrix is symmetric, so its
// lower triangle is enough: 210 entries in 14 pages. Each page holds its difference (by XOR) from
// the one before, so the look-ups of pages 0 to k add up to page k. Indexes have seven bits, so the
// sum starts again at page 8.
static int8_t pages[PAGES][LANES];
static uint8_t row_starts[2][LANES]; // of the triangle's rows, paged in the same way

static void fill_pages(void) {
    int8_t triangle[PAGES * PAGE] = {0};
    uint8_t starts[2 * PAGE] = {0};
    for (size_t row = 0, at = 0; row < AMINO_COUNT; row++) {
        starts[row] = (uint8_t)at;
        for (size_t column = 0; column <= row; column++) {
            triangle[at++] = BLOSUM45[row][column];
        }
    }
    for (size_t lane = 0; lane < LANES; lane++) {
        for (size_t page = 0; page < PAGES; page++) {
            size_t at = page * PAGE + lane % PAGE;
            pages[page][lane] =
                (int8_t)(triangle[at] ^ (page % HALF_PAGES ? triangle[at - PAGE] : 0));
        }
        row_starts[0][lane] = starts[lane % PAGE];
        row_starts[1][lane] = starts[lane % PAGE] ^ starts[PAGE + lane % PAGE];
    }
}

AVX2 static inline __m256i look_up(__m256i sum, const void *page, __m256i index) {
    return _mm256_xor_si256(sum, _mm256_shuffle_epi8(load(page), index));
}

AVX2 static inline __m256i blosum(__m256i first, __m256i second) {
    __m256i zero = _mm256_setzero_si256();
    __m256i step = _mm256_set1_epi8(PAGE);
    __m256i row = _mm256_max_epu8(first, second);
    __m256i start =
        look_up(look_up(zero, row_starts[0], row), row_starts[1], _mm256_sub_epi8(row, step));
    __m256i entry = _mm256_add_epi8(start, _mm256_min_epu8(first, second));
    __m256i index = _mm256_and_si256(entry, _mm256_set1_epi8(INT8_MAX));
    __m256i low = zero;
    __m256i high = zero;
#pragma GCC unroll 8
    for (size_t page = 0; page < HALF_PAGES; page++) {
        low = look_up(low, pages[page], index);
        high = HALF_PAGES + page < PAGES ? look_up(high, pages[HALF_PAGES + page], index) : high;
        index = _mm256_sub_epi8(index, step);
    }
    return _mm256_blendv_epi8(low, high, entry);
}

AVX2 static void protein_kernel(const Diagonal *cells) {
    const Diagonal own = *cells;
    for (size_t i = 0; i < own.count; i += LANES) {
        advance(&own, i, blosum(load(own.first + i), load(own.second + i)), PROTEIN_GAP_OPEN);
    }
}

DiagonalKernel *diagonal_gene_avx2(void) {
    return __builtin_cpu_supports("avx2") ? gene_kernel : NULL;
}

DiagonalKernel *diagonal_protein_avx2(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_pages);
    return __builtin_cpu_supports("avx2") ? protein_kernel : NULL;
}

#else

DiagonalKernel *diagonal_gene_avx2(void) {
    return NULL;
}

DiagonalKernel *diagonal_protein_avx2(void) {
    return NULL;
}

#endif
