// What every fuzz target includes.
#ifndef ASSAY_TESTS_FUZZ_SUPPORT_H
#define ASSAY_TESTS_FUZZ_SUPPORT_H

#include <stdlib.h>

#include "base/str.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// A rule that must hold for every input.
static inline void fuzz_require(bool holds) {
    if (!holds) {
        abort();
    }
}

// The path of a file in memory that holds `content` until the next call.
const char *fuzz_file(Str content);

#endif
