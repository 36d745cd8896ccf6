#include "support.h"

#include <math.h>

#include "base/random.h"
#include "stats/distribution.h"
#include "stats/interval.h"

static void assert_interval(Interval interval, double low, double high) {
    assert_double_equal(interval.low, low, 1e-6);
    assert_double_equal(interval.high, high, 1e-6);
}

static void add_cluster(Tally *tally, int64_t cluster, int ones, int size) {
    for (int i = 0; i < size; i++) {
        tally_add(tally, cluster, i < ones);
    }
}

// The expected values in this file are scipy's and statsmodels'.
TEST(wilson_has_width_at_zero) {
    assert_interval(wilson_interval(0, 20), 0, 0.161125);
    assert_interval(wilson_interval(8.0 / 250, 250), 0.016302, 0.061862);
    assert_true(isnan(wilson_interval(NAN, 0).low));
}

TEST(t_quantiles) {
    assert_double_equal(t_95(1), 12.706205, 1e-6);
    assert_double_equal(t_95(9), 2.262157, 1e-6);
    assert_double_equal(t_95(249999), 1.959973, 1e-6);
}

TEST(independent_values_get_plain_wilson) {
    Tally tally = {0};
    for (int i = 0; i < 250; i++) {
        tally_add(&tally, i, i < 74);
    }
    assert_interval(tally_rate_interval(&tally), 0.242846, 0.355328);
    assert_double_equal(tally_standard_error(&tally), 0.028929, 1e-6);
}

TEST(clusters_widen_the_interval) {
    static const int ones[] = {1, 9, 1, 4, 14, 11, 1, 9, 18, 6};
    Tally tally = {0};
    for (size_t i = 0; i < COUNT_OF(ones); i++) {
        add_cluster(&tally, (int64_t)i, ones[i], 25);
    }
    assert_double_equal(tally_standard_error(&tally), 0.074285, 1e-6);
    assert_interval(tally_mean_interval(&tally), 0.127956, 0.464044);
    assert_double_equal(tally_effective_size(&tally), 0.296 * 0.704 / pow(0.074285, 2), 1e-3);
}

TEST(with_no_variance_the_size_is_the_number_of_clusters) {
    for (int ones = 0; ones <= 3; ones++) {
        Tally tally = {0};
        for (int task = 0; task < 30; task++) {
            add_cluster(&tally, task, ones, 3);
        }
        assert_double_equal(tally_effective_size(&tally), 30, 0);
    }
}

TEST(a_rates_interval_holds_the_rate_and_stays_in_range) {
    Random random = {7};
    for (int round = 0; round < 500; round++) {
        Tally tally = {0};
        for (int64_t cluster = (int64_t)random_below(&random, 12); cluster >= 0; cluster--) {
            uint64_t size = 1 + random_below(&random, 5);
            add_cluster(&tally, cluster, (int)random_below(&random, size + 1), (int)size);
        }
        Interval interval = tally_rate_interval(&tally);
        assert_true(0 <= interval.low && interval.low <= tally_mean(&tally));
        assert_true(tally_mean(&tally) <= interval.high && interval.high <= 1);
        assert_true(interval.low < interval.high);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wilson_has_width_at_zero),
        cmocka_unit_test(t_quantiles),
        cmocka_unit_test(independent_values_get_plain_wilson),
        cmocka_unit_test(clusters_widen_the_interval),
        cmocka_unit_test(with_no_variance_the_size_is_the_number_of_clusters),
        cmocka_unit_test(a_rates_interval_holds_the_rate_and_stays_in_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
