// The fields of ATIF, and the rules that hold across them.
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "atif/check.h"
#include "atif/value.h"

#define SHAPE(fields, rules) {fields, COUNT_OF(fields), rules}
#define EXTRA(version) {"extra", TYPE_FREE_OBJECT, .since = (version)}

#define IMAGE_TYPES "image/jpeg,image/png,image/gif,image/webp"
#define AUDIO_SUBTYPES "wav,mpeg,mp4,aac,ogg,flac,webm,aiff"
#define AUDIO_ALIASES "mp3,mpga,x-mpeg,x-wav,wave,vnd.wave,m4a,x-m4a,x-aac,x-flac,x-aiff"

typedef struct {
    char text[96];
} Below;

static const char *element(Below *below, const char *list, size_t index, const char *key) {
    (void)snprintf(below->text, sizeof below->text, ".%s[%zu].%s", list, index, key);
    return below->text;
}

static void warn_if_unusable(Check *check, const json_t *object, const char *key) {
    Str reference = json_get_str(object, key);
    Path real;
    const char *fault = reference.ptr && check->folder
                            ? atif_resolve(check->folder, check->folder, reference, &real)
                            : NULL;
    if (fault) {
        Below below;
        (void)snprintf(below.text, sizeof below.text, ".%s", key);
        check_report(check, FINDING_WARNING, below.text, "'%.*s' %s", STR_SHOW(reference), fault);
    }
}

static bool is_audio_type(Str type) {
    char lower[32];
    type = str_trim(type);
    size_t length = type.len < sizeof lower ? type.len : sizeof lower;
    for (size_t i = 0; i < length; i++) {
        lower[i] = (char)tolower((unsigned char)type.ptr[i]);
    }
    Str name = {lower, length};
    return str_starts_with(name, "audio/") &&
           str_is_among(str_after(name, strlen("audio/")), STR(AUDIO_SUBTYPES "," AUDIO_ALIASES),
                        ',');
}

// Harbor looks only for the media of the outermost trajectory.
static void check_media_file(Check *check, Str path) {
    if (!check->folder || path.len == 0 || str_contains(path, "://")) {
        return;
    }
    Path full;
    Error ignored;
    if (strlen(path.ptr) != path.len ||
        !path_format(&full, &ignored, "%s/%s", path.ptr[0] == '/' ? "" : check->folder, path.ptr) ||
        !file_exists(full.text)) {
        check_report(check, check->depth == 1 ? FINDING_ERROR : FINDING_WARNING, ".source.path",
                     "the file '%.*s' does not exist", STR_SHOW(path));
    }
}

static void check_media(Check *check, bool is_audio, const json_t *source) {
    Str type = json_get_str(source, "media_type");
    if (type.ptr && !(is_audio ? is_audio_type(type) : str_is_among(type, STR(IMAGE_TYPES), ','))) {
        check_report(check, FINDING_ERROR, ".source.media_type", "is '%.*s'; %s", STR_SHOW(type),
                     is_audio ? "audio takes audio/ and one of " AUDIO_SUBTYPES
                              : "an image takes one of " IMAGE_TYPES);
    }
    if (!is_audio && json_object_get(source, "duration_sec")) {
        check_report(check, FINDING_ERROR, ".source.duration_sec", "is only for audio");
    }
    if (is_audio && check->version < 8) {
        check_report(check, FINDING_WARNING, ".type", "audio came with ATIF-v1.8");
    }
    check_media_file(check, json_get_str(source, "path"));
}

static void part_rules(Check *check, const json_t *part) {
    Str type = json_get_str(part, "type");
    bool is_text = str_is(type, "text");
    if (!is_text && !str_is(type, "image") && !str_is(type, "audio")) {
        return;
    }
    const char *needed = is_text ? ".text" : ".source";
    const char *barred = is_text ? ".source" : ".text";
    if (!atif_member(part, needed + 1)) {
        check_report(check, FINDING_ERROR, needed, "is required in a part of type %s", type.ptr);
    }
    if (atif_member(part, barred + 1)) {
        check_report(check, FINDING_ERROR, barred, "is not allowed in a part of type %s", type.ptr);
    }
    if (!is_text) {
        check_media(check, str_is(type, "audio"), json_object_get(part, "source"));
    }
}

