// Delimited text. The delimiter and the header are found together: they are the pair under which
// a row near the top names the most wanted columns.
#include "data/csv_split.h"
#include "data/limits.h"
#include "data/text.h"

enum { HEADER_SAMPLE_SIZE = 256 * 1024 };

typedef struct {
    Input *input;
    TextStream text;
    CsvDialect dialect;
    CsvRecord record;
    size_t header_cells;
    size_t first_cells; // in the first row of data
} CsvReader;

typedef struct {
    HeaderScore score;
    size_t offset;
    char delimiter;
} Candidate;

static size_t line_size(Str text) {
    size_t size = 0;
    while (size < text.len && text.ptr[size] != '\n' && text.ptr[size] != '\r') {
        size++;
    }
    return size + (size < text.len);
}

static bool find_header(CsvReader *reader, Candidate *best, Error *error) {
    Str text = text_rest(&reader->text);
    CsvDialect dialect = {.delimiter = best->delimiter, .skips_space = true};
    CsvRecord *record = &reader->record;
    size_t titles = 0;
    for (size_t at = 0;
         at < text.len && titles <= LIMIT_TITLE_ROWS && best->score.fit < CONVINCING_FIT;) {
        Str rest = str_after(text, at);
        HeaderScore score = {.width = 1};
        if (csv_split(rest, true, &dialect, record, error) != CSV_RECORD) {
            record->size = line_size(rest); // a title may hold anything
        } else if (!sheet_score(reader->input->row, &record->cells, &score, error)) {
            return false;
        }
        if (sheet_is_better(score, best->score)) {
            best->score = score;
            best->offset = at;
        }
        titles += score.width > 0;
        at += record->size;
    }
    return true;
}

// Under a wrong delimiter, a line inside a quoted cell can look like a header. So a row further
// down never displaces a convincing one.
static bool outranks(const Candidate *one, const Candidate *other) {
    size_t fit = one->score.fit;
    size_t other_fit = other->score.fit;
    bool are_peers =
        (fit >= CONVINCING_FIT && other_fit >= CONVINCING_FIT) || (fit > 0 && fit == other_fit);
    if (are_peers && one->offset != other->offset) {
        return one->offset < other->offset;
    }
    return fit != other_fit ? fit > other_fit : one->score.width > other->score.width;
}

// Excel's own way to state the delimiter: a first line such as "sep=;".
static char take_sep_line(TextStream *text) {
    Str rest = text_rest(text);
    size_t size = line_size(rest);
    Str line = str_slice(rest, rest.len > 0 && rest.ptr[0] == '"', size);
    if (line.len < 6 || line.len > 8 || !str_equal_nocase(str_slice(line, 0, 4), STR("sep="))) {
        return '\0';
    }
    text_consume(text, size);
    return line.ptr[4];
}

static bool is_delimiter(char byte) {
    return byte > 0 && !strchr("\"\r\n", byte);
}

// The delimiter that the user or the file states, or NUL.
static bool find_stated(CsvReader *reader, char *stated, Error *error) {
    Str asked = str_from(reader->input->options->delimiter);
    *stated = take_sep_line(&reader->text);
    if (str_is(asked, "\\t") || str_equal_nocase(asked, STR("tab"))) {
        asked = STR("\t");
    }
    if (asked.ptr && (asked.len != 1 || !is_delimiter(asked.ptr[0]))) {
        return error_set(error, ERROR_INPUT,
                         "--delimiter takes one ASCII character or 'tab', not '%s'", asked.ptr);
    }
    if (asked.ptr) {
        *stated = asked.ptr[0];
    } else if (!is_delimiter(*stated)) {
        *stated = '\0';
    }
    return true;
}

// STEP_ITEM with the next record in `reader->record`, which is not consumed.
static Step split_next(CsvReader *reader, Error *error) {
    TextStream *text = &reader->text;
    for (;;) {
        text_consume(text, strspn(text_rest(text).ptr, "\r\n")); // empty lines, quickly
        Str rest = text_rest(text);
        reader->input->place.line = text->line;
        if (text->ended && (rest.len == 0 || (rest.len == 1 && rest.ptr[0] == DOS_END_OF_FILE))) {
            return STEP_END;
        }
        CsvStep step = csv_split(rest, text->ended, &reader->dialect, &reader->record, error);
        if (step != CSV_STARVED) {
            return step == CSV_RECORD ? STEP_ITEM : STEP_FAULT;
        }
        if (!text_extend(text, error)) {
            return STEP_FAULT;
        }
    }
}

static bool has_space_after_delimiters(Str line, char delimiter) {
    size_t spaced = 0;
    size_t tight = 0;
    for (size_t at = 0; at + 1 < line.len; at++) {
        if (line.ptr[at] == delimiter && line.ptr[at + 1] != '\r' && line.ptr[at + 1] != '\n') {
            spaced += line.ptr[at + 1] == ' ';
            tight += line.ptr[at + 1] != ' ';
        }
    }
    return spaced > 0 && tight == 0;
}

