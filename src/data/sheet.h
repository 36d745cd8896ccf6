// What CSV and xlsx share: finding the header among title rows, and reading the rows below it.
#ifndef ASSAY_DATA_SHEET_H
#define ASSAY_DATA_SHEET_H

#include "data/reader.h"

// One row as the file has it. The texts are borrowed.
typedef struct {
    Cell *items;
    size_t count, capacity;
} Cells;

bool cells_add(Cells *cells, Cell cell, Error *error);
// Any cells that it passes over are absent.
bool cells_set(Cells *cells, size_t index, Cell cell, Error *error);
// The count up to the last cell that holds more than space. 0 for an empty row.
size_t cells_width(const Cells *cells);

// A title may happen to name one wanted column, but not two.
enum { CONVINCING_FIT = 2 };

// How like a header a row is.
typedef struct {
    size_t fit; // see row_fit
    size_t width;
} HeaderScore;

bool sheet_score(Row *row, const Cells *cells, HeaderScore *score, Error *error);
// Where nothing fits, the widest row is the one to name in the fault.
bool sheet_is_better(HeaderScore later, HeaderScore earlier);

bool sheet_use_header(Input *input, const Cells *cells, Error *error);
// False for an empty row, and for the header again, as in files that were joined.
bool sheet_is_data(const Row *row, const Cells *cells);
bool sheet_put_row(Row *row, const Cells *cells, Error *error);

#endif