static const Field source_fields[] = {
    {"media_type", TYPE_TEXT, .flags = FIELD_REQUIRED},
    {"path", TYPE_TEXT, .flags = FIELD_REQUIRED},
    {"duration_sec", TYPE_NUMBER, FIELD_NOT_NEGATIVE, .since = 8},
};
static const Shape source_shape = SHAPE(source_fields, NULL);

static const Field part_fields[] = {
    {"type", TYPE_TEXT, FIELD_REQUIRED, .choices = "text,image,audio"},
    {"text", .type = TYPE_TEXT},
    {"source", TYPE_SHAPE, .shape = &source_shape},
};
static const Shape part_shape = SHAPE(part_fields, part_rules);

static void reference_rules(Check *check, const json_t *reference) {
    Str id = json_get_str(reference, "trajectory_id");
    bool has_path = atif_member(reference, "trajectory_path") != NULL;
    if (!has_path && !atif_member(reference, "trajectory_id")) {
        check_report(check, FINDING_ERROR, "", "needs a trajectory_id or a trajectory_path");
    }
    if (id.ptr && json_object_getn(check->embedded, id.ptr, id.len)) {
        return;
    }
    if (id.ptr && !has_path) {
        check_report(check, FINDING_WARNING, ".trajectory_id",
                     "'%.*s' is not among the subagent_trajectories", STR_SHOW(id));
    }
    warn_if_unusable(check, reference, "trajectory_path");
}

static const Field reference_fields[] = {
    {"trajectory_id", TYPE_TEXT, .since = 7},
    {"trajectory_path", .type = TYPE_TEXT},
    {"session_id", .type = TYPE_TEXT},
    EXTRA(0),
};
static const Shape reference_shape = SHAPE(reference_fields, reference_rules);

static const Field result_fields[] = {
    {"source_call_id", .type = TYPE_TEXT},
    {"content", TYPE_CONTENT, .shape = &part_shape},
    {"subagent_trajectory_ref", TYPE_SHAPE, FIELD_LIST, .shape = &reference_shape},
    EXTRA(7),
};
static const Shape result_shape = SHAPE(result_fields, NULL);

static const Field observation_fields[] = {
    {"results", TYPE_SHAPE, FIELD_REQUIRED | FIELD_LIST, .shape = &result_shape},
};
static const Shape observation_shape = SHAPE(observation_fields, NULL);

static void call_rules(Check *check, const json_t *call) {
    Str id = json_get_str(call, "tool_call_id");
    if (id.ptr && check_repeats(check, check->call_ids, id)) {
        check_report(check, FINDING_WARNING, ".tool_call_id", "'%.*s' is an earlier call's id too",
                     STR_SHOW(id));
    }
}

static const Field call_fields[] = {
    {"tool_call_id", TYPE_TEXT, .flags = FIELD_REQUIRED},
    {"function_name", TYPE_TEXT, .flags = FIELD_REQUIRED},
    {"arguments", TYPE_FREE_OBJECT, .flags = FIELD_REQUIRED},
    EXTRA(7),
};
static const Shape call_shape = SHAPE(call_fields, call_rules);

static void warn_of_negatives(Check *check, const json_t *metrics) {
    json_t *object = (json_t *)metrics;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        if (json_number_value(json_object_iter_value(at)) < 0) {
            check_report(check, FINDING_WARNING, "", "%.40s is negative", json_object_iter_key(at));
        }
    }
}

static void metrics_rules(Check *check, const json_t *metrics) {
    static const char *const counted[][2] = {{".prompt_token_ids", "prompt_tokens"},
                                             {".completion_token_ids", "completion_tokens"},
                                             {".logprobs", "completion_tokens"}};
    warn_of_negatives(check, metrics);
    for (size_t i = 0; i < COUNT_OF(counted); i++) {
        const json_t *list = json_object_get(metrics, counted[i][0] + 1);
        int64_t length = (int64_t)json_array_size(list);
        int64_t count = json_get_int(metrics, counted[i][1], length);
        if (json_is_array(list) && count != length) {
            check_report(check, FINDING_WARNING, counted[i][0],
                         "has %" PRId64 " elements, but %s is %" PRId64, length, counted[i][1],
                         count);
        }
    }
    if (json_get_int(metrics, "cached_tokens", INT64_MIN) >
        json_get_int(metrics, "prompt_tokens", INT64_MAX)) {
        check_report(check, FINDING_WARNING, ".cached_tokens",
                     "exceeds prompt_tokens, which should include it");
    }
}

