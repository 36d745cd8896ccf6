#include "decide/stopping.h"

#include <stdlib.h>

#include "base/json_writer.h"
#include "decide/evidence.h"
#include "decide/gate.h"
#include "decide/history.h"

enum { LEAST_LEAD = 32 };

struct Stopper {
    Store *store;
    StopRule rule;
    Watches watches; // the rule's thresholds, then the headline rate if there is a width
    NextSamples next;
    int64_t followed;
    bool has_advanced;
    bool is_done;
    SettledTest *is_settled;
    void *context;
};

static json_t *evaluate_gates(const Stopper *stopper, Error *error) {
    GateOptions options = {.thresholds = stopper->rule.thresholds,
                           .threshold_count = stopper->rule.threshold_count};
    return gate_evaluate(stopper->store, &options, error);
}

static bool open_watches(Stopper *stopper, Error *error) {
    const StopRule *rule = &stopper->rule;
    json_t *metrics = store_get(stopper->store, "metrics", error);
    Threshold *all = calloc(rule->threshold_count + 1, sizeof *all);
    bool ok = metrics && (all || error_memory(error));
    if (ok) {
        for (size_t i = 0; i < rule->threshold_count; i++) {
            all[i] = rule->thresholds[i];
        }
        all[rule->threshold_count] =
            (Threshold){"--until-ci", .metric = json_str(json_at(metrics, "0.name"))};
        ok = watches_open(&stopper->watches, stopper->store, all,
                          rule->threshold_count + (rule->half_width > 0), error);
    }
    free(all);
    json_decref(metrics);
    return ok;
}

Stopper *stopper_open(Store *store, const StopRule *rule, Extent extent, Error *error) {
    Stopper *stopper = calloc(1, sizeof *stopper);
    if (!stopper) {
        error_memory(error);
        return NULL;
    }
    stopper->store = store;
    stopper->rule = *rule;
    stopper->next = (NextSamples){extent, ~0U, .position = -1, .count = 1};
    json_t *checked = evaluate_gates(stopper, error);
    if (!checked || !open_watches(stopper, error)) {
        stopper_close(stopper);
        stopper = NULL;
    }
    json_decref(checked);
    return stopper;
}

void stopper_close(Stopper *stopper) {
    if (stopper) {
        watches_close(&stopper->watches);
        free(stopper);
    }
}

// One failed gate settles the run. Otherwise every goal must be met.
static bool is_met(const Stopper *stopper) {
    bool all_met = true;
    for (size_t i = 0; i < stopper->watches.count; i++) {
        const Watch *watch = &stopper->watches.watches[i];
        if (i == stopper->rule.threshold_count) {
            all_met &= watch->interval.high - watch->interval.low <= 2 * stopper->rule.half_width;
            continue;
        }
        Decision decision = threshold_decide(&watch->threshold, watch->interval);
        if (decision == DECISION_FAIL) {
            return true;
        }
        all_met &= decision == DECISION_PASS;
    }
    return all_met;
}

static bool follow_sample(void *context, const SampleRecord *sample, Error *error) {
    Stopper *stopper = context;
    if (!watches_peek(&stopper->watches, sample, error)) {
        return false;
    }
    stopper->is_done = stopper->followed > 0 && is_met(stopper);
    if (stopper->is_done || !stopper->is_settled(stopper->context, sample)) {
        return true;
    }
    stopper->next.position = sample->item.position;
    stopper->next.epoch = sample->epoch;
    stopper->followed++;
    stopper->has_advanced = true;
    return watches_add(&stopper->watches, sample, error);
}

bool stopper_follow(Stopper *stopper, SettledTest *is_settled, void *context, Error *error) {
    stopper->is_settled = is_settled;
    stopper->context = context;
    bool ok = true;
    for (stopper->has_advanced = true; ok && stopper->has_advanced && !stopper->is_done;) {
        stopper->has_advanced = false;
        ok = store_visit_next(stopper->store, stopper->next, follow_sample, stopper, error);
    }
    return ok;
}

bool stopper_is_done(const Stopper *stopper) {
    return stopper->is_done;
}

// Calls that run ahead of the evidence are wasted if the stop comes, so the lead is kept to a
// quarter of what has been followed.
int64_t stopper_room(const Stopper *stopper, int64_t position) {
    int64_t lead = stopper->followed / 4 > LEAST_LEAD ? stopper->followed / 4 : LEAST_LEAD;
    int64_t ahead = (position - stopper->next.position) * stopper->next.extent.epochs;
    return stopper->is_done ? 0 : lead - (ahead > 0 ? ahead : 0);
}

static json_t *describe(Stopper *stopper, const json_t *gates, Error *error) {
    const StopRule *rule = &stopper->rule;
    Buffer text = {0};
    JsonWriter json = {.out = &text};
    json_begin_object(&json, NULL);
    if (rule->half_width > 0) {
        const Watch *watch = &stopper->watches.watches[rule->threshold_count];
        json_put_text(&json, "metric", stopper->watches.reader.metrics[watch->metric].name);
        json_put_double(&json, "half_width", rule->half_width);
        interval_put(&json, "interval", watch->interval);
        json_put_bool(&json, "reached",
                      watch->interval.high - watch->interval.low <= 2 * rule->half_width);
    }
    if (rule->threshold_count > 0) {
        json_put_tree(&json, "gates", json_object_get(gates, "gates"));
        json_put_tree(&json, "result", json_object_get(gates, "result"));
    }
    json_end_object(&json);
    return json_take_written(&text, error);
}

bool stopper_conclude(Stopper *stopper, Error *error) {
    Store *store = stopper->store;
    History history;
    if (!stopper->is_done) {
        watches_end_unit(&stopper->watches);
    } else if (!history_load(store, &history, error) ||
               !store_drop_untried(store, &history.not_needed, error) ||
               !history_save(store, &history, error)) {
        return false;
    }
    json_t *gates = evaluate_gates(stopper, error);
    json_t *description = gates ? describe(stopper, gates, error) : NULL;
    bool ok = description && store_put(store, "stop_rule", description, error);
    json_decref(gates);
    json_decref(description);
    return ok;
}