static bool read_header(CsvReader *reader, const Candidate *header, Error *error) {
    TextStream *text = &reader->text;
    if (!memchr(text_rest(text).ptr, '\n', text_rest(text).len)) {
        text->line_end = '\r';
    }
    text_consume(text, header->offset);
    CsvDialect *dialect = &reader->dialect;
    *dialect = (CsvDialect){.delimiter = header->delimiter, .skips_space = true};
    Step step = split_next(reader, error);
    if (step != STEP_ITEM || header->score.width == 0) {
        return step != STEP_FAULT;
    }
    const CsvRecord *record = &reader->record;
    Str line = str_slice(text_rest(text), 0, record->size);
    dialect->line_end = str_starts_with(record->line_end, "\r") ? '\r' : '\n';
    dialect->skips_space = has_space_after_delimiters(line, dialect->delimiter);
    dialect->is_ours = text->has_mark && text->line == 1 && dialect->delimiter == ',' &&
                       str_starts_with(line, "\"") && str_ends_with(line, "\"\n");
    reader->header_cells = record->cells.count;
    bool ok = sheet_use_header(reader->input, &record->cells, error);
    text_consume(text, record->size);
    return ok;
}

static bool csv_open(void *state, Input *input, Error *error) {
    CsvReader *reader = state;
    reader->input = input;
    Candidate best = {0};
    if (!text_open(&reader->text, input->bytes, input->options->encoding, &input->place, error) ||
        !text_look_ahead(&reader->text, HEADER_SAMPLE_SIZE, error) ||
        !find_stated(reader, &best.delimiter, error) ||
        (best.delimiter && !find_header(reader, &best, error))) {
        return false;
    }
    // --delimiter may be meant for another table, so it only wins where it finds a header.
    const char *delimiter = str_is(input->format, "tsv") ? "\t,;|" : ",;\t|";
    for (bool is_settled = best.score.fit > 0; !is_settled && *delimiter; delimiter++) {
        Candidate candidate = {.delimiter = *delimiter};
        if (!find_header(reader, &candidate, error)) {
            return false;
        }
        if (!best.delimiter || outranks(&candidate, &best)) {
            best = candidate;
        }
    }
    return read_header(reader, &best, error);
}

// A stray delimiter moves text under the wrong header, and only the count shows it. So the one
// difference allowed is a run of empty cells at the end, the same in every row.
static bool check_count(CsvReader *reader, Error *error) {
    const Cells *cells = &reader->record.cells;
    size_t named = reader->input->row->header_count;
    size_t wanted = reader->first_cells ? reader->first_cells : reader->header_cells;
    if (!reader->first_cells && cells->count >= named && cells_width(cells) <= named) {
        wanted = cells->count;
    }
    reader->first_cells = wanted;
    if (cells->count == wanted) {
        return true;
    }
    const char *other = wanted == reader->header_cells ? "header" : "first row";
    char delimiter[] = {'\'', reader->dialect.delimiter, '\'', '\0'};
    return error_set(error, ERROR_INPUT,
                     "%zu cell%s, but the %s has %zu; text that holds %s or a line break must be "
                     "in double quotes, and an empty cell still needs its delimiter",
                     cells->count, cells->count == 1 ? "" : "s", other, wanted,
                     reader->dialect.delimiter == '\t' ? "a tab" : delimiter);
}

static bool holds_data(const CsvReader *reader) {
    const Cells *cells = &reader->record.cells;
    Str line = text_rest(&reader->text);
    // In a table of one column, "" is how a row with no text differs from an empty line.
    if (reader->header_cells == 1 && str_starts_with(line, "\"\"")) {
        return true;
    }
    bool is_fence = reader->header_cells > 1 && cells->count == 1 &&
                    str_is(str_trim(cells->items[0].text), CODE_FENCE);
    return !is_fence && sheet_is_data(reader->input->row, cells);
}

static Step csv_next(void *state, Error *error) {
    CsvReader *reader = state;
    Row *row = reader->input->row;
    Step step = STEP_END;
    while ((step = split_next(reader, error)) == STEP_ITEM) {
        bool is_data = holds_data(reader);
        text_consume(&reader->text, reader->record.size);
        if (is_data) {
            bool ok =
                check_count(reader, error) && sheet_put_row(row, &reader->record.cells, error);
            return ok ? STEP_ITEM : STEP_FAULT;
        }
    }
    return step;
}

static void csv_close(void *state) {
    CsvReader *reader = state;
    text_close(&reader->text);
    csv_record_free(&reader->record);
}

const Reader reader_csv = {
    .formats = "csv,tsv",
    .is_sheet = true,
    .state_size = sizeof(CsvReader),
    .open = csv_open,
    .next = csv_next,
    .close = csv_close,
};