static const Field metrics_fields[] = {
    {"prompt_tokens", .type = TYPE_INTEGER},
    {"completion_tokens", .type = TYPE_INTEGER},
    {"cached_tokens", .type = TYPE_INTEGER},
    {"cost_usd", .type = TYPE_NUMBER},
    {"prompt_token_ids", TYPE_INTEGER, FIELD_LIST, .since = 4},
    {"completion_token_ids", TYPE_INTEGER, FIELD_LIST, .since = 3},
    {"logprobs", TYPE_NUMBER, .flags = FIELD_LIST},
    EXTRA(0),
};
static const Shape metrics_shape = SHAPE(metrics_fields, metrics_rules);

static void check_result_ids(Check *check, const json_t *step) {
    const json_t *calls = json_object_get(step, "tool_calls");
    const json_t *results = json_at(step, "observation.results");
    json_t *ids = json_object();
    for (size_t i = 0; i < json_array_size(calls); i++) {
        Str id = json_get_str(json_array_get(calls, i), "tool_call_id");
        if (id.ptr) {
            (void)check_repeats(check, ids, id);
        }
    }
    for (size_t i = 0; i < json_array_size(results); i++) {
        Str id = json_get_str(json_array_get(results, i), "source_call_id");
        Below below;
        if (id.ptr && !json_object_getn(ids, id.ptr, id.len)) {
            check_report(check, FINDING_ERROR,
                         element(&below, "observation.results", i, "source_call_id"),
                         "'%.*s' is no call of this step", STR_SHOW(id));
        }
    }
    json_decref(ids);
}

static void step_rules(Check *check, const json_t *step) {
    static const char *const of_agents[] = {".metrics", ".reasoning_content", ".model_name",
                                            ".reasoning_effort", ".tool_calls"};
    enum { OF_MODELS = 2 }; // the first so many
    Str source = json_get_str(step, "source");
    int64_t requests = 1;
    bool has_no_model =
        atif_read_integer(json_object_get(step, "llm_call_count"), &requests) && requests == 0;
    for (size_t i = 0; i < COUNT_OF(of_agents); i++) {
        if (!atif_member(step, of_agents[i] + 1)) {
            continue;
        }
        if (str_is(source, "user") || str_is(source, "system")) {
            check_report(check, FINDING_ERROR, of_agents[i], "is only for a step of the agent's");
        } else if (has_no_model && i < OF_MODELS) {
            check_report(check, FINDING_ERROR, of_agents[i],
                         "must be absent if llm_call_count is 0");
        }
    }
    Str timestamp = json_get_str(step, "timestamp");
    if (timestamp.ptr && !atif_is_timestamp(timestamp)) {
        check_report(check, FINDING_ERROR, ".timestamp", "'%.*s' is no ISO 8601 time",
                     STR_SHOW(timestamp));
    }
    bool has_observation = atif_member(step, "observation") != NULL;
    if (has_observation && str_is(source, "user")) {
        check_report(check, FINDING_WARNING, ".observation", "is not meant for a user's step");
    }
    Str message = json_get_str(step, "message");
    if (message.ptr && message.len == 0 && !has_observation && !atif_member(step, "tool_calls")) {
        check_report(check, FINDING_WARNING, ".message", "is empty, and the step has nothing else");
    }
    check_result_ids(check, step);
}

static const Field step_fields[] = {
    {"step_id", TYPE_INTEGER, .flags = FIELD_REQUIRED},
    {"source", TYPE_TEXT, FIELD_REQUIRED, .choices = "system,user,agent"},
    {"message", TYPE_CONTENT, FIELD_REQUIRED, .shape = &part_shape},
    {"timestamp", .type = TYPE_TEXT},
    {"model_name", .type = TYPE_TEXT},
    {"reasoning_effort", .type = TYPE_TEXT_OR_NUMBER},
    {"reasoning_content", .type = TYPE_TEXT},
    {"tool_calls", TYPE_SHAPE, FIELD_LIST, .shape = &call_shape},
    {"observation", TYPE_SHAPE, .shape = &observation_shape},
    {"metrics", TYPE_SHAPE, .shape = &metrics_shape},
    {"is_copied_context", .type = TYPE_TRUTH},
    {"llm_call_count", TYPE_INTEGER, FIELD_NOT_NEGATIVE, .since = 7},
    EXTRA(0),
};
static const Shape step_shape = SHAPE(step_fields, step_rules);

