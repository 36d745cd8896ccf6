// Streams of server-sent events.
#include "replies.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_response(200, STR("text/event-stream"), (Str){(const char *)data, size});
    return 0;
}
