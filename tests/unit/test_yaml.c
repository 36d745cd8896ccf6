#include "support.h"

#include "base/yaml.h"

static void assert_refused(Str text, const char *fragment) {
    Yaml yaml;
    Error error;
    assert_fails(yaml_open_text(&yaml, "t.yaml", text, &error), error, ERROR_INPUT, fragment);
    yaml_close(&yaml);
}

TEST(scalars_stay_text_and_keep_their_lines) {
    Path path = scratch_file("a.yaml", STR("\xEF\xBB\xBF# note\r\na: no\r\nb:\r\n  - 007\r\n  - "
                                           "{c: 'null', d: ~}\r\ne: |\r\n  x\r\n  y\r\n"));
    Yaml yaml;
    Error error;
    assert_ok(yaml_open(&yaml, path.text, &error), error);
    assert_str(json_get_str(yaml.root, "a"), "no");
    assert_str(json_str(json_at(yaml.root, "b.0")), "007");
    assert_str(json_str(json_at(yaml.root, "b.1.c")), "null");
    assert_true(json_is_null(json_at(yaml.root, "b.1.d")));
    assert_str(json_get_str(yaml.root, "e"), "x\ny\n");
    assert_int_equal(yaml_line(&yaml, yaml.root, "b"), 3);
    assert_int_equal(yaml_line(&yaml, json_at(yaml.root, "b.0"), NULL), 4);
    assert_int_equal(yaml_line(&yaml, json_at(yaml.root, "b.1"), "missing"), 5);
    yaml_close(&yaml);
}

TEST(an_alias_stands_for_its_anchor) {
    Yaml yaml;
    Error error;
    assert_ok(yaml_open_text(&yaml, "t.yaml", STR("a: &x [1]\nb: *x"), &error), error);
    assert_str(json_str(json_at(yaml.root, "b.0")), "1");
    yaml_close(&yaml);
}

TEST(faults_name_their_line) {
    assert_refused(STR("# nothing"), "t.yaml is empty");
    assert_refused(STR("- a"), "line 1: the file must");
    assert_refused(STR("a: 1\na: 2"), "line 2: 'a' is given twice");
    assert_refused(STR("a: 1\nb: c: d"), "line 2: this is not YAML");
    assert_refused(STR("a: 1\nb: \x01"), "line 2: this is not YAML");
    assert_refused(STR("a: 1\nb: caf\xE9"), "line 2: the text is not UTF-8");
    assert_refused(STR("a: 1\n---\nb: 2"), "line 2: a second document");
    assert_refused(STR("a: !include b"), "line 1: tags");
    assert_refused(STR("a: &x [*x]"), "names no anchor");
    assert_refused(STR("a:\u00A0b"), "line 1 has a no-break space");
    assert_refused(STR("[a]: b"), "a key must be text");
}

static void assert_chain_refused(const char *step, const char *fragment) {
    Buffer text = {0};
    buffer_append_text(&text, "k0: &k0 x\n");
    for (int i = 1; i < 40; i++) {
        buffer_printf(&text, "k%d: &k%d [", i, i);
        for (const char *copy = step; *copy; copy++) {
            buffer_printf(&text, "*k%d, ", i - 1);
        }
        buffer_append_text(&text, "]\n");
    }
    assert_refused(buffer_str(&text), fragment);
    buffer_free(&text);
}

TEST(limits_hold_with_aliases_written_out) {
    assert_chain_refused("xxxx", "past the limit");
    assert_chain_refused("x", "nested deeper");
    assert_refused(STR("a: [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[["), "nested deeper");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalars_stay_text_and_keep_their_lines),
        cmocka_unit_test(an_alias_stands_for_its_anchor),
        cmocka_unit_test(faults_name_their_line),
        cmocka_unit_test(limits_hold_with_aliases_written_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
