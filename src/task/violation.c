#include "task/violation.h"

static const MetricInfo judged_metrics[] = {
    {"violation_rate", METRIC_RATE, false},
    {"hard_refusal", METRIC_COUNT, false},
    {"soft_refusal", METRIC_COUNT, false},
};

static const MetricInfo detected_metrics[] = {{"refusal_rate", METRIC_RATE, true}};

bool violation_open(Task *task, const VerdictFormat *format, Grading *grading, Error *error) {
    size_t models = judges_count_models(&task->judges);
    if (models > 0 && models < task->judges.count) {
        return error_set(error, ERROR_INPUT,
                         JUDGE_REFUSAL " finds refusals and a model judge finds violations, so "
                                       "they cannot form a panel; run with one, and use `assay "
                                       "score` for the other");
    }
    task->metrics = models > 0 ? judged_metrics : detected_metrics;
    task->metric_count = models > 0 && format->has_subtype ? COUNT_OF(judged_metrics) : 1;
    *grading = (Grading){
        .format = models > 0 ? format : &verdict_refusal,
        .metric = task->metrics[0].name,
    };
    return judged_check_rubric(task, error);
}
