#include "support.h"

#include <pthread.h>

#include "base/regex.h"

TEST(groups_and_offsets_are_reported) {
    static Regex regex = REGEX("(?<=答案)(x)?([A-D])\\b");
    RegexStatus status = {0};
    RegexMatch match = {0};
    Str text = STR("答案B\xff\0答案C了");
    assert_true(regex_find(&regex, text, 0, &match, &status));
    assert_int_equal(match.start, 6);
    assert_null(match.groups[1].ptr);
    assert_str(match.groups[2], "B");
    assert_true(regex_find(&regex, text, match.end, &match, &status));
    assert_str(match.groups[0], "C");
    assert_false(regex_find(&regex, text, match.end, &match, &status));
    assert_false(regex_test(&regex, (Str){0}, &status));
    Error error;
    assert_ok(regex_check(&status, &error), error);
}

TEST(a_bad_pattern_is_an_error) {
    static Regex regex = REGEX("(open");
    RegexStatus status = {0};
    Error error;
    assert_false(regex_test(&regex, STR("open"), &status));
    assert_fails(regex_check(&status, &error), error, ERROR_FAILED, "(open");
}

TEST(runaway_backtracking_is_an_error) {
    static Regex regex = REGEX("^(a|aa)+\\1$");
    RegexStatus status = {0};
    Error error;
    assert_false(regex_test(
        &regex, STR("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!"), &status));
    assert_fails(regex_check(&status, &error), error, ERROR_FAILED, "limit");
}

static void *search_once(void *found) {
    static Regex regex = REGEX("b+");
    RegexStatus status = {0};
    *(bool *)found = regex_test(&regex, STR("abc"), &status);
    return NULL;
}

TEST(threads_share_a_pattern_from_its_first_use) {
    pthread_t threads[8];
    bool found[COUNT_OF(threads)] = {0};
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, search_once, &found[i]), 0);
    }
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
        assert_true(found[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(groups_and_offsets_are_reported),
        cmocka_unit_test(a_bad_pattern_is_an_error),
        cmocka_unit_test(runaway_backtracking_is_an_error),
        cmocka_unit_test(threads_share_a_pattern_from_its_first_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
