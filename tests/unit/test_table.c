// Seeded round trips through files of many blocks, and the parts that have no file of their own.
#include "support.h"

#include <math.h>

#include "base/json_writer.h"
#include "base/random.h"
#include "data/csv_writer.h"
#include "data/table.h"
#include "data/xlsx_number.h"

enum { ROWS = 3000, LONG_ROW = 1500, SEED = 7 };

static const Column columns[] = {{"id", NULL, true}, {"text", NULL, true}};

static Str random_text(Random *random, int row, Buffer *text) {
    const Str pieces[] = {
        STR("a"),  STR(" "),  STR(","),  STR(";"),  STR("\""), STR("'"),  STR("\\"),
        STR("\n"), STR("\r"), STR("\t"), STR("\0"), STR("="),  STR("-"),  STR("@"),
        STR("+"),  STR("}"),  STR("["),  STR("é"),  STR("安"), STR("😀"), STR("\xEF\xBB\xBF"),
    };
    buffer_clear(text);
    uint64_t longest = row % 4 ? 6 : 800;
    for (uint64_t left = row == LONG_ROW ? 400000 : random_below(random, longest); left > 0;
         left--) {
        buffer_append(text, pieces[random_below(random, COUNT_OF(pieces))]);
    }
    return buffer_str(text);
}

static void assert_reads_back(Buffer *file) {
    Error error;
    Path path = scratch_file("table", buffer_str(file));
    Table *table = table_open(path.text, NULL, columns, COUNT_OF(columns), &error);
    assert_ok(table, error);
    Random random = {SEED};
    for (int row = 0; row < ROWS; row++) {
        Str text = {0};
        assert_ok(table_next(table, &error) && table_text(table, 1, &text, &error), error);
        assert_true(text.ptr && str_equal(text, random_text(&random, row, file)));
        assert_int_equal(table_row_number(table), row);
    }
    assert_false(table_next(table, &error));
    assert_true(table_finished(table));
    table_close(table);
    buffer_free(file);
}

TEST(written_csv_reads_back_the_same) {
    Buffer file = {0};
    Buffer text = {0};
    Random random = {SEED};
    CsvWriter csv = {.out = &file};
    csv_put_text(&csv, STR("id"));
    csv_put_text(&csv, STR("text"));
    csv_end_row(&csv);
    for (int row = 0; row < ROWS; row++) {
        csv_put_number(&csv, row);
        csv_put_text(&csv, random_text(&random, row, &text));
        csv_end_row(&csv);
    }
    buffer_free(&text);
    assert_reads_back(&file);
}

TEST(written_json_reads_back_the_same_in_every_shape) {
    static const char *const shapes[][3] = {
        {"", "\n", "\n"}, {"[", ",", "]"}, {"{\"k\":", ",\"k\":", "}"}, {"{\"rows\":[", ",", "]}"}};
    for (size_t shape = 0; shape < COUNT_OF(shapes); shape++) {
        Buffer file = {0};
        Buffer text = {0};
        Random random = {SEED};
        for (int row = 0; row < ROWS; row++) {
            buffer_append_text(&file, shapes[shape][row > 0]);
            JsonWriter json = {.out = &file, .indented_levels = (int)shape % 2};
            json_begin_object(&json, NULL);
            json_put_str(&json, "text", random_text(&random, row, &text));
            json_put_str(&json, "unwanted", buffer_str(&text));
            json_put_int(&json, "id", row);
            json_end_object(&json);
        }
        buffer_append_text(&file, shapes[shape][2]);
        buffer_free(&text);
        assert_reads_back(&file);
    }
}

TEST(formulas_are_guarded_and_numbers_are_not) {
    Buffer file = {0};
    CsvWriter csv = {.out = &file};
    csv_put_text(&csv, STR("=1+1"));
    csv_put_text(&csv, STR(" @a"));
    csv_put_text(&csv, STR("'-b"));
    csv_put_text(&csv, STR("'tis \"so\""));
    csv_put_number(&csv, -0.25);
    csv_put_number(&csv, NAN);
    csv_put_number(&csv, 3);
    csv_end_row(&csv);
    assert_str(buffer_str(&file),
               "\xEF\xBB\xBF\"'=1+1\",\"' @a\",\"''-b\",\"'tis \"\"so\"\"\",-0.25,,3\n");
    buffer_free(&file);
}

TEST(a_key_that_the_first_record_leaves_out_is_still_found) {
    Error error;
    Path path = scratch_file("late.jsonl", STR("{\"id\":1}\n{\"id\":2,\"text\":7}\n"));
    Table *table = table_open(path.text, NULL, columns, COUNT_OF(columns), &error);
    assert_ok(table && table_next(table, &error), error);
    assert_null(table_value(table, 1));
    assert_ok(table_next(table, &error), error);
    assert_int_equal(json_integer_value(table_value(table, 1)), 7);
    table_close(table);
}

TEST(a_formatted_number_reads_as_it_was_typed) {
    static const char *const cases[][3] = {
        {"General", "0.10000000000000001", "0.1"},
        {"General", "12345678901234567", "12345678901234567"},
        {"0%", "7.0000000000000007E-2", "7%"},
        {"000", "7", "007"},
        {"0.00", "1.5", "1.50"},
        {"#,##0", "1234.5", "1234.5"},
        {"\"$\"#,##0_);[Red](\"$\"#,##0)", "-5", "-$5"},
        {"#,##0.00\\ [$€-407]", "5", "5.00 €"},
        {"0 \"days\"", "3", "3"},
        {"[$-409]d/m/yyyy", "45352", "2024-03-01"},
        {"yyyy-mm-dd h:mm", "45352.5", "2024-03-01 12:00"},
        {"h:mm:ss", "0.39600694444", "09:30:15"},
    };
    Buffer out = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        buffer_clear(&out);
        number_format_apply(number_format_parse(str_from(cases[i][0])), str_from(cases[i][1]),
                            false, &out);
        assert_str(buffer_str(&out), cases[i][2]);
    }
    buffer_free(&out);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(written_csv_reads_back_the_same),
        cmocka_unit_test(written_json_reads_back_the_same_in_every_shape),
        cmocka_unit_test(formulas_are_guarded_and_numbers_are_not),
        cmocka_unit_test(a_key_that_the_first_record_leaves_out_is_still_found),
        cmocka_unit_test(a_formatted_number_reads_as_it_was_typed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
