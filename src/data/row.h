// The wanted cells of one row, and the matching of a file's headers to the wanted columns.
//
// A record with keys calls row_begin, then row_add_header and row_put for each member. A sheet adds
// its headers once, and then calls row_clear_cells and row_put for each row.
#ifndef ASSAY_DATA_ROW_H
#define ASSAY_DATA_ROW_H

#include "base/arena.h"
#include "base/buffer.h"
#include "data/table.h"

typedef enum {
    CELL_NONE,
    CELL_TEXT,
    CELL_NUMBER,
    CELL_TRUTH,
    CELL_TREE,
    CELL_BROKEN, // a formula with no result, which its reader refuses if the cell is wanted
} CellKind;

typedef struct {
    CellKind kind;
    Str text;      // valid UTF-8; absent for CELL_NONE and CELL_TREE
    json_t *value; // for CELL_TREE; table_value makes the others on demand
} Cell;

enum { HEADER_SIZE = 200, HEADER_MAX_USES = 3 };

typedef struct {
    char name[HEADER_SIZE]; // the start of it
    size_t length;
    size_t use_count; // of columns that it may stand for
    struct {
        size_t column;
        size_t rank; // of several headers for a column, the highest wins
    } uses[HEADER_MAX_USES];
} Header;

typedef struct {
    Str spelling;
    Str key; // in lower case, with only letters and digits
} ColumnName;

typedef struct {
    ColumnName *names; // by priority
    size_t name_count;
    const char *mapped; // the header from --column, which is then the first name
    size_t rank;        // of the header that gave the cell; 0 if there was none
    bool was_seen;      // in any row since row_forget
    bool was_seen_mapped;
    Cell cell;
    json_t *list; // the cell's text read as a list, on demand
} Slot;

typedef struct {
    const Column *columns;
    Slot *slots;
    size_t column_count;
    Header *headers; // those past the count are kept, as the next record tends to repeat them
    size_t header_count, headers_known, header_capacity;
    Arena names;
    Arena texts; // ends with the row
    Buffer scratch;
} Row;

// row_free must follow, even on failure.
bool row_init(Row *row, const Column *columns, size_t count, const TableOptions *options,
              Error *error);
void row_free(Row *row);

void row_begin(Row *row);
void row_clear_cells(Row *row);
// Valid until the next call. NULL on a fault.
const Header *row_add_header(Row *row, Str name, Error *error);
// Copies the text and takes a reference to the tree. Two equal headers for a column are a fault.
bool row_put(Row *row, const Header *header, Cell cell, Error *error);

// These three judge the headers added since row_forget.
void row_forget(Row *row);
// The number of columns that have a header; 0 if a required one has none.
size_t row_fit(const Row *row);
// The fault lists the row's headers.
bool row_check_headers(Row *row, const char *file, Error *error);

// As in "'id', 'text'". Valid until the row changes.
const char *row_list_headers(Row *row);

#endif
