// JSON, a record at a time. The records may be
//   - in a list: [{...}, {...}]
//   - one after another, as in JSON Lines
//   - keyed by their ids: {"7": {...}, "8": {...}}
//   - in a list beside other members: {"version": 2, "data": [{...}]}
#include "data/json_scan.h"
#include "data/limits.h"
#include "data/text.h"

// How much is read to tell the shape, and to find keys that the first record leaves out.
enum { SHAPE_SAMPLE_SIZE = 4 * MIB };

typedef enum { SHAPE_RECORDS, SHAPE_KEYED, SHAPE_WRAPPED } Shape;

// All that changes while a record is found, so that a search can start again with more text.
typedef struct {
    bool in_object; // of SHAPE_KEYED or SHAPE_WRAPPED
    bool in_list;
    bool is_first; // no item of the innermost of those has been read
    bool had_list; // SHAPE_WRAPPED has given its records
    size_t record; // the offset of the last record's start
} Position;

typedef struct {
    Input *input;
    TextStream text;
    Buffer scratch;
    Buffer key;
    Shape shape;
    bool any_list_fits; // if none does, the first is read, and its keys are named in the fault
    Position position;
    int64_t count;
} JsonReader;

static Scanner scanner_at_rest(JsonReader *reader, Error *error) {
    return (Scanner){.text = text_rest(&reader->text), .scratch = &reader->scratch, .error = error};
}

static bool read_member(Scanner *scanner, Row *row) {
    Str key;
    const Header *header =
        scan_key(scanner, &key) ? row_add_header(row, key, scanner->error) : NULL;
    if (!header || header->use_count == 0) {
        return header && scan_skip(scanner);
    }
    Cell cell;
    bool ok = scan_cell(scanner, &cell) && row_put(row, header, cell, scanner->error);
    json_decref(cell.value);
    return ok;
}

static bool read_record(Scanner *scanner, Row *row) {
    row_begin(row);
    if (!scan_take(scanner, '{')) {
        // Skipping it first finds the better message for what is not JSON, or is too deep.
        size_t start = scanner->at;
        if (!scan_skip(scanner)) {
            return false;
        }
        scanner->at = start;
        return error_set(scanner->error, ERROR_INPUT,
                         "a record must be a JSON object, as in {\"%s\": ...}",
                         row->column_count ? row->columns[0].name : "id");
    }
    Step step = scan_item(scanner, '}', true);
    while (step == STEP_ITEM) {
        step = read_member(scanner, row) ? scan_item(scanner, '}', false) : STEP_FAULT;
    }
    return step == STEP_END;
}

// Whether the value ahead is an object with the wanted keys, as far as the text goes.
static bool is_wanted_record(Scanner scanner, Row *row) {
    row_forget(row);
    if (scan_peek(&scanner) == '{') {
        read_record(&scanner, row);
    }
    return row_fit(row) > 0;
}

static bool is_list_of_objects(Scanner *scanner) {
    return scan_take(scanner, '[') && scan_peek(scanner) == '{';
}

static Shape shape_of_members(JsonReader *reader, Scanner scanner) {
    Shape shape = SHAPE_RECORDS;
    bool all_objects = true;
    Str key;
    for (bool is_first = true; scan_item(&scanner, '}', is_first) == STEP_ITEM; is_first = false) {
        if (!scan_key(&scanner, &key)) {
            break;
        }
        Scanner inside = scanner;
        if (is_list_of_objects(&inside)) {
            shape = SHAPE_WRAPPED;
            reader->any_list_fits |= is_wanted_record(inside, reader->input->row);
        }
        all_objects = all_objects && scan_peek(&scanner) == '{';
        if (!scan_skip(&scanner)) {
            break;
        }
    }
    return all_objects ? SHAPE_KEYED : shape;
}

