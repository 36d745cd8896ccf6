// Delimited tables, with their answers and option lists, and the writer's round trip.
#include "base/utf8.h"
#include "data/csv_split.h"
#include "data/csv_writer.h"
#include "tables.h"

// Where the window happens to end never changes a record.
static void compare_with_part(Str text, char delimiter) {
    CsvDialect dialect = {.delimiter = delimiter, .line_end = '\r', .skips_space = text.len % 2};
    CsvRecord whole = {0};
    CsvRecord part = {0};
    Error error;
    CsvStep step = csv_split(utf8_prefix(text, text.len / 2), false, &dialect, &part, &error);
    if (step != CSV_STARVED) {
        fuzz_require(csv_split(text, true, &dialect, &whole, &error) == step);
        fuzz_require(whole.size == part.size && whole.cells.count == part.cells.count);
    }
    csv_record_free(&whole);
    csv_record_free(&part);
}

static void write_and_read(Str text) {
    static const Column columns[] = {{"id", NULL, true}, {"response", NULL, true}};
    Buffer file = {0};
    CsvWriter csv = {.out = &file};
    csv_put_text(&csv, STR("id"));
    csv_put_text(&csv, STR("response"));
    csv_end_row(&csv);
    csv_put_number(&csv, 1);
    csv_put_text(&csv, text);
    csv_end_row(&csv);
    Error error;
    Str read = {0};
    Table *table = table_open(fuzz_file(buffer_str(&file)), NULL, columns, 2, &error);
    fuzz_require(table && table_next(table, &error) && table_text(table, 1, &read, &error));
    fuzz_require(str_equal(read, text));
    table_close(table);
    buffer_free(&file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Str content = {(const char *)data, size};
    fuzz_questions(content, "csv");
    Str text = str_slice(content, 0, utf8_valid_length(content));
    compare_with_part(text, ',');
    compare_with_part(text, '\t');
    write_and_read(text);
    return 0;
}
