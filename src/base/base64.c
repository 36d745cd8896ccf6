#include "base/base64.h"

#include <openssl/evp.h>

void base64_append(Buffer *out, Str bytes) {
    // The buffer's limit keeps the length within an int.
    char *end = buffer_reserve(out, (bytes.len + 2) / 3 * 4);
    if (end && bytes.len > 0) {
        int written =
            EVP_EncodeBlock((unsigned char *)end, (const unsigned char *)bytes.ptr, (int)bytes.len);
        buffer_set_length(out, out->len + (size_t)written);
    }
}
