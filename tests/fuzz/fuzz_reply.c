// Whole replies and error bodies.
#include "base/error.h"
#include "replies.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const int failures[] = {400, 403, 429, 500, 302};
    Str body = {(const char *)data, size};
    fuzz_response(200, STR("application/json"), body);
    fuzz_response(failures[size % COUNT_OF(failures)], STR("application/json"), body);
    return 0;
}
