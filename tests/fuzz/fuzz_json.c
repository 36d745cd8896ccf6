// JSON tables, and the scanner against jansson.
#include "base/utf8.h"
#include "data/json_scan.h"
#include "tables.h"

// Whatever jansson reads, we read the same; and any part of it asks for more text.
static void compare_with_jansson(Str text) {
    json_t *expected = json_loadb(text.ptr, text.len, JSON_ALLOW_NUL, NULL);
    Buffer scratch = {0};
    Error error;
    Scanner scanner = {.text = text, .scratch = &scratch, .error = &error};
    Cell cell;
    bool ok = scan_cell(&scanner, &cell);
    if (expected && !memchr(text.ptr, '\0', text.len)) {
        fuzz_require(ok ? json_equal(expected, cell.value)
                        : strstr(error.message, "limit") != NULL);
    }
    if (ok && cell.kind == CELL_TREE) {
        scanner.text = utf8_prefix(text, scanner.at * 2 / 3);
        scanner.at = 0;
        fuzz_require(!scan_skip(&scanner) && scan_is_starved(&scanner));
    }
    json_decref(cell.value);
    json_decref(expected);
    buffer_free(&scratch);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Str content = {(const char *)data, size};
    fuzz_questions(content, "json");
    compare_with_jansson(str_slice(content, 0, utf8_valid_length(content)));
    return 0;
}
