// What all the sheets of a workbook refer to: their list, the shared texts and number formats.
#ifndef ASSAY_DATA_XLSX_WORKBOOK_H
#define ASSAY_DATA_XLSX_WORKBOOK_H

#include "data/xlsx_number.h"
#include "data/xlsx_package.h"

typedef struct {
    Str name;
    Str relation;     // the id by which the part is found
    const char *part; // NULL for a sheet with no cells, such as a chart
    bool is_hidden;
} SheetEntry;

typedef struct {
    Package *package;
    SheetEntry *sheets;
    size_t sheet_count, sheet_capacity;
    NumberFormat *styles;
    size_t style_count, style_capacity;
    bool counts_from_1904;

    Buffer texts;
    uint32_t *text_ends;
    size_t text_count, text_capacity;
    Arena arena;
} Workbook;

// workbook_close must follow, even on failure.
bool workbook_open(Workbook *book, int fd, Error *error);
void workbook_close(Workbook *book);

// Absent if there is no such text.
Str workbook_text(const Workbook *book, int64_t index);

// Collects a text from its runs, whatever their fonts, and without phonetic hints.
typedef struct {
    Buffer raw;
    bool in_text;
    bool in_hint;
} RichText;

void rich_text_note(RichText *rich, const char *element, bool is_start);
void rich_text_add(RichText *rich, Str text);
// Appends the text, with escapes such as "_x000D_" undone, and starts again.
bool rich_text_finish(RichText *rich, Buffer *out, Error *error);

#endif
