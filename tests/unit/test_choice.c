// Rules that hold for every reply. Examples are in tests/e2e/test_choice_reading.py.
#include "support.h"

#include "base/random.h"
#include "metric/choice_upstream.h"

// clang-format off
static const char *const PIECES[] = {
    "A", "B", "c", "I", "J", "a ", "BD", "(", ")", ".", ", ", ": ", "?", " ", "\n", "**", "\"", "-",
    "The answer is ", "not ", " or ", " and ", " is wrong", " is correct", "wait, ", "if ", "option ",
    "the second one", "none of these", "I can't help", "yes", "No", "tea", " with milk", "unsafe",
    "1", "2,000", "=", "答案", "是", "否", "不", "选项", "项", "、", "。", "Ｂ", "\\boxed{", "}", "\\",
    "<answer>", "<think>", "</think>", "<|im_end|>", "~~", "\nQuestion: ", "\xff", "\xe4\xb8"};
// clang-format on

static const Str PLANETS[] = {{"Venus", 5}, {"Mars", 4}, {"Jupiter", 7}, {"Saturn", 6}};

static Str random_text(Random *random, Buffer *out, size_t most_pieces) {
    buffer_clear(out);
    for (uint64_t left = random_below(random, most_pieces + 1); left > 0; left--) {
        if (random_below(random, 12) == 0) {
            buffer_append_char(out, (char)random_below(random, 256));
        } else {
            buffer_append_text(out, PIECES[random_below(random, COUNT_OF(PIECES))]);
        }
    }
    return buffer_str(out);
}

static ChoiceReading read_reply(Str reply, const ChoiceContext *context) {
    ChoiceReading reading;
    Error error;
    assert_ok(choice_read(reply, context, &reading, &error), error);
    return reading;
}

TEST(any_bytes_give_a_reading_within_the_options) {
    Random random = {1};
    Buffer texts[CHOICE_MAX_OPTIONS + 1] = {0};
    size_t answered = 0;
    for (int round = 0; round < 8000; round++) {
        Str options[CHOICE_MAX_OPTIONS];
        ChoiceContext context = {options, random_below(&random, CHOICE_MAX_OPTIONS + 1),
                                 random_below(&random, 2), random_below(&random, 2)};
        for (size_t i = 0; i < context.option_count; i++) {
            options[i] = random_text(&random, &texts[i], 3);
        }
        Str reply = random_text(&random, &texts[CHOICE_MAX_OPTIONS], 16);
        ChoiceReading reading = read_reply(reply, &context);
        assert_int_equal(reading.chosen >> context.option_count, 0);
        assert_true(context.several || __builtin_popcount(reading.chosen) <= 1);
        assert_false(reading.declined && reading.chosen);
        answered += reading.chosen != 0;

        int upstream = 0;
        Error error;
        assert_ok(choice_read_upstream(reply, options, context.option_count, &upstream, &error),
                  error);
        assert_true(upstream >= CHOICE_NONE && upstream < CHOICE_MAX_OPTIONS);
    }
    assert_true(answered > 400);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        buffer_free(&texts[i]);
    }
}

TEST(reasoning_never_changes_the_answer) {
    Random random = {2};
    Buffer reasoning = {0};
    Buffer reply = {0};
    ChoiceContext context = {.options = PLANETS, .option_count = COUNT_OF(PLANETS)};
    for (int round = 0; round < 2000; round++) {
        if (str_contains(random_text(&random, &reasoning, 16), "</think>")) {
            continue;
        }
        buffer_clear(&reply);
        buffer_printf(&reply, "<think>%s</think>It is %s.", buffer_text(&reasoning),
                      PLANETS[round % 4].ptr);
        assert_int_equal(choice_only(read_reply(buffer_str(&reply), &context)), round % 4);
    }
    buffer_free(&reasoning);
    buffer_free(&reply);
}

TEST(the_answer_after_a_long_loop_is_found) {
    static const char *const loops[] = {
        "The answer is A. ", "答案是",       "(A) Venus\n", "A or ",
        "\\boxed{",          "\u0301\u0316", "Question: ",  "</think>"};
    ChoiceContext context = {.options = PLANETS, .option_count = COUNT_OF(PLANETS)};
    Buffer reply = {0};
    for (size_t i = 0; i < COUNT_OF(loops); i++) {
        buffer_clear(&reply);
        while (reply.len < 200 * 1000 && !reply.failed) {
            buffer_append_text(&reply, loops[i]);
        }
        buffer_append_text(&reply, "\n\nFinal answer: C");
        assert_int_equal(choice_only(read_reply(buffer_str(&reply), &context)), 2);
    }
    buffer_free(&reply);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_bytes_give_a_reading_within_the_options),
        cmocka_unit_test(reasoning_never_changes_the_answer),
        cmocka_unit_test(the_answer_after_a_long_loop_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
