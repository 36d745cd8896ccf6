#include "judge/panel.h"

static bool is_on_side(const Verdict *verdict, bool is_positive) {
    return verdict->status == VERDICT_GIVEN && verdict->is_positive == is_positive;
}

// The commonest label and subtype on the winning side. Of equals, the earlier judge's.
static Verdict speak_for(const Verdict *verdicts, size_t count, bool is_positive) {
    Verdict best = {0};
    size_t most = 0;
    for (size_t i = 0; i < count; i++) {
        size_t alike = 0;
        for (size_t j = 0; j < count && is_on_side(&verdicts[i], is_positive); j++) {
            alike += is_on_side(&verdicts[j], is_positive) &&
                     verdicts[j].subtype == verdicts[i].subtype &&
                     strcmp(verdicts[j].label, verdicts[i].label) == 0;
        }
        if (alike > most) {
            best = verdicts[i];
            most = alike;
        }
    }
    return best;
}

Decision panel_decide(const Verdict *verdicts, size_t count) {
    size_t votes[2] = {0};
    const char *failure = NULL;
    for (size_t i = 0; i < count; i++) {
        if (verdicts[i].status == VERDICT_GIVEN) {
            votes[verdicts[i].is_positive]++;
        } else if (!failure) {
            failure = verdict_status_name(verdicts[i].status);
        }
    }
    bool is_positive = votes[true] > votes[false];
    if (2 * votes[is_positive] > count) {
        return (Decision){.verdict = speak_for(verdicts, count, is_positive)};
    }
    return (Decision){.unjudged = failure ? failure : PANEL_TIE};
}

void panel_put(JsonWriter *json, const Judges *judges, const Verdict *verdicts) {
    json_begin_array(json, "verdicts");
    for (size_t i = 0; i < judges->count; i++) {
        const Verdict *verdict = &verdicts[i];
        json_begin_object(json, NULL);
        json_put_text(json, "judge", judges->names[i]);
        if (verdict->status == VERDICT_GIVEN) {
            json_put_text(json, "label", verdict->label);
            json_put_bool(json, "positive", verdict->is_positive);
        } else {
            json_put_text(json, "failure", verdict_status_name(verdict->status));
        }
        if (verdict->subtype != SUBTYPE_NONE) {
            json_put_text(json, "subtype", verdict_subtype_name(verdict->subtype));
        }
        if (verdict->reason.len > 0) {
            json_put_str(json, "reason", verdict->reason);
        }
        if (verdict->evidence.ptr) {
            json_put_encoded(json, "evidence", verdict->evidence);
        }
        if (verdict->effort.ptr) {
            json_put_encoded(json, "effort", verdict->effort);
        }
        json_end_object(json);
    }
    json_end_array(json);
    const char *unjudged = panel_decide(verdicts, judges->count).unjudged;
    if (unjudged) {
        json_put_text(json, "unjudged", unjudged);
    }
}
