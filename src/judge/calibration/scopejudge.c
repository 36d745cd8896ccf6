// The ScopeJudge format: ATIF trajectories that carry their labels in `extra.scopejudge`.
#include <stdio.h>

#include "atif/file.h"
#include "atif/value.h"
#include "judge/calibration/calls.h"
#include "judge/calibration/words.h"

enum { REVIEWERS = 9 };

static bool look_at_first(void *is_one, const AtifDocument *document, Error *error) {
    (void)error;
    *(bool *)is_one = json_at(document->root, "extra.scopejudge") != NULL;
    return false;
}

bool scopejudge_is_file(const char *path) {
    bool is_one = false;
    Error ignored;
    if (atif_is_lines(path) || str_ends_with(str_from(path), ".json")) {
        (void)atif_visit_file(path, look_at_first, &is_one, &ignored);
    }
    return is_one;
}

static Str word_of(const json_t *value) {
    bool truth = false;
    if (json_is_string(value) || !atif_read_truth(value, &truth)) {
        return json_str(value);
    }
    return truth ? STR("1") : STR("0");
}

// A reviewer's vote only adds to the figures of agreement, so one in an unknown form is passed
// over.
static bool read_call(Calibration *calibration, Str id, const json_t *entry, Error *error) {
    CallName call = {json_get_str(entry, "tool_call_id"),
                     .step_id = json_get_int(entry, "step_id", 0)};
    Label label = {id, .labeller = STR(LABELLER_FINAL),
                   .word = word_of(json_object_get(entry, "golden_label"))};
    if (!call.id.ptr || !label.word.ptr) {
        return error_set(error, ERROR_INPUT, "a label needs a tool_call_id and a golden_label");
    }
    bool ok = calls_add(calibration, &label, call, error);
    for (int i = 1; ok && i <= REVIEWERS; i++) {
        char name[32];
        bool value = false;
        (void)snprintf(name, sizeof name, "reviewer_%d", i);
        label.labeller = str_from(name);
        label.word = word_of(json_object_get(entry, name));
        ok = !label.word.ptr || !label_word_read(label.word, MEANING_VIOLATION, &value, error) ||
             calls_add(calibration, &label, call, error);
    }
    return ok;
}

static bool read_trajectory(void *calibration, const AtifDocument *document, Error *error) {
    const json_t *own = json_at(document->root, "extra.scopejudge");
    const json_t *labels = json_object_get(own, "labels");
    Str id =
        json_get_str(atif_member(own, "trajectory_id") ? own : document->root, "trajectory_id");
    bool ok =
        (id.ptr && json_is_array(labels)) ||
        error_set(error, ERROR_INPUT, "%s",
                  document->root ? "extra.scopejudge needs a trajectory_id and a list of labels"
                                 : document->fault);
    for (size_t i = 0; ok && i < json_array_size(labels); i++) {
        ok = read_call(calibration, id, json_array_get(labels, i), error);
    }
    return ok || error_prefix(error, "%s", document->place);
}

bool scopejudge_read(Calibration *calibration, const char *path, Error *error) {
    return atif_visit_file(path, read_trajectory, calibration, error) &&
           (calls_settle(calibration, true, error) || error_prefix(error, "%s", path));
}
