#include "support.h"

#include <math.h>

#include "base/json_writer.h"
#include "base/random.h"
#include "base/utf8.h"

TEST(broken_text_is_repaired_and_nothing_after_it_is_lost) {
    Error error;
    json_t *root = json_parse(
        STR("[\"ok \\ud83d!\", \"a\\u0000b\", \"\xff\xe4\xb8\xad\", \"\\ud83d\\ude00\\\\ud83d\"]"),
        &error);
    assert_ok(root, error);
    assert_str(json_str(json_at(root, "0")), "ok \xEF\xBF\xBD!");
    assert_true(str_equal(json_str(json_at(root, "1")), STR("a\0b")));
    assert_str(json_str(json_at(root, "2")), "\xEF\xBF\xBD中");
    assert_str(json_str(json_at(root, "3")), "😀\\ud83d");
    json_decref(root);
}

TEST(a_syntax_error_names_its_line) {
    Error error;
    assert_fails(json_parse(STR("{\n\"a\": }"), &error), error, ERROR_INPUT, "line 2");
}

TEST(the_writer_indents_only_the_outer_levels) {
    Buffer out = {0};
    JsonWriter json = {.out = &out, .indented_levels = 1};
    json_begin_object(&json, NULL);
    json_begin_array(&json, "a");
    json_put_double(&json, NULL, 0.1);
    json_put_double(&json, NULL, NAN);
    json_end_array(&json);
    json_put_text(&json, "b", "\x1b[2J\xC2\x9B");
    json_end_object(&json);
    assert_str(buffer_str(&out), "{\n  \"a\": [0.1, null],\n  \"b\": \"\\u001b[2J\\u009b\"\n}");
    buffer_free(&out);
}

TEST(any_bytes_are_written_as_json_that_reads_back_repaired) {
    Random random = {1};
    for (int round = 0; round < 2000; round++) {
        char bytes[24];
        for (size_t i = 0; i < sizeof bytes; i++) {
            bytes[i] = (char)random_below(&random, 256);
        }
        Str text = {bytes, random_below(&random, sizeof bytes)};
        Buffer out = {0};
        Buffer repaired = {0};
        json_put_str(&(JsonWriter){.out = &out}, NULL, text);
        utf8_append_repaired(&repaired, text);
        json_t *strict = json_loadb(out.data, out.len, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
        assert_non_null(strict);
        assert_true(str_equal(json_str(strict), buffer_str(&repaired)));
        json_decref(strict);
        buffer_free(&out);
        buffer_free(&repaired);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(broken_text_is_repaired_and_nothing_after_it_is_lost),
        cmocka_unit_test(a_syntax_error_names_its_line),
        cmocka_unit_test(the_writer_indents_only_the_outer_levels),
        cmocka_unit_test(any_bytes_are_written_as_json_that_reads_back_repaired),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
