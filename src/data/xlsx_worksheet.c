#include "data/xlsx_worksheet.h"

#include <stdio.h>
#include <stdlib.h>

#include "data/limits.h"

bool worksheet_parse_reference(Str reference, size_t *column, int64_t *row) {
    size_t at = 0;
    for (*column = 0;
         at < 3 && at < reference.len && reference.ptr[at] >= 'A' && reference.ptr[at] <= 'Z';
         at++) {
        *column = (*column * 26) + (size_t)(reference.ptr[at] - 'A' + 1);
    }
    return at > 0 && str_to_int(str_after(reference, at), row);
}

static bool start_row(Worksheet *sheet, const char **attributes, Error *error) {
    int64_t stated = 0;
    bool is_stated = str_to_int(xml_attribute(attributes, "r"), &stated) && stated > sheet->row;
    sheet->row = is_stated ? stated : sheet->row + 1;
    sheet->cells.count = sheet->cell.column = sheet->row_bytes = 0;
    arena_clear(&sheet->texts);
    return sheet->row <= LIMIT_WORKSHEET_ROWS ||
           error_set(error, ERROR_INPUT, "more rows than the limit of %d", LIMIT_WORKSHEET_ROWS);
}

static bool start_cell(Worksheet *sheet, const char **attributes, Error *error) {
    size_t column = 0;
    int64_t row = 0;
    if (!worksheet_parse_reference(xml_attribute(attributes, "r"), &column, &row)) {
        column = sheet->cell.column + 1;
    }
    sheet->cell.column = column;
    sheet->cell.has_formula = false;
    (void)snprintf(sheet->cell.type, sizeof sheet->cell.type, "%.*s",
                   STR_SHOW(xml_attribute(attributes, "t")));
    if (!str_to_int(xml_attribute(attributes, "s"), &sheet->cell.style)) {
        sheet->cell.style = 0;
    }
    buffer_clear(&sheet->rich.raw);
    return column <= LIMIT_COLUMNS ||
           error_set(error, ERROR_INPUT, "more columns than the limit of %d", LIMIT_COLUMNS);
}

static bool on_start(void *user, const char *name, const char **attributes, Error *error) {
    Worksheet *sheet = user;
    if (strcmp(name, "c") == 0) {
        return start_cell(sheet, attributes, error);
    }
    if (strcmp(name, "row") == 0) {
        return start_row(sheet, attributes, error);
    }
    sheet->cell.has_formula |= strcmp(name, "f") == 0;
    rich_text_note(&sheet->rich, name, true);
    return true;
}

static void on_text(void *user, Str text) {
    rich_text_add(&((Worksheet *)user)->rich, text);
}

static Cell format_number(Worksheet *sheet, Str stored) {
    const Workbook *book = sheet->book;
    size_t style = (size_t)sheet->cell.style;
    NumberFormat format = style < book->style_count ? book->styles[style] : (NumberFormat){0};
    buffer_clear(&sheet->formatted);
    bool is_plain = number_format_apply(format, stored, book->counts_from_1904, &sheet->formatted);
    return (Cell){is_plain ? CELL_NUMBER : CELL_TEXT, buffer_str(&sheet->formatted), NULL};
}

static bool interpret(Worksheet *sheet, Str stored, Cell *cell, Error *error) {
    Str type = str_from(sheet->cell.type);
    bool is_shared = false;
    *cell = (Cell){CELL_TEXT, stored, NULL};
    if (stored.len == 0) {
        bool lacks_result = sheet->cell.has_formula && !str_is(type, "str");
        *cell = lacks_result ? (Cell){CELL_BROKEN, STR("="), NULL} : *cell;
    } else if ((is_shared = str_is(type, "s"))) {
        int64_t index = 0;
        cell->text = workbook_text(sheet->book, str_to_int(str_trim(stored), &index) ? index : -1);
    } else if (str_is(type, "b")) {
        bool is_true = str_is(stored, "1") || str_is(stored, "true");
        *cell = (Cell){CELL_TRUTH, is_true ? STR("TRUE") : STR("FALSE"), NULL};
    } else if (str_is(type, "e")) {
        cell->kind = CELL_BROKEN;
    } else if (type.len == 0 || str_is(type, "n")) {
        *cell = format_number(sheet, str_trim(stored));
    }
    if (!cell->text.ptr) {
        return error_set(error, ERROR_INPUT, "the workbook is damaged: a cell's text is missing");
    }
    if ((sheet->row_bytes += cell->text.len) > LIMIT_RECORD_BYTES) {
        return error_set(error, ERROR_INPUT, "the row is longer than the limit of %d MiB",
                         LIMIT_RECORD_BYTES / MIB);
    }
    if (!is_shared && cell->text.len > 0) {
        cell->text = arena_copy(&sheet->texts, cell->text);
    }
    return buffer_check(&sheet->formatted, error) && arena_check(&sheet->texts, error);
}

static bool on_end(void *user, const char *name, Error *error) {
    Worksheet *sheet = user;
    if (strcmp(name, "c") != 0) {
        rich_text_note(&sheet->rich, name, false);
        return true;
    }
    Cell cell;
    buffer_clear(&sheet->text);
    if (!rich_text_finish(&sheet->rich, &sheet->text, error) ||
        !buffer_check(&sheet->text, error) ||
        !interpret(sheet, buffer_str(&sheet->text), &cell, error)) {
        return false;
    }
    return cell.text.len == 0 || sheet->cell.column == 0 ||
           cells_set(&sheet->cells, sheet->cell.column - 1, cell, error);
}

bool worksheet_open(Worksheet *sheet, const Workbook *book, const SheetEntry *entry, Error *error) {
    static const XmlHandlers handlers = {on_start, on_end, on_text, "row"};
    *sheet = (Worksheet){.book = book};
    sheet->part = xml_open(book->package, entry->part, &handlers, sheet, error);
    return sheet->part != NULL;
}

void worksheet_close(Worksheet *sheet) {
    xml_close(sheet->part);
    free(sheet->cells.items);
    arena_free(&sheet->texts);
    buffer_free(&sheet->rich.raw);
    buffer_free(&sheet->text);
    buffer_free(&sheet->formatted);
    *sheet = (Worksheet){0};
}

Step worksheet_next(Worksheet *sheet, Error *error) {
    Step step = STEP_END;
    do {
        step = xml_run(sheet->part, error);
    } while (step == STEP_ITEM && cells_width(&sheet->cells) == 0);
    return step;
}
