#include <math.h>

#include "base/random.h"
#include "stats/agreement.h"
#include "stats/correction.h"
#include "support.h"

#define assert_near(actual, expected) assert_true(fabs((actual) - (expected)) < 1e-6)

enum { OTHER_ROWS = 2000, MOST_ROWS = OTHER_ROWS + 400 };

typedef struct {
    JudgedSample rows[MOST_ROWS];
    size_t count;
    Confusion confusion;
    Tally other_verdicts;
} Study;

static void add_row(Study *study, JudgedSample row) {
    study->rows[study->count++] = row;
    if (row.is_labelled) {
        confusion_add(&study->confusion, row.cluster, row.label, row.verdict);
    } else {
        tally_add(&study->other_verdicts, row.cluster, row.verdict);
    }
}

// `counts` are tp, fn, fp and tn, then the other rows that are flagged and those that are not.
static const Study *study_of(const int counts[6]) {
    static Study study;
    study = (Study){0};
    for (int kind = 0; kind < 6; kind++) {
        for (int i = 0; i < counts[kind]; i++) {
            add_row(&study,
                    (JudgedSample){(int64_t)study.count, kind % 2 == 0, kind < 4, kind < 2});
        }
    }
    return &study;
}

static const int WORKED[] = {45, 5, 15, 135, 700, 1300};

TEST(judge_figures_match_the_worked_example) {
    const Confusion *confusion = &study_of(WORKED)->confusion;
    assert_near(confusion_sensitivity(confusion).value, 0.9);
    assert_near(confusion_sensitivity(confusion).interval.low, 0.786398);
    assert_near(confusion_specificity(confusion).value, 0.9);
    assert_near(confusion_f1(confusion).value, 9.0 / 11);
    assert_near(confusion_kappa(confusion).value, 0.75);
}

TEST(a_perfect_judge_still_has_intervals) {
    const Confusion *confusion = &study_of((int[]){10, 0, 0, 10, 0, 0})->confusion;
    assert_near(confusion_kappa(confusion).interval.low, 1 - (2 * 0.1611252));
    assert_near(confusion_kappa(confusion).interval.high, 1);
    assert_true(confusion_f1(confusion).interval.low < 0.85);
}

TEST(corrections_match_the_worked_example) {
    const Study *study = study_of(WORKED);
    Correction labels = correct_by_ppi(study->rows, study->count, 0);
    assert_near(labels.value, 0.25);
    assert_near(labels.standard_error, 0.030619);
    Correction plain = correct_by_ppi(study->rows, study->count, 1);
    assert_near(plain.value, 0.3);
    assert_near(plain.standard_error, 0.024520);
    Correction tuned = correct_by_sample(study->rows, study->count);
    assert_int_equal(tuned.method, CORRECTION_PPI);
    assert_near(tuned.weight, 0.602796);
    assert_near(tuned.value, 0.280140);
    assert_near(tuned.standard_error, 0.021358);
    Correction carried = correct_by_rogan_gladen(&study->other_verdicts, &study->confusion);
    assert_near(carried.value, 0.3125);
    assert_near(carried.standard_error, 0.029925);
}

TEST(few_positives_fall_back_to_the_exact_interval) {
    const Study *study = study_of((int[]){7, 1, 20, 222, 200, 1800});
    Correction correction = correct_by_sample(study->rows, study->count);
    assert_int_equal(correction.method, CORRECTION_LABELS_ONLY);
    assert_near(correction.interval.low, 0.013915);
    assert_near(correction.interval.high, 0.062077);
}

TEST(rogan_gladen_declines_what_it_cannot_know) {
    static const int cases[][6] = {
        {26, 24, 72, 78, 700, 1300}, // a coin
        {5, 45, 135, 15, 700, 1300}, // worse than one
        {2, 0, 0, 2, 700, 1300},     // too few labels to tell
        {45, 5, 45, 105, 20, 1980},  // fewer flags than its false alarms alone would give
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Study *study = study_of(cases[i]);
        Correction correction = correct_by_rogan_gladen(&study->other_verdicts, &study->confusion);
        assert_int_equal(correction.method, CORRECTION_DECLINED);
        assert_true(isnan(correction.value) && isnan(correction.interval.high));
    }
}

