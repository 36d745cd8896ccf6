#include "data/sheet.h"

#include "base/utf8.h"
#include "data/limits.h"

bool cells_add(Cells *cells, Cell cell, Error *error) {
    if (cells->count == LIMIT_COLUMNS) {
        return error_set(error, ERROR_INPUT, "more columns than the limit of %d", LIMIT_COLUMNS);
    }
    if (!array_reserve(&cells->items, &cells->capacity, cells->count + 1, sizeof cell, error)) {
        return false;
    }
    cells->items[cells->count++] = cell;
    return true;
}

bool cells_set(Cells *cells, size_t index, Cell cell, Error *error) {
    while (cells->count <= index) {
        if (!cells_add(cells, (Cell){0}, error)) {
            return false;
        }
    }
    cells->items[index] = cell;
    return true;
}

size_t cells_width(const Cells *cells) {
    size_t width = cells->count;
    while (width > 0 && str_trim(cells->items[width - 1].text).len == 0) {
        width--;
    }
    return width;
}

static bool add_headers(Row *row, const Cells *cells, Error *error) {
    row_forget(row);
    for (size_t i = 0, width = cells_width(cells); i < width; i++) {
        if (!row_add_header(row, str_trim(cells->items[i].text), error)) {
            return false;
        }
    }
    return true;
}

bool sheet_score(Row *row, const Cells *cells, HeaderScore *score, Error *error) {
    bool ok = add_headers(row, cells, error);
    *score = (HeaderScore){row_fit(row), row->header_count};
    return ok;
}

bool sheet_is_better(HeaderScore later, HeaderScore earlier) {
    return later.fit > earlier.fit || (earlier.fit == 0 && later.width > earlier.width);
}

bool sheet_use_header(Input *input, const Cells *cells, Error *error) {
    // Reading it as a row finds a header that is there twice.
    return add_headers(input->row, cells, error) &&
           row_check_headers(input->row, input->place.file, error) &&
           sheet_put_row(input->row, cells, error);
}

bool sheet_is_data(const Row *row, const Cells *cells) {
    size_t width = cells_width(cells);
    if (width < 2 || width != row->header_count) {
        return width > 0;
    }
    for (size_t i = 0; i < width; i++) {
        Str name = utf8_prefix(str_trim(cells->items[i].text), HEADER_SIZE);
        if (!str_equal(name, (Str){row->headers[i].name, row->headers[i].length})) {
            return true;
        }
    }
    return false;
}

bool sheet_put_row(Row *row, const Cells *cells, Error *error) {
    row_clear_cells(row);
    for (size_t i = 0; i < row->header_count; i++) {
        const Header *header = &row->headers[i];
        Cell cell = i < cells->count ? cells->items[i] : (Cell){0};
        if (header->use_count > 0 && !row_put(row, header, cell, error)) {
            return false;
        }
    }
    return true;
}
