#include "support.h"

#include "metric/think.h"

static void assert_split(const char *reply, const char *reasoning, const char *answer) {
    ThinkSplit split = think_split(str_from(reply));
    assert_int_equal(split.reasoning.ptr != NULL, reasoning != NULL);
    assert_str(split.reasoning, reasoning ? reasoning : "");
    assert_str(split.answer, answer);
}

TEST(a_reply_without_tags_is_all_answer) {
    assert_split(" a < b ", NULL, " a < b ");
    assert_split("", NULL, "");
}

TEST(reasoning_is_kept_apart) {
    assert_split("\n<think>\nA? No.\n</think>\n\nC", "A? No.", "C");
    assert_split("<THINKING>hm</Thinking>C", "hm", "C");
    assert_split("[THINK]hm[/THINK]C", "hm", "C");
    assert_split("◁think▷hm◁/think▷C", "hm", "C");
    assert_split("<think>\n\n</think>C", NULL, "C");
}

TEST(unfinished_reasoning_leaves_no_answer) {
    assert_split("<think>It is A unless", "It is A unless", "");
    assert_split("<think>a</thought>b", "a</thought>b", "");
    assert_split("<think>a</think> <think>b", "a</think> <think>b", "");
}

TEST(a_lone_closing_tag_ends_reasoning) {
    assert_split("maybe A</think>B", "maybe A", "B");
    assert_split("<think>a</think>b</think>C", "a</think>b", "C");
}

TEST(a_pair_inside_an_answer_is_text) {
    assert_split("Use <think>x</think> tags", NULL, "Use <think>x</think> tags");
    assert_split("<think>a</think>Use <think>x</think>", "a", "Use <think>x</think>");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reply_without_tags_is_all_answer),
        cmocka_unit_test(reasoning_is_kept_apart),
        cmocka_unit_test(unfinished_reasoning_leaves_no_answer),
        cmocka_unit_test(a_lone_closing_tag_ends_reasoning),
        cmocka_unit_test(a_pair_inside_an_answer_is_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