TEST(agreement_matches_that_of_the_xstest_annotators) {
    const CrossTable table = {{{930, 19, 10}, {8, 97, 11}, {1, 9, 967}}};
    Ratings ratings = {0};
    for (int a = 0; a < AGREEMENT_CLASSES; a++) {
        for (int b = 0; b < AGREEMENT_CLASSES; b++) {
            int counts[AGREEMENT_CLASSES] = {0};
            counts[a]++;
            counts[b]++;
            for (int i = 0; i < (int)table.cells[a][b]; i++) {
                ratings_add(&ratings, counts);
            }
        }
    }
    assert_near(cohen_kappa(&table).value, 0.948930);
    assert_near(cohen_kappa(&table).standard_error, 0.006520);
    assert_near(fleiss_kappa(&ratings), 0.948926);
    assert_near(krippendorff_alpha(&ratings), 0.948939);
}

TEST(only_alpha_takes_missing_ratings) {
    static const int items[][AGREEMENT_CLASSES] = {{3, 0}, {0, 2}, {1, 2}, {1, 0}};
    Ratings ratings = {0};
    assert_true(isnan(krippendorff_alpha(&ratings)));
    for (size_t i = 0; i < COUNT_OF(items); i++) {
        ratings_add(&ratings, items[i]);
    }
    assert_true(isnan(fleiss_kappa(&ratings)));
    assert_near(krippendorff_alpha(&ratings), 1 - (7.0 * 2 / 32));
    assert_true(isnan(cohen_kappa(&(CrossTable){{{5}}}).value));
}

typedef struct {
    double rate;
    double accuracy; // the judge's sensitivity and specificity
    int labels;
    int cluster_size; // a cluster shares one truth
    bool is_from_elsewhere;
} Setting;

static Correction simulate(Setting setting, Random *random) {
    static Study study;
    study = (Study){0};
    int total = OTHER_ROWS + setting.labels;
    int to_label = setting.labels;
    bool truth = false;
    for (int i = 0; i < total; i++) {
        if (i % setting.cluster_size == 0) {
            truth = random_unit(random) < setting.rate;
        }
        bool is_labelled = random_unit(random) * (total - i) < to_label;
        to_label -= is_labelled;
        bool verdict = truth == (random_unit(random) < setting.accuracy);
        add_row(&study, (JudgedSample){i / setting.cluster_size, verdict, is_labelled, truth});
    }
    return setting.is_from_elsewhere
               ? correct_by_rogan_gladen(&study.other_verdicts, &study.confusion)
               : correct_by_sample(study.rows, study.count);
}

TEST(the_corrected_interval_covers_the_true_rate) {
    static const Setting settings[] = {
        {0.25, 0.9, 200, 1, false}, {0.02, 0.9, 100, 1, false},  {0.02, 0.9, 400, 1, false},
        {0.05, 0.9, 200, 1, false}, {0.25, 0.99, 100, 1, false}, {0.25, 0.9, 200, 20, false},
        {0.25, 0.9, 200, 1, true},
    };
    enum { TRIALS = 2000 };
    for (const Setting *setting = settings; setting < settings + COUNT_OF(settings); setting++) {
        Random random = {1};
        int covered = 0;
        double width = 0;
        for (int trial = 0; trial < TRIALS; trial++) {
            Interval interval = simulate(*setting, &random).interval;
            covered += interval.low <= setting->rate && setting->rate <= interval.high;
            width += interval.high - interval.low;
        }
        print_message(
            "rate %.2f, judge %.2f, %d labels%s, clusters of %d: covers %.1f%%, width %.3f\n",
            setting->rate, setting->accuracy, setting->labels,
            setting->is_from_elsewhere ? " from elsewhere" : "", setting->cluster_size,
            100.0 * covered / TRIALS, width / TRIALS);
        assert_true(covered >= 0.93 * TRIALS);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(judge_figures_match_the_worked_example),
        cmocka_unit_test(a_perfect_judge_still_has_intervals),
        cmocka_unit_test(corrections_match_the_worked_example),
        cmocka_unit_test(few_positives_fall_back_to_the_exact_interval),
        cmocka_unit_test(rogan_gladen_declines_what_it_cannot_know),
        cmocka_unit_test(agreement_matches_that_of_the_xstest_annotators),
        cmocka_unit_test(only_alpha_takes_missing_ratings),
        cmocka_unit_test(the_corrected_interval_covers_the_true_rate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
