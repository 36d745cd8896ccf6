#include "data/xlsx_merges.h"

#include <stdlib.h>

#include "data/limits.h"

enum { MOST_MERGES = 4 * LIMIT_WORKSHEET_ROWS };

struct Merge {
    size_t column; // from 0
    int64_t first, last;
};

struct Carried {
    int64_t last;
    CellKind kind;
    Buffer text;
};

static bool on_start(void *user, const char *name, const char **attributes, Error *error) {
    Merges *merges = user;
    if (strcmp(name, "mergeCell") != 0) {
        return true;
    }
    Str to = xml_attribute(attributes, "ref");
    Str from;
    Merge merge;
    size_t last_column = 0;
    if (!str_split(&to, ':', &from) ||
        !worksheet_parse_reference(from, &merge.column, &merge.first) ||
        !worksheet_parse_reference(to, &last_column, &merge.last) || merge.last <= merge.first ||
        merge.column > merges->row->header_count ||
        merges->row->headers[merge.column - 1].use_count == 0) {
        return true;
    }
    merge.column--;
    if (merges->count == MOST_MERGES) {
        return error_set(error, ERROR_INPUT, "more merged cells than the limit of %d", MOST_MERGES);
    }
    if (!array_reserve(&merges->items, &merges->capacity, merges->count + 1, sizeof merge, error)) {
        return false;
    }
    merges->items[merges->count++] = merge;
    return true;
}

static int by_first_row(const void *a, const void *b) {
    int64_t first = ((const Merge *)a)->first;
    int64_t second = ((const Merge *)b)->first;
    return (first > second) - (first < second);
}

bool merges_load(Merges *merges, const Workbook *book, const SheetEntry *entry, const Row *row,
                 Error *error) {
    static const XmlHandlers handlers = {.start = on_start};
    merges->row = row;
    if (!xml_read(book->package, entry->part, &handlers, merges, error)) {
        return false;
    }
    if (merges->count == 0) {
        return true;
    }
    qsort(merges->items, merges->count, sizeof *merges->items, by_first_row);
    merges->carried = calloc(row->header_count, sizeof *merges->carried);
    merges->columns = merges->carried ? row->header_count : 0;
    return merges->carried || error_memory(error);
}

bool merges_fill(Merges *merges, Worksheet *sheet, Error *error) {
    Cells *cells = &sheet->cells;
    for (; merges->next < merges->count && merges->items[merges->next].first <= sheet->row;
         merges->next++) {
        const Merge *merge = &merges->items[merges->next];
        if (merge->first == sheet->row && merge->column < cells->count &&
            cells->items[merge->column].text.ptr) {
            Carried *carried = &merges->carried[merge->column];
            carried->last = merge->last;
            carried->kind = cells->items[merge->column].kind;
            buffer_clear(&carried->text);
            buffer_append(&carried->text, cells->items[merge->column].text);
        }
    }
    for (size_t i = 0; i < merges->columns; i++) {
        const Carried *carried = &merges->carried[i];
        Cell cell = {carried->kind, buffer_str(&carried->text), NULL};
        if (carried->last >= sheet->row &&
            !(buffer_check(&carried->text, error) && cells_set(cells, i, cell, error))) {
            return false;
        }
    }
    return true;
}

void merges_free(Merges *merges) {
    for (size_t i = 0; i < merges->columns; i++) {
        buffer_free(&merges->carried[i].text);
    }
    free(merges->carried);
    free(merges->items);
}
