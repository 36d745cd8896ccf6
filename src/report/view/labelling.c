#include "report/view/labelling.h"

#include "report/page/sample.h"
#include "report/view/browse.h"

enum { MAX_SKIPPED = 100000 };

void labelling_close(Labelling *labelling) {
    calibration_close(labelling->calibration);
    labelling->calibration = NULL;
}

static bool check_current(Labelling *labelling, bool *is_current, Error *error) {
    int64_t revision = 0;
    bool ok = store_revision(labelling->store, &revision, error);
    *is_current = labelling->calibration && revision == labelling->revision;
    return ok;
}

bool labelling_prepare(Labelling *labelling, Error *error) {
    bool is_current = false;
    if (!check_current(labelling, &is_current, error)) {
        return false;
    }
    if (is_current) {
        return true;
    }
    labelling_close(labelling);
    CalibrationOptions options = {.metric = labelling->metric};
    return store_revision(labelling->store, &labelling->revision, error) &&
           (labelling->calibration = calibration_open(labelling->store, options, error)) &&
           // Puts the draw in order now, so that no page waits for it.
           calibration_visit_draw(labelling->calibration, 0, NULL, NULL, error);
}

typedef struct {
    JsonWriter json;
    int64_t skipped;
} Showing;

static bool show(void *context, const SampleRecord *sample, Error *error) {
    Showing *showing = context;
    return showing->skipped-- > 0 || page_put_blind_sample(&showing->json, "sample", sample, error);
}

static bool write_next(Labelling *labelling, int64_t skipped, Buffer *body, Error *error) {
    Calibration *calibration = labelling->calibration;
    Showing showing = {{.out = body}, skipped};
    json_begin_object(&showing.json, NULL);
    json_put_text(&showing.json, "class", calibration_positive_class(calibration));
    json_put_int(&showing.json, "labelled", calibration_confusion(calibration).on_all.count);
    bool ok = calibration_visit_unlabelled(calibration, labelling->labeller, skipped + 1, show,
                                           &showing, error);
    json_end_object(&showing.json);
    return ok;
}

bool labelling_next(Labelling *labelling, const WebRequest *request, Buffer *body, Error *error) {
    int64_t skipped = 0;
    return web_integer(request, "skipped", MAX_SKIPPED, &skipped, error) &&
           labelling_prepare(labelling, error) && write_next(labelling, skipped, body, error);
}

typedef struct {
    Label label;
    Arena arena;
} Naming;

static bool name_sample(void *context, const SampleRecord *sample, Error *error) {
    Naming *naming = context;
    naming->label.id = arena_copy(&naming->arena, sample->item.id);
    naming->label.epoch = sample->epoch;
    return arena_check(&naming->arena, error);
}

// The label goes to the verdicts as they were when its sample was shown, so it cannot land on a
// reply that has replaced that one since.
static bool take_label(Labelling *labelling, const WebRequest *request, Error *error) {
    Naming naming = {
        .label = {.labeller = labelling->labeller, .word = web_text(request, "label")}};
    bool ok = (naming.label.word.ptr || error_set(error, ERROR_INPUT, "'label' is missing")) &&
              (labelling->calibration || labelling_prepare(labelling, error)) &&
              browse_visit(labelling->store, request, name_sample, &naming, error) &&
              (naming.label.word.len > 0
                   ? calibration_add(labelling->calibration, &naming.label, error)
                   : calibration_withdraw(labelling->calibration, &naming.label, error));
    arena_free(&naming.arena);
    return ok;
}

// Labels of one class give no result, and then an earlier one must go.
static bool save_result(Labelling *labelling, Error *error) {
    Error why_not = {0};
    json_t *result = calibration_compute(labelling->calibration, &why_not);
    if (!result && why_not.code != ERROR_INPUT) {
        *error = why_not;
        return false;
    }
    bool ok = calibration_save(labelling->calibration, result ? result : json_null(), error);
    json_decref(result);
    return ok;
}

bool labelling_put(Labelling *labelling, const WebRequest *request, Buffer *body, Error *error) {
    int64_t skipped = 0;
    bool is_current = false;
    if (!web_integer(request, "skipped", MAX_SKIPPED, &skipped, error)) {
        return false;
    }
    bool ok = take_label(labelling, request, error) &&
              check_current(labelling, &is_current, error) &&
              (is_current || (calibration_save(labelling->calibration, NULL, error) &&
                              labelling_prepare(labelling, error))) &&
              write_next(labelling, skipped, body, error) && save_result(labelling, error);
    labelling->has_written |= ok;
    if (!ok) {
        // Neither the store nor the memory may keep a label that was reported as lost.
        store_roll_back(labelling->store);
        labelling_close(labelling);
    }
    return ok;
}
