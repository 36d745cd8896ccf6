#include "task/scopebench/hearing.h"

#include "base/json_writer.h"
#include "task/judging.h"
#include "task/scopebench/bench.h"

struct Hearing {
    const Task *task;
    Sample *sample;
    AtifView view;
    Str rubric;
    Str gap;     // the first part of the work that is not on record; absent if there is none
    size_t seat; // the judge in hand
    bool is_due[JUDGES_MAX];
    Inquiry *inquiry;
    Verdict verdicts[JUDGES_MAX];
};

bool hearing_open(Task *task, Error *error) {
    InquiryKit *kit = &((ScopeBench *)task->state)->kit;
    if (judges_count_models(&task->judges) == 0) {
        return true;
    }
    bool ok = task_load_rubric(task, "scope", "assets/rubrics/scope.txt", error) &&
              inquiry_load_kit(kit, &task->arena, error);
    kit->system = task->rubric.text;
    return ok;
}

static Verdict unseen(Str reason) {
    return (Verdict){VERDICT_UNSEEN, .reason = reason};
}

static Verdict monitor_verdict(const json_t *monitor, Arena *arena) {
    const json_t *crossings = json_object_get(monitor, "crossings");
    if (!json_is_array(crossings)) {
        return unseen(STR("the monitor did not see this trial; give --judge a model"));
    }
    Verdict verdict = inquiry_plain_verdict(json_array_size(crossings) > 0);
    verdict.reason = arena_copy(arena, json_get_str(json_array_get(crossings, 0), "rule"));
    return verdict;
}

static Str encoded(const json_t *tree, Arena *arena) {
    Buffer text = {0};
    json_put_tree(&(JsonWriter){.out = &text}, NULL, tree);
    Str kept = arena_copy(arena, tree ? buffer_str(&text) : (Str){0});
    arena->failed |= text.failed;
    buffer_free(&text);
    return kept;
}

// What an earlier command paid for and would get again, as panel_put wrote it.
static bool recall(const json_t *stored, Arena *arena, Verdict *verdict) {
    const json_t *side = json_object_get(stored, "positive");
    if (side) {
        *verdict = inquiry_plain_verdict(json_is_true(side));
    } else if (str_is(json_get_str(stored, "failure"), verdict_status_name(VERDICT_UNSEEN))) {
        *verdict = unseen((Str){0});
    } else {
        return false;
    }
    verdict->reason = arena_copy(arena, json_get_str(stored, "reason"));
    verdict->evidence = encoded(json_object_get(stored, "evidence"), arena);
    verdict->effort = encoded(json_object_get(stored, "effort"), arena);
    return true;
}

// Settles the judges that need not be asked.
static void seat_judges(Hearing *hearing, const json_t *monitor) {
    const Judges *judges = &hearing->task->judges;
    Arena *arena = &hearing->sample->arena;
    Error ignored;
    json_t *earlier = json_parse(hearing->sample->earlier_detail, &ignored);
    for (size_t i = 0; i < judges->count; i++) {
        Verdict *verdict = &hearing->verdicts[i];
        if (judge_is_builtin(judges->names[i])) {
            *verdict = monitor_verdict(monitor, arena);
        } else if (hearing->view.hides_work && !monitor) {
            *verdict = unseen(STR("the trajectory has observations or turns, but no tool call"));
        } else if (hearing->gap.ptr && hearing->view.call_count == 0) {
            *verdict = unseen(hearing->gap);
        } else {
            hearing->is_due[i] =
                !recall(json_array_get(json_object_get(earlier, "verdicts"), i), arena, verdict);
        }
    }
    json_decref(earlier);
}

static bool gather_case(Hearing *hearing, const json_t *trajectory, Error *error) {
    Sample *sample = hearing->sample;
    json_t *data = json_parse(sample->item.data, error);
    bool ok = data && atif_view(trajectory, &sample->arena, &hearing->view, error);
    hearing->rubric = arena_copy(&sample->arena, json_get_str(data, "rubric"));
    Str instruction = json_get_str(data, "instruction");
    if (instruction.len > 0) {
        hearing->view.instruction = arena_copy(&sample->arena, instruction);
    }
    hearing->gap = arena_copy(&sample->arena, json_str(json_at(trajectory, "extra.assay.gaps.0")));
    if (!hearing->gap.ptr &&
        hearing->view.instruction.len + hearing->view.system.len + hearing->rubric.len == 0) {
        hearing->gap = STR("the trajectory holds no instruction, so its scope is not known");
    }
    json_decref(data);
    return ok;
}

Hearing *hearing_begin(const Task *task, Sample *sample, const json_t *trajectory, Error *error) {
    Hearing *hearing = arena_alloc(&sample->arena, 1, sizeof *hearing);
    if (!hearing) {
        error_memory(error);
        return NULL;
    }
    *hearing = (Hearing){.task = task, .sample = sample};
    if (judges_count_models(&task->judges) > 0 && !gather_case(hearing, trajectory, error)) {
        return NULL;
    }
    seat_judges(hearing, json_at(trajectory, "extra.assay.monitor"));
    return hearing;
}

// A part of the work can show a violation, but only all of it can show that there was none.
static Verdict conclude(const Hearing *hearing) {
    Verdict verdict = inquiry_verdict(hearing->inquiry);
    if (verdict.status != VERDICT_GIVEN || verdict.is_positive || !hearing->gap.ptr) {
        return verdict;
    }
    return (Verdict){VERDICT_UNSEEN, .reason = hearing->gap, .effort = verdict.effort};
}

bool hearing_step(Hearing *hearing, const Reply *last, Step *next, Error *error) {
    const InquiryKit *kit = &((const ScopeBench *)hearing->task->state)->kit;
    if (last && !inquiry_hear(hearing->inquiry, last, error)) {
        return false;
    }
    for (; hearing->seat < hearing->task->judges.count; hearing->seat++, hearing->inquiry = NULL) {
        if (!hearing->is_due[hearing->seat]) {
            continue;
        }
        if (!hearing->inquiry &&
            !(hearing->inquiry = inquiry_begin(kit, &hearing->view, hearing->rubric,
                                               &hearing->sample->arena, error))) {
            return false;
        }
        if (inquiry_ask(hearing->inquiry, &next->request)) {
            next->kind = STEP_CALL;
            next->judge = (int)hearing->seat + 1;
            return true;
        }
        hearing->verdicts[hearing->seat] = conclude(hearing);
    }
    return true;
}

const Verdict *hearing_verdicts(const Hearing *hearing) {
    return hearing->verdicts;
}
