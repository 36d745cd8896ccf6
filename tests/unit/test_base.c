#include "support.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/output.h"
#include "base/process.h"
#include "base/template.h"
#include "base/utf8.h"

TEST(a_buffer_stops_at_its_limit_and_keeps_what_it_had) {
    Buffer buffer = {.limit = 4};
    buffer_append_text(&buffer, "abc");
    buffer_append_text(&buffer, "de");
    buffer_append_char(&buffer, 'f');
    Error error;
    assert_fails(buffer_check(&buffer, &error), error, ERROR_INPUT, "limit of 4 bytes");
    assert_str(buffer_str(&buffer), "abc");
    buffer_free(&buffer);
}

TEST(trimming_knows_unicode_spaces) {
    assert_str(str_trim(STR("\xE3\x80\x80 是 \xC2\xA0\n")), "是");
    assert_str(str_trim(STR(" \t")), "");
}

TEST(printable_text_holds_no_control_character) {
    Buffer out = {0};
    utf8_append_printable(&out, STR("a\x1b[2J\xC2\x9B\r\n\0"), false);
    assert_str(buffer_str(&out), "a\\x1b[2J\\x9b\\x0d\\n\\x00");
    buffer_free(&out);
}

TEST(a_template_leaves_json_and_its_values_alone) {
    const TemplateValue values[] = {{"text", STR("{text}")}};
    Buffer out = {0};
    Error error;
    assert_ok(template_fill(STR("{\"a\": {text}} {{text}} \\boxed{A}"), values, 1, &out, &error),
              error);
    assert_str(buffer_str(&out), "{\"a\": {text}} {text} \\boxed{A}");
    buffer_free(&out);
}

TEST(text_saved_as_utf16_reads_like_a_clean_file) {
    Path path = scratch_file("utf16.txt", STR("\xFF\xFE"
                                              "a\0\r\0\n\0\x2F\x66"));
    Buffer text = {0};
    Error error;
    assert_ok(file_read_text(path.text, &text, &error), error);
    assert_str(buffer_str(&text), "a\n是");
    buffer_free(&text);
}

TEST(a_failed_output_leaves_the_old_file) {
    Path path = scratch_file("kept.txt", STR("old"));
    Output output;
    Error error;
    assert_ok(output_open(&output, path.text, &error), error);
    buffer_append_text(&output.pending, "new");
    assert_false(output_close(&output, false, &error));
    assert_false(file_exists(output.draft.text));
    Buffer text = {0};
    assert_ok(file_read(path.text, &text, &error), error);
    assert_str(buffer_str(&text), "old");
    buffer_free(&text);
}

// Stored runs keep their order only while this holds.
TEST(the_quick_hash_never_changes) {
    assert_true(hash_quick(1, STR("assay")) == 0xED9164493ED61037U);
}

TEST(a_child_gets_no_key) {
    assert_int_equal(setenv("SOME_API_KEY", "secret", 1), 0);
    const char *argv[] = {"/bin/sh", "-c", "echo \"$SOME_API_KEY$ADDED\"; exit 3", NULL};
    const char *environment[] = {"ADDED=yes", NULL};
    Buffer printed = {0};
    int status = 0;
    Error error;
    assert_ok(process_run(&(ProcessOptions){.argv = argv, .environment = environment}, 0, &printed,
                          &status, &error),
              error);
    assert_str(buffer_str(&printed), "yes\n");
    assert_int_equal(status, 3);
    buffer_free(&printed);
}

TEST(a_missing_program_is_named) {
    const char *argv[] = {"/no/such/program", NULL};
    Process process;
    Error error;
    assert_fails(process_start(&process, &(ProcessOptions){.argv = argv}, &error), error,
                 ERROR_FAILED, "/no/such/program: No such file");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_buffer_stops_at_its_limit_and_keeps_what_it_had),
        cmocka_unit_test(trimming_knows_unicode_spaces),
        cmocka_unit_test(printable_text_holds_no_control_character),
        cmocka_unit_test(a_template_leaves_json_and_its_values_alone),
        cmocka_unit_test(text_saved_as_utf16_reads_like_a_clean_file),
        cmocka_unit_test(a_failed_output_leaves_the_old_file),
        cmocka_unit_test(the_quick_hash_never_changes),
        cmocka_unit_test(a_child_gets_no_key),
        cmocka_unit_test(a_missing_program_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
