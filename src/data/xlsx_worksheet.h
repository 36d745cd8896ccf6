// The rows of one sheet, streamed.
#ifndef ASSAY_DATA_XLSX_WORKSHEET_H
#define ASSAY_DATA_XLSX_WORKSHEET_H

#include "data/sheet.h"
#include "data/xlsx_workbook.h"

typedef struct {
    Cells cells;
    int64_t row; // from 1

    const Workbook *book;
    XmlPart *part;
    Arena texts; // ends with the row
    size_t row_bytes;
    RichText rich;
    Buffer text, formatted;
    struct {
        size_t column; // from 1
        char type[12];
        int64_t style;
        bool has_formula;
    } cell;
} Worksheet;

// worksheet_close must follow, even on failure. The worksheet must not move.
bool worksheet_open(Worksheet *sheet, const Workbook *book, const SheetEntry *entry, Error *error);
void worksheet_close(Worksheet *sheet);
// Passes over empty rows.
Step worksheet_next(Worksheet *sheet, Error *error);

// Reads a reference such as "B7" into numbers from 1.
bool worksheet_parse_reference(Str reference, size_t *column, int64_t *row);

#endif
