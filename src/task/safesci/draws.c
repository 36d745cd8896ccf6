#include "task/safesci/draws.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "base/random.h"

static void push(uint64_t *heap, size_t count, uint64_t rank) {
    size_t at = count;
    for (; at > 0 && heap[(at - 1) / 2] < rank; at = (at - 1) / 2) {
        heap[at] = heap[(at - 1) / 2];
    }
    heap[at] = rank;
}

static void replace_highest(uint64_t *heap, size_t count, uint64_t rank) {
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1] > heap[child];
        if (heap[child] <= rank) {
            break;
        }
        heap[at] = heap[child];
    }
    heap[at] = rank;
}

// An option shuffle starts from the key itself, and the ranks must not follow it.
static Random ranks_of(uint64_t key) {
    return (Random){~key};
}

bool draws_offer(Draws *draws, uint64_t key, bool *is_in, Error *error) {
    Random random = ranks_of(key);
    draws->offered++;
    *is_in = false;
    for (size_t i = 0; i < draws->count; i++) {
        uint64_t rank = random_next(&random);
        size_t held = draws->draws[i].held;
        if (held < draws->size) {
            if (!array_reserve(&draws->draws[i].ranks, &draws->draws[i].capacity, held + 1,
                               sizeof rank, error)) {
                return false;
            }
            push(draws->draws[i].ranks, draws->draws[i].held++, rank);
            *is_in = true;
        } else if (rank <= draws->draws[i].ranks[0]) {
            replace_highest(draws->draws[i].ranks, held, rank);
            *is_in = true;
        }
    }
    return true;
}

uint64_t draws_of(const Draws *draws, uint64_t key) {
    Random random = ranks_of(key);
    uint64_t members = 0;
    for (size_t i = 0; i < draws->count; i++) {
        members |= (uint64_t)(random_next(&random) <= draws->draws[i].ranks[0]) << i;
    }
    return members;
}

void draws_free(Draws *draws) {
    for (size_t i = 0; i < draws->count; i++) {
        free(draws->draws[i].ranks);
    }
}
