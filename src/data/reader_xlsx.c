// Excel workbooks. Without --sheet, the sheet is the one visible sheet whose headers fit.
#include <stdio.h>

#include "base/utf8.h"
#include "data/limits.h"
#include "data/xlsx_merges.h"

typedef struct {
    Input *input;
    Workbook book;
    Worksheet sheet;
    Merges merges;
} XlsxReader;

typedef struct {
    const SheetEntry *entry;
    HeaderScore score;
    int64_t row;
} Candidate;

static bool open_sheet(XlsxReader *reader, const SheetEntry *entry, Error *error) {
    Place *place = &reader->input->place;
    Str name = utf8_prefix(entry->name, sizeof place->sheet - 1);
    (void)snprintf(place->sheet, sizeof place->sheet, "%.*s", STR_SHOW(name));
    place->row = 0;
    worksheet_close(&reader->sheet);
    return worksheet_open(&reader->sheet, &reader->book, entry, error);
}

static Step next_row(XlsxReader *reader, Error *error) {
    Step step = worksheet_next(&reader->sheet, error);
    reader->input->place.row = reader->sheet.row;
    return step;
}

static bool find_header(XlsxReader *reader, Candidate *best, Error *error) {
    Step step = open_sheet(reader, best->entry, error) ? STEP_ITEM : STEP_FAULT;
    for (int i = 0; step == STEP_ITEM && i <= LIMIT_TITLE_ROWS && best->score.fit < CONVINCING_FIT;
         i++) {
        HeaderScore score = {0};
        step = next_row(reader, error);
        if (step == STEP_ITEM &&
            !sheet_score(reader->input->row, &reader->sheet.cells, &score, error)) {
            return false;
        }
        if (sheet_is_better(score, best->score)) {
            best->score = score;
            best->row = reader->sheet.row;
        }
    }
    return step != STEP_FAULT;
}

static bool refuse_choice(XlsxReader *reader, const char *reason, Error *error) {
    Buffer names = {0};
    for (size_t i = 0; i < reader->book.sheet_count; i++) {
        buffer_printf(&names, "%s'%.*s'", i ? ", " : "", STR_SHOW(reader->book.sheets[i].name));
    }
    reader->input->place = (Place){.file = reader->input->place.file};
    error_set(error, ERROR_INPUT, "%s; choose with --sheet among %s", reason, buffer_text(&names));
    buffer_free(&names);
    return false;
}

static bool choose_asked(XlsxReader *reader, Str asked, Candidate *best, Error *error) {
    const Workbook *book = &reader->book;
    int64_t number = 0;
    if (str_to_int(asked, &number) && number >= 1 && (uint64_t)number <= book->sheet_count) {
        best->entry = &book->sheets[number - 1];
    }
    for (size_t i = 0; i < book->sheet_count; i++) {
        if (str_equal_nocase(str_trim(asked), str_trim(book->sheets[i].name))) {
            best->entry = &book->sheets[i];
        }
    }
    if (best->entry && best->entry->part) {
        return find_header(reader, best, error);
    }
    char reason[256];
    (void)snprintf(reason, sizeof reason, "no sheet of cells is named '%.*s'", STR_SHOW(asked));
    return refuse_choice(reader, reason, error);
}

static bool choose_fitting(XlsxReader *reader, Candidate *best, Error *error) {
    bool is_contested = false;
    for (size_t i = 0; i < reader->book.sheet_count; i++) {
        Candidate candidate = {.entry = &reader->book.sheets[i]};
        if (candidate.entry->is_hidden || !candidate.entry->part) {
            continue;
        }
        if (!find_header(reader, &candidate, error)) {
            return false;
        }
        // A page of notes may name one column, but a second table names more.
        size_t weaker =
            candidate.score.fit < best->score.fit ? candidate.score.fit : best->score.fit;
        is_contested |=
            weaker >= CONVINCING_FIT || (weaker == 1 && candidate.score.fit == best->score.fit);
        if (!best->entry || sheet_is_better(candidate.score, best->score)) {
            *best = candidate;
        }
    }
    if (!best->entry) {
        return refuse_choice(reader, "no visible sheet has cells", error);
    }
    return !is_contested || refuse_choice(reader, "several sheets have the wanted columns", error);
}

static bool xlsx_open(void *state, Input *input, Error *error) {
    XlsxReader *reader = state;
    reader->input = input;
    int file = bytes_as_file(input->bytes, error);
    if (file < 0 || !workbook_open(&reader->book, file, error)) {
        return false;
    }
    if (reader->book.sheet_count == 0) {
        return error_set(error, ERROR_INPUT, "this is not an xlsx workbook: it has no sheets");
    }
    Str asked = str_from(input->options->sheet);
    Candidate best = {0};
    if (!(asked.ptr ? choose_asked(reader, asked, &best, error)
                    : choose_fitting(reader, &best, error)) ||
        !open_sheet(reader, best.entry, error)) {
        return false;
    }
    if (best.score.width == 0) {
        return true; // an empty sheet, which ends at once
    }
    while (reader->sheet.row < best.row) {
        Step step = next_row(reader, error);
        if (step != STEP_ITEM) {
            return step == STEP_END &&
                   error_set(error, ERROR_INPUT, "it changed while it was read");
        }
    }
    if (!sheet_use_header(input, &reader->sheet.cells, error)) {
        return false;
    }
    input->place.row = 0;
    return merges_load(&reader->merges, &reader->book, best.entry, input->row, error);
}

static bool check_formulas(const Row *row, Error *error) {
    for (size_t i = 0; i < row->column_count; i++) {
        const Cell *cell = &row->slots[i].cell;
        if (cell->kind == CELL_BROKEN && str_is(cell->text, "=")) {
            return error_set(error, ERROR_INPUT,
                             "'%s' is a formula with no stored result; save the file from a "
                             "spreadsheet program, or store the cell as text",
                             row->columns[i].name);
        }
        if (cell->kind == CELL_BROKEN) {
            return error_set(error, ERROR_INPUT,
                             "'%s' is the error %.*s; mend the formula, or store the cell as text",
                             row->columns[i].name, STR_SHOW(cell->text));
        }
    }
    return true;
}

static Step xlsx_next(void *state, Error *error) {
    XlsxReader *reader = state;
    Row *row = reader->input->row;
    Cells *cells = &reader->sheet.cells;
    Step step = STEP_END;
    while ((step = next_row(reader, error)) == STEP_ITEM) {
        // Notes beside the table do not make a row.
        cells->count = cells->count < row->header_count ? cells->count : row->header_count;
        if (sheet_is_data(row, cells)) {
            bool ok = merges_fill(&reader->merges, &reader->sheet, error) &&
                      sheet_put_row(row, cells, error) && check_formulas(row, error);
            return ok ? STEP_ITEM : STEP_FAULT;
        }
    }
    return step;
}

static void xlsx_close(void *state) {
    XlsxReader *reader = state;
    merges_free(&reader->merges);
    worksheet_close(&reader->sheet);
    workbook_close(&reader->book);
}

const Reader reader_xlsx = {
    .formats = "xlsx,xlsm",
    .magic = "PK\x03\x04",
    .is_sheet = true,
    .state_size = sizeof(XlsxReader),
    .open = xlsx_open,
    .next = xlsx_next,
    .close = xlsx_close,
};
