// Seeded random draws, without replacement, from a stream whose length is not known. A draw gives
// each member a random rank and keeps the lowest, so the stream's order does not matter.
#ifndef ASSAY_TASK_SAFESCI_DRAWS_H
#define ASSAY_TASK_SAFESCI_DRAWS_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum { DRAWS_MAX = 50 };

// The caller sets the first two members.
typedef struct {
    size_t count;
    size_t size;
    int64_t offered;
    struct {
        uint64_t *ranks; // a heap, highest first
        size_t held, capacity;
    } draws[DRAWS_MAX];
} Draws;

// `key` stands for the member. Unless `*is_in`, it will be in no draw.
bool draws_offer(Draws *draws, uint64_t key, bool *is_in, Error *error);
// Once all were offered: bit d is set if the member is in draw d.
uint64_t draws_of(const Draws *draws, uint64_t key);

// Whether one draw holds the whole stream.
static inline bool draws_take_all(const Draws *draws) {
    return (uint64_t)draws->offered <= draws->size;
}

void draws_free(Draws *draws);

#endif