// An object that another value follows is a record. One that is alone may hold the records.
static bool find_shape(JsonReader *reader, Error *error) {
    Error ignored;
    Scanner scanner = scanner_at_rest(reader, &ignored);
    while (scan_peek(&scanner) != '[') {
        if (scan_skip(&scanner) && scan_peek(&scanner) != SCAN_END) {
            return true;
        }
        if (!scan_is_starved(&scanner) || reader->text.ended ||
            scanner.text.len >= SHAPE_SAMPLE_SIZE) {
            break;
        }
        if (!text_extend(&reader->text, error)) {
            return false;
        }
        scanner = scanner_at_rest(reader, &ignored);
    }
    Str format = reader->input->format;
    scanner = scanner_at_rest(reader, &ignored);
    if (!str_is(format, "jsonl") && !str_is(format, "ndjson") &&
        !is_wanted_record(scanner, reader->input->row) && scan_take(&scanner, '{')) {
        reader->shape = shape_of_members(reader, scanner);
    }
    return true;
}

static bool json_open(void *state, Input *input, Error *error) {
    JsonReader *reader = state;
    reader->input = input;
    bool ok =
        text_open(&reader->text, input->bytes, input->options->encoding, &input->place, error) &&
        find_shape(reader, error);
    row_forget(input->row);
    return ok;
}

// Enters the value ahead if it is the list of records, and else skips it.
static bool enter_member(JsonReader *reader, Scanner *scanner, Position *position) {
    const char *asked = reader->input->options->sheet;
    Str key = buffer_str(&reader->key);
    Scanner inside = *scanner;
    bool is_list = is_list_of_objects(&inside);
    Scanner first = inside;
    if (is_list && !scan_skip(&first)) {
        scanner->at = first.at;
        return false;
    }
    bool is_chosen =
        is_list && (asked ? str_is(key, asked)
                          : !reader->any_list_fits || is_wanted_record(inside, reader->input->row));
    if (!is_chosen) {
        return scan_skip(scanner);
    }
    if (position->had_list) {
        return error_set(scanner->error, ERROR_INPUT,
                         "'%.*s' is a second list of records; choose one by its key with --sheet",
                         STR_SHOW(key));
    }
    position->in_list = position->is_first = position->had_list = scan_take(scanner, '[');
    return true;
}

// STEP_ITEM at a record; STEP_END after anything else that was passed.
static Step step_in_object(JsonReader *reader, Scanner *scanner, Position *position) {
    Step step = scan_item(scanner, '}', position->is_first);
    position->is_first = false;
    position->in_object = step != STEP_END;
    Str key;
    if (step != STEP_ITEM || !scan_key(scanner, &key)) {
        return step == STEP_END ? STEP_END : STEP_FAULT;
    }
    buffer_clear(&reader->key);
    buffer_append(&reader->key, key);
    if (!buffer_check(&reader->key, scanner->error)) {
        return STEP_FAULT;
    }
    if (reader->shape == SHAPE_KEYED) {
        return STEP_ITEM;
    }
    return enter_member(reader, scanner, position) ? STEP_END : STEP_FAULT;
}

// Moves to the start of the next record. STEP_END where the text stops between whole values.
static Step find_record(JsonReader *reader, Scanner *scanner, Position *position) {
    Step step = STEP_END;
    while (step == STEP_END) {
        if (position->in_list) {
            step = scan_item(scanner, ']', position->is_first);
            position->is_first = false;
            position->in_list = step != STEP_END;
        } else if (position->in_object) {
            step = step_in_object(reader, scanner, position);
        } else if (scan_peek(scanner) == SCAN_END) {
            return STEP_END;
        } else if (reader->shape != SHAPE_RECORDS) {
            position->in_object = position->is_first = true;
            step = scan_take(scanner, '{') || scan_expected(scanner, "the end") ? STEP_END
                                                                                : STEP_FAULT;
        } else if (scan_take(scanner, '[')) {
            position->in_list = position->is_first = true;
        } else if (!scan_take(scanner, ',') && !scan_take(scanner, DOS_END_OF_FILE)) {
            step = STEP_ITEM;
        }
    }
    return step;
}

