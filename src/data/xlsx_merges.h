// A cell merged down over several rows, as a category often is, shows its text for all of them.
// The file has it in the first only, and lists the merges after the last row.
#ifndef ASSAY_DATA_XLSX_MERGES_H
#define ASSAY_DATA_XLSX_MERGES_H

#include "data/xlsx_worksheet.h"

typedef struct Merge Merge;
typedef struct Carried Carried;

// `Merges merges = {0}` is ready for use.
typedef struct {
    Merge *items; // by their first row
    size_t count, capacity, next;
    Carried *carried; // one for each column
    size_t columns;
    const Row *row;
} Merges;

// Keeps the merges under the wanted headers of `row`.
bool merges_load(Merges *merges, const Workbook *book, const SheetEntry *entry, const Row *row,
                 Error *error);
// Call it for each row of data, in order.
bool merges_fill(Merges *merges, Worksheet *sheet, Error *error);
void merges_free(Merges *merges);

#endif