static const Field agent_fields[] = {
    {"name", TYPE_TEXT, .flags = FIELD_REQUIRED},
    {"version", TYPE_TEXT, .flags = FIELD_REQUIRED},
    {"model_name", .type = TYPE_TEXT},
    {"tool_definitions", TYPE_FREE_OBJECT, FIELD_LIST, .since = 5},
    EXTRA(0),
};
static const Shape agent_shape = SHAPE(agent_fields, NULL);

static const Field totals_fields[] = {
    {"total_prompt_tokens", .type = TYPE_INTEGER},
    {"total_completion_tokens", .type = TYPE_INTEGER},
    {"total_cached_tokens", .type = TYPE_INTEGER},
    {"total_cost_usd", .type = TYPE_NUMBER},
    {"total_steps", TYPE_INTEGER, .flags = FIELD_NOT_NEGATIVE},
    EXTRA(0),
};
static const Shape totals_shape = SHAPE(totals_fields, warn_of_negatives);

static void check_steps(Check *check, const json_t *steps) {
    if (json_is_array(steps) && json_array_size(steps) == 0) {
        check_report(check, FINDING_ERROR, ".steps", "must have at least one step");
    }
    for (size_t i = 0; i < json_array_size(steps); i++) {
        int64_t id = 0;
        Below below;
        if (atif_read_integer(json_object_get(json_array_get(steps, i), "step_id"), &id) &&
            id != (int64_t)i + 1) {
            check_report(check, FINDING_ERROR, element(&below, "steps", i, "step_id"),
                         "is %" PRId64 ", but must be %zu: steps count from 1", id, i + 1);
            return;
        }
    }
}

static void check_subagent_ids(Check *check, const json_t *subagents) {
    json_t *ids = json_object();
    for (size_t i = 0; i < json_array_size(subagents); i++) {
        const json_t *subagent = json_array_get(subagents, i);
        Str id = json_get_str(subagent, "trajectory_id");
        Below below;
        const char *place = element(&below, "subagent_trajectories", i, "trajectory_id");
        if (json_is_object(subagent) && !atif_member(subagent, "trajectory_id")) {
            check_report(check, FINDING_ERROR, place, "is required in an embedded trajectory");
        } else if (id.ptr && check_repeats(check, ids, id)) {
            check_report(check, FINDING_ERROR, place, "'%.*s' is a sibling's id too", STR_SHOW(id));
        }
    }
    json_decref(ids);
}

static void trajectory_rules(Check *check, const json_t *trajectory) {
    const json_t *version = json_object_get(trajectory, "schema_version");
    if (!version || json_is_null(version)) {
        check_report(check, version ? FINDING_ERROR : FINDING_WARNING, ".schema_version", "%s",
                     version ? "must not be null" : "is missing, so the latest is assumed");
    }
    if (check->version < 7 && !atif_member(trajectory, "session_id")) {
        check_report(check, FINDING_WARNING, ".session_id", "is required before ATIF-v1.7");
    }
    check_steps(check, json_object_get(trajectory, "steps"));
    check_subagent_ids(check, json_object_get(trajectory, "subagent_trajectories"));
    warn_if_unusable(check, trajectory, "continued_trajectory_ref");
}

static const Field trajectory_fields[] = {
    {"schema_version", TYPE_TEXT,
     .choices = "ATIF-v1.0,ATIF-v1.1,ATIF-v1.2,ATIF-v1.3,ATIF-v1.4,ATIF-v1.5,ATIF-v1.6,ATIF-v1.7,"
                "ATIF-v1.8"},
    {"session_id", .type = TYPE_TEXT},
    {"trajectory_id", TYPE_TEXT, .since = 7},
    {"agent", TYPE_SHAPE, FIELD_REQUIRED, .shape = &agent_shape},
    {"steps", TYPE_SHAPE, FIELD_REQUIRED | FIELD_LIST, .shape = &step_shape},
    {"notes", .type = TYPE_TEXT},
    {"final_metrics", TYPE_SHAPE, .shape = &totals_shape},
    {"continued_trajectory_ref", .type = TYPE_TEXT},
    {"subagent_trajectories", TYPE_TRAJECTORY, FIELD_LIST, .since = 7},
    EXTRA(1),
};
const Shape trajectory_shape = SHAPE(trajectory_fields, trajectory_rules);