// The record's own id, if it has one, outranks its key.
static bool put_key_as_id(JsonReader *reader, Error *error) {
    Row *row = reader->input->row;
    const Header *header = row_add_header(row, STR("id"), error);
    if (!header) {
        return false;
    }
    Slot *slot = header->use_count > 0 ? &row->slots[header->uses[0].column] : NULL;
    if (!slot || slot->cell.kind != CELL_NONE) {
        return true;
    }
    slot->rank = 0;
    return row_put(row, header, (Cell){CELL_TEXT, buffer_str(&reader->key), NULL}, error);
}

static Step scan_next(JsonReader *reader, Scanner *scanner, Position *position) {
    position->record = SIZE_MAX;
    Step step = find_record(reader, scanner, position);
    if (step != STEP_ITEM) {
        return step;
    }
    scan_peek(scanner);
    position->record = scanner->at;
    bool ok = read_record(scanner, reader->input->row) &&
              (reader->shape != SHAPE_KEYED || put_key_as_id(reader, scanner->error));
    return ok ? STEP_ITEM : STEP_FAULT;
}

// Writers leave out keys that have no value, so the records after the first count too.
static bool check_keys(JsonReader *reader, Scanner scanner, Position position, Error *error) {
    Error ignored;
    scanner.error = &ignored;
    for (int i = 0; i < LIMIT_TITLE_ROWS && scan_next(reader, &scanner, &position) == STEP_ITEM;) {
        i++;
    }
    scanner = scanner_at_rest(reader, error);
    position = reader->position;
    return scan_next(reader, &scanner, &position) == STEP_ITEM &&
           row_check_headers(reader->input->row, reader->input->place.file, error);
}

static void point_at(JsonReader *reader, const Position *position, size_t offset) {
    Place *place = &reader->input->place;
    place->line = text_line_at(&reader->text, offset);
    // A list is often all on one line.
    bool is_listed = position->in_list || position->in_object;
    place->record = is_listed && position->record != SIZE_MAX ? reader->count + 1 : 0;
}

// In JSON Lines, a line that was cut short shows only on the next one.
static size_t fault_offset(const Scanner *scanner, const Position *position) {
    bool is_listed = position->in_list || position->in_object;
    if (position->record == SIZE_MAX || (is_listed && !scan_is_starved(scanner))) {
        return scanner->at;
    }
    Str opening = str_slice(scanner->text, position->record + 1, position->record + 2);
    bool is_spread = str_is(opening, "\n") || str_is(opening, "\r");
    return is_spread && !scan_is_starved(scanner) ? scanner->at : position->record;
}

static Step json_next(void *state, Error *error) {
    JsonReader *reader = state;
    for (;;) {
        Scanner scanner = scanner_at_rest(reader, error);
        Position position = reader->position;
        Step step = scan_next(reader, &scanner, &position);
        point_at(reader, &position,
                 step == STEP_ITEM ? position.record : fault_offset(&scanner, &position));
        if (step == STEP_ITEM) {
            if (reader->count++ == 0 && !check_keys(reader, scanner, position, error)) {
                return STEP_FAULT;
            }
            reader->position = position;
            text_consume(&reader->text, scanner.at);
            return STEP_ITEM;
        }
        const char *asked = reader->input->options->sheet;
        if (step == STEP_END && reader->text.ended && reader->shape == SHAPE_WRAPPED && asked &&
            !reader->position.had_list) {
            error_set(error, ERROR_INPUT,
                      "no list of records has the key '%s', which --sheet names", asked);
            return STEP_FAULT;
        }
        if (!scan_is_starved(&scanner) || reader->text.ended) {
            return step;
        }
        if (!text_extend(&reader->text, error)) {
            return STEP_FAULT;
        }
    }
}

static void json_close(void *state) {
    JsonReader *reader = state;
    text_close(&reader->text);
    buffer_free(&reader->scratch);
    buffer_free(&reader->key);
}

const Reader reader_json = {
    .formats = "json,jsonl,ndjson",
    .state_size = sizeof(JsonReader),
    .open = json_open,
    .next = json_next,
    .close = json_close,
};
