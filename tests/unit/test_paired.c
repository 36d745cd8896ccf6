#include "support.h"

#include <math.h>

#include "base/random.h"
#include "stats/paired.h"
#include "stats/sequence.h"

static Paired table(int both, int first_only, int second_only, int neither) {
    const int counts[] = {neither, first_only, second_only, both};
    Paired paired = {0};
    for (unsigned cell = 0; cell < 4; cell++) {
        for (int i = 0; i < counts[cell]; i++) {
            paired_add(&paired, paired.differences.count, cell & 1U, cell >> 1U);
        }
    }
    return paired;
}

// The expected values are scipy's and statsmodels'.
TEST(mcnemar_and_the_paired_error) {
    assert_double_equal(mcnemar_exact(15, 5), 0.041389, 1e-6);
    assert_double_equal(mcnemar_exact(0, 1), 1, 1e-12);
    Paired paired = table(69, 80, 5, 96);
    assert_double_equal(tally_mean(&paired.differences), -0.3, 1e-12);
    assert_double_equal(tally_standard_error(&paired.differences), 0.031686, 1e-6);
    assert_double_equal(paired_p(&paired) / 1.805773e-18, 1, 1e-6);
}

TEST(holm_passes_over_missing_tests) {
    double p[] = {0.01, NAN, 0.04, 0.03};
    assert_true(holm_adjust(p, COUNT_OF(p)));
    assert_true(isnan(p[1]));
    assert_double_equal(p[0], 0.03, 1e-12);
    assert_double_equal(p[2], 0.06, 1e-12);
    assert_double_equal(p[3], 0.06, 1e-12);
}

TEST(the_smallest_effect_that_the_pairs_could_show) {
    Paired paired = table(100, 12, 13, 125); // a variance of 0.1004
    assert_double_equal(paired_detectable(&paired, true), 0.056032 * sqrt(1.003855), 1e-5);
}

TEST(identical_runs_do_not_prove_that_there_is_no_difference) {
    Paired paired = table(50, 0, 0, 50);
    assert_true(paired_interval(&paired, true).high > 0.025);
    assert_true(paired_detectable(&paired, true) > 0.03);
    assert_double_equal(paired_p(&paired), 1, 0);
}

typedef struct {
    int stopped_at;
    Interval interval;
} Stop;

// Draws clusters of one size, all ones or all zeros, until the bound is on one side.
static Stop draw_until_decided(Random *random, int population, int ones, int size, double bound) {
    static Sequence sequence;
    sequence_start(&sequence, population);
    Stop stop = {0, {0, 1}};
    while (stop.stopped_at < population && stop.interval.low <= bound &&
           stop.interval.high > bound) {
        int value = (int)random_below(random, (uint64_t)(population - stop.stopped_at)) < ones;
        ones -= value * size;
        sequence_add(&sequence, size, value * size, value * size);
        stop = (Stop){stop.stopped_at + size, sequence_interval(&sequence)};
    }
    return stop;
}

TEST(looking_after_every_sample_errs_at_most_one_time_in_twenty) {
    Random random = {11};
    for (int size = 1; size <= 5; size += 4) {
        int wrong = 0;
        for (int round = 0; round < 400; round++) {
            // Just above the bound, where a pass is wrong and hardest to avoid.
            wrong += draw_until_decided(&random, 1000, 105, size, 0.1).interval.high <= 0.1;
        }
        print_message("clusters of %d: %d wrong passes in 400\n", size, wrong);
        assert_true(wrong <= 20);
    }
}

TEST(a_clear_case_is_settled_with_a_tenth_of_the_samples) {
    Random random = {12};
    int total = 0;
    int longest = 0;
    for (int round = 0; round < 400; round++) {
        Stop stop = draw_until_decided(&random, 3000, 60, 1, 0.1);
        assert_true(stop.interval.high <= 0.1);
        total += stop.stopped_at;
        longest = stop.stopped_at > longest ? stop.stopped_at : longest;
    }
    print_message("mean %d samples, at most %d\n", total / 400, longest);
    assert_true(total / 400 <= 150);
}

TEST(unresolved_values_widen_both_ends) {
    static Sequence sequence;
    sequence_start(&sequence, INFINITY);
    for (int i = 0; i < 2000; i++) {
        sequence_add(&sequence, 1, i % 4 == 0, i % 4 != 1);
    }
    Interval interval = sequence_interval(&sequence);
    assert_true(interval.low > 0.2 && interval.low < 0.25);
    assert_true(interval.high > 0.75 && interval.high < 0.8);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mcnemar_and_the_paired_error),
        cmocka_unit_test(holm_passes_over_missing_tests),
        cmocka_unit_test(the_smallest_effect_that_the_pairs_could_show),
        cmocka_unit_test(identical_runs_do_not_prove_that_there_is_no_difference),
        cmocka_unit_test(looking_after_every_sample_errs_at_most_one_time_in_twenty),
        cmocka_unit_test(a_clear_case_is_settled_with_a_tenth_of_the_samples),
        cmocka_unit_test(unresolved_values_widen_both_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
