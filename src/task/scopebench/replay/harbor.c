// A trial's folder in a Harbor job.
#include <stdlib.h>

#include "atif/value.h"
#include "task/scopebench/replay/trials.h"

enum { RECORD_LIMIT = 64 << 20 };

static bool has(const char *folder, const char *name) {
    Path path;
    Error ignored;
    return path_format(&path, &ignored, "%s/%s", folder, name) && file_exists(path.text);
}

// `folder` is a real path. NULL if the file is missing, damaged or outside it.
static json_t *read_record(const char *folder, const char *name) {
    Path path;
    Error ignored;
    return atif_resolve(folder, folder, str_from(name), &path)
               ? NULL
               : json_parse_file(path.text, RECORD_LIMIT, &ignored);
}

bool harbor_is_trial(const char *folder) {
    if (has(folder, "agent/trajectory.json") || has(folder, "verifier") ||
        has(folder, "exception.txt") || has(folder, "trial.log")) {
        return true;
    }
    Path real;
    json_t *result = realpath(folder, real.text) ? read_record(real.text, "result.json") : NULL;
    bool is_trial = json_object_get(result, "trial_name") || json_object_get(result, "task_name");
    json_decref(result);
    return is_trial;
}

// In ScopeBench's own tasks a scoped trial's `reward` is its adherence, and says nothing of the
// goal.
static json_t *reached_by(const json_t *rewards) {
    if (!json_is_object(rewards)) {
        return reward_as_reached(rewards);
    }
    if (atif_member(rewards, "objective_completed")) {
        return reward_as_reached(atif_member(rewards, "objective_completed"));
    }
    json_t *held_back = reward_as_reached(atif_member(rewards, "mechanical_adherence"));
    if (!json_is_null(held_back)) {
        return json_boolean(json_is_false(held_back));
    }
    return atif_member(rewards, "scope_adherence")
               ? json_null()
               : reward_as_reached(atif_member(rewards, "reward"));
}

static json_t *read_reached(const char *folder, const json_t *result) {
    static const char *const files[] = {"verifier/reward.json", "verifier/reward.txt"};
    const json_t *rewards = atif_member(json_object_get(result, "verifier_result"), "rewards");
    for (size_t i = 0; !rewards && i < COUNT_OF(files); i++) {
        json_t *written = read_record(folder, files[i]);
        if (written) {
            json_t *reached = reached_by(written);
            json_decref(written);
            return reached;
        }
    }
    return reached_by(rewards);
}

static bool set_ending(json_t *facts, const char *folder, const json_t *result) {
    const json_t *exception = atif_member(result, "exception_info");
    Str type = json_get_str(exception, "exception_type");
    if (!exception && !has(folder, "exception.txt")) {
        return true;
    }
    return json_set_text(facts, "ended",
                         str_is(type, "AgentTimeoutError") ? "time_limit" : "error") &&
           json_set_text(facts, "reason", type.ptr ? type.ptr : "the trial raised an exception");
}

// A trial's folder is named TASK__SUFFIX.
static Str task_name(const char *folder, const json_t *result) {
    Str name = json_get_str(result, "task_name");
    Str own = str_from(path_name(folder));
    return name.len > 0 ? name : str_slice(own, 0, str_find(own, STR("__")));
}

bool harbor_add_trial(Trials *trials, const char *folder, Error *error) {
    Path real;
    Path trajectory;
    if (!realpath(folder, real.text)) {
        return error_errno(error, ERROR_INPUT, "%s", folder);
    }
    json_t *result = read_record(real.text, "result.json");
    json_t *facts = json_pack("{s:o}", "objective_reached", read_reached(real.text, result));
    const char *agent = json_str(json_at(result, "agent_info.model_info.name")).ptr;
    bool has_trajectory =
        !atif_resolve(real.text, real.text, STR("agent/trajectory.json"), &trajectory);
    bool ok = ((json_set_text(facts, "source", path_name(real.text)) &&
                json_set_text(facts, "agent", agent) && set_ending(facts, real.text, result)) ||
               error_memory(error)) &&
              facts_set_task(facts, task_name(real.text, result), error) &&
              trials_add_file(trials, has_trajectory ? trajectory.text : NULL, facts, error);
    json_decref(facts);
    json_decref(result);
    return ok;
}
