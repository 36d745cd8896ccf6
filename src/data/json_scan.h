// Walks JSON that may stop anywhere, and builds only the values that are wanted. jansson cannot
// do either, and it forgets how a number was written.
//
// It also takes what Python and editors leave in such files: NaN and None (as null), True and
// False, single quotes, a comma before a closing bracket, and comments.
#ifndef ASSAY_DATA_JSON_SCAN_H
#define ASSAY_DATA_JSON_SCAN_H

#include "data/reader.h"

enum { SCAN_END = -1 };

// After a failure, `at` is where it happened. scan_is_starved says whether more text could help.
typedef struct {
    Str text; // valid UTF-8
    size_t at;
    Buffer *scratch; // holds a key or a text until the next call
    Error *error;
    bool commas_optional; // between texts in a list, as NumPy prints them
    size_t values;        // built for the current cell
} Scanner;

static inline bool scan_is_starved(const Scanner *scanner) {
    return scanner->at >= scanner->text.len;
}

// Skips space. The next byte, or SCAN_END.
int scan_peek(Scanner *scanner);
// Takes `opener` if it is next.
bool scan_take(Scanner *scanner, char opener);
// Fails with "invalid JSON: expected ...".
bool scan_expected(Scanner *scanner, const char *what);

// Inside a list or object: moves to the next item, or past the `closer`.
Step scan_item(Scanner *scanner, char closer, bool is_first);
// A key and its colon.
bool scan_key(Scanner *scanner, Str *key);
bool scan_skip(Scanner *scanner);
// The caller owns the cell's value.
bool scan_cell(Scanner *scanner, Cell *cell);

// A new reference to a cell that is not a tree, or NULL for lack of memory.
json_t *cell_to_json(Cell cell);

#endif
