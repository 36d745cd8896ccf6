// Unpacking, the guess at an encoding, and decoding. The first byte chooses the set-up.
#include <fcntl.h>
#include <unistd.h>

#include "base/utf8.h"
#include "data/text.h"
#include "support.h"

enum { BLOCK_SIZE = 64 * 1024 };

static void decode(Str content, const char *encoding) {
    Error error;
    Place place = {.file = "input"};
    int fd = open(fuzz_file(content), O_RDONLY);
    fuzz_require(fd >= 0);
    ByteStream *bytes = bytes_open(fd, &error);
    TextStream text = {0};
    bool ok = bytes && text_open(&text, bytes, encoding, &place, &error);
    for (int i = 0; ok && i < 8; i++) {
        Str end = str_after(text_rest(&text), utf8_prefix(text_rest(&text), BLOCK_SIZE - 32).len);
        Str checked = end.len > 0 ? end : text_rest(&text);
        fuzz_require(utf8_valid_length(checked) == checked.len);
        text_consume(&text, text_rest(&text).len);
        ok = !text.ended && text_extend(&text, &error);
    }
    text_close(&text);
    bytes_close(bytes);
    close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const encodings[] = {NULL, "utf-8", "gb18030", "utf-16le"};
    if (size == 0) {
        return 0;
    }
    // Padding puts the end of a block inside the input.
    size_t padding = data[0] >= 0xF0 ? BLOCK_SIZE - 5 : 0;
    Buffer content = {0};
    char *spaces = buffer_reserve(&content, padding);
    fuzz_require(spaces != NULL);
    memset(spaces, ' ', padding);
    buffer_set_length(&content, padding);
    buffer_append(&content, (Str){(const char *)data + 1, size - 1});
    decode(buffer_str(&content), encodings[data[0] % COUNT_OF(encodings)]);
    buffer_free(&content);
    return 0;
}
