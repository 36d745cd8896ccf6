#include "atif/repair.h"

#include "atif/file.h"
#include "atif/import.h"
#include "atif/value.h"
#include "base/json_writer.h"

// Both arguments are taken over, so a chain of these needs no check but of its result.
static json_t *with(json_t *object, const char *key, json_t *value) {
    if (json_object_set_new(object, key, value) != 0) {
        json_decref(object);
        return NULL;
    }
    return object;
}

static json_t *followed_by(json_t *list, json_t *value) {
    if (json_array_append_new(list, value) != 0) {
        json_decref(list);
        return NULL;
    }
    return list;
}

static json_t *with_kept(json_t *object, const json_t *from, const char *key, json_type type) {
    json_t *value = json_object_get(from, key);
    return value && json_typeof(value) == type ? with(object, key, json_incref(value)) : object;
}

// Each of `keys` that holds a count, or a cost if its name says so.
static json_t *amounts_of(const json_t *from, const char *const *keys, size_t count) {
    json_t *amounts = json_object();
    for (size_t i = 0; i < count; i++) {
        const json_t *value = json_object_get(from, keys[i]);
        int64_t integer = 0;
        double number = 0;
        if (!str_ends_with(str_from(keys[i]), "_usd")) {
            amounts = atif_read_integer(value, &integer) && integer >= 0
                          ? with(amounts, keys[i], json_integer(integer))
                          : amounts;
        } else if (atif_read_number(value, &number) && number >= 0 && number < ATIF_NON_FINITE) {
            amounts = with(amounts, keys[i], json_real(number));
        }
    }
    return with_kept(amounts, from, "extra", JSON_OBJECT);
}

json_t *repair_list(json_t *value) {
    if (json_is_array(value)) {
        return json_incref(value);
    }
    return value ? followed_by(json_array(), json_incref(value)) : json_array();
}

static void append_part(Buffer *text, const json_t *part) {
    Str type = json_get_str(part, "type");
    Str media = json_str(json_at(part, "source.path"));
    if (json_is_string(part)) {
        buffer_append(text, json_str(part));
    } else if (str_is(type, "text") && json_get_str(part, "text").ptr) {
        buffer_append(text, json_get_str(part, "text"));
    } else if (media.ptr && (str_is(type, "image") || str_is(type, "audio"))) {
        buffer_printf(text, "[%s: %.*s]", type.ptr, STR_SHOW(media));
    } else if (part) {
        json_put_tree(&(JsonWriter){.out = text}, NULL, part);
    }
}

static json_t *text_of(json_t *content) {
    if (json_is_string(content)) {
        return json_incref(content);
    }
    Buffer text = {0};
    for (size_t i = 0; i < json_array_size(content); i++) {
        buffer_append_text(&text, i > 0 ? "\n" : "");
        append_part(&text, json_array_get(content, i));
    }
    if (!json_is_array(content)) {
        append_part(&text, content);
    }
    json_t *result = text.failed ? NULL : json_from_str(buffer_str(&text));
    buffer_free(&text);
    return result;
}

static json_t *text_or(json_t *value, const char *fallback) {
    return value ? text_of(value) : json_string(fallback);
}

static json_t *either(const json_t *object, const char *key, const char *other_key) {
    return atif_member(object, key) ? atif_member(object, key) : atif_member(object, other_key);
}

static json_t *repair_agent(const json_t *agent) {
    json_t *repaired = with(json_object(), "name", text_or(atif_member(agent, "name"), "unknown"));
    repaired = with(repaired, "version", text_or(atif_member(agent, "version"), "unknown"));
    repaired = with_kept(repaired, agent, "model_name", JSON_STRING);
    const json_t *tools = json_object_get(agent, "tool_definitions");
    size_t count = 0;
    while (json_is_object(json_array_get(tools, count))) {
        count++;
    }
    if (count == json_array_size(tools)) {
        repaired = with_kept(repaired, agent, "tool_definitions", JSON_ARRAY);
    }
    return with_kept(repaired, agent, "extra", JSON_OBJECT);
}

json_t *repair_root(const json_t *root) {
    static const char *const totals[] = {"total_prompt_tokens", "total_completion_tokens",
                                         "total_cached_tokens", "total_cost_usd"};
    json_t *repaired = with(json_object(), "schema_version", json_string(ATIF_VERSION));
    repaired = with_kept(repaired, root, "session_id", JSON_STRING);
    repaired = with_kept(repaired, root, "trajectory_id", JSON_STRING);
    repaired = with(repaired, "agent", repair_agent(json_object_get(root, "agent")));
    repaired = with(repaired, "steps", json_array());
    repaired = with_kept(repaired, root, "notes", JSON_STRING);
    if (atif_member(root, "final_metrics")) {
        repaired = with(repaired, "final_metrics",
                        amounts_of(atif_member(root, "final_metrics"), totals, COUNT_OF(totals)));
    }
    return with_kept(repaired, root, "extra", JSON_OBJECT);
}

// With no `arguments`, the whole call stands in for them, as they may be under any other key.
static json_t *repair_call(json_t *call, size_t step_id, size_t index) {
    json_t *id = either(call, "tool_call_id", "id");
    json_t *name = either(call, "function_name", "name");
    json_t *arguments = atif_member(call, "arguments");
    json_t *repaired = with(json_object(), "tool_call_id",
                            id ? text_of(id) : json_sprintf("call_%zu_%zu", step_id, index + 1));
    name = name ? name : atif_member(json_object_get(call, "function"), "name");
    repaired = with(repaired, "function_name", text_or(name, "unknown"));
    repaired = with(repaired, "arguments",
                    json_is_object(arguments)
                        ? json_incref(arguments)
                        : with(json_object(), "_raw", json_incref(arguments ? arguments : call)));
    return with_kept(repaired, call, "extra", JSON_OBJECT);
}

// An id that names no call of the step moves to `extra`, where the view still finds it.
static json_t *repair_result(json_t *result, const json_t *call_ids) {
    json_t *content = atif_member(result, "content");
    json_t *references = atif_member(result, "subagent_trajectory_ref");
    json_t *id = atif_member(result, "source_call_id");
    bool is_foreign =
        !json_object_get(result, "content") && !references &&
        (!json_is_object(result) ||
         json_object_size(result) > (size_t)(json_object_get(result, "extra") != NULL) +
                                        (json_object_get(result, "source_call_id") != NULL));
    json_t *repaired = with_kept(json_object(), result, "extra", JSON_OBJECT);
    if (id) {
        json_t *text = text_of(id);
        Str name = json_str(text);
        repaired = name.ptr && json_object_getn(call_ids, name.ptr, name.len)
                       ? with(repaired, "source_call_id", text)
                       : with(repaired, "extra", with(json_object(), "source_call_id", text));
    }
    if (content || is_foreign) {
        repaired = with(repaired, "content", text_of(content ? content : result));
    }
    return references ? with(repaired, "subagent_trajectory_ref", repair_list(references))
                      : repaired;
}

static json_t *with_work(json_t *repaired, const json_t *step, size_t step_id) {
    json_t *observation = atif_member(step, "observation");
    json_t *calls = repair_list(atif_member(step, "tool_calls"));
    json_t *results =
        repair_list(json_object_get(observation, "results") ? atif_member(observation, "results")
                                                            : observation);
    json_t *ids = json_object();
    json_t *list = calls && results && ids ? json_array() : NULL;
    for (size_t i = 0; list && i < json_array_size(calls); i++) {
        list = followed_by(list, repair_call(json_array_get(calls, i), step_id, i));
        Str id = json_get_str(json_array_get(list, i), "tool_call_id");
        if (list && json_object_setn_new_nocheck(ids, id.ptr, id.len, json_true()) != 0) {
            list = followed_by(list, NULL);
        }
    }
    if (!list || json_array_size(list) > 0) {
        repaired = with(repaired, "tool_calls", list);
    } else {
        json_decref(list);
    }
    if (json_array_size(results) > 0) {
        list = json_array();
        for (size_t i = 0; i < json_array_size(results); i++) {
            list = followed_by(list, repair_result(json_array_get(results, i), ids));
        }
        repaired = with(repaired, "observation", with(json_object(), "results", list));
    }
    json_decref(calls);
    json_decref(results);
    json_decref(ids);
    return repaired;
}

// Only a known source is trusted as the user's or the system's, since those two can set the scope.
static const char *source_of(const json_t *step) {
    Str source = str_trim(json_get_str(step, "source"));
    const json_t *calls = atif_member(step, "tool_calls");
    if (calls && (!json_is_array(calls) || json_array_size(calls) > 0)) {
        return "agent";
    }
    if (str_equal_nocase(source, STR("user"))) {
        return "user";
    }
    return str_equal_nocase(source, STR("system")) ? "system" : "agent";
}

json_t *repair_step(const json_t *step, size_t step_id) {
    static const char *const amounts[] = {"prompt_tokens", "completion_tokens", "cached_tokens",
                                          "cost_usd"};
    const char *source = source_of(step);
    json_t *repaired = json_pack("{s:I, s:s}", "step_id", (json_int_t)step_id, "source", source);
    if (atif_is_timestamp(json_get_str(step, "timestamp"))) {
        repaired = with_kept(repaired, step, "timestamp", JSON_STRING);
    }
    repaired = with(repaired, "message", text_of(either(step, "message", "content")));
    if (strcmp(source, "agent") == 0) {
        repaired = with_kept(repaired, step, "model_name", JSON_STRING);
        repaired = with_kept(repaired, step, "reasoning_content", JSON_STRING);
        if (atif_member(step, "metrics")) {
            repaired = with(repaired, "metrics",
                            amounts_of(atif_member(step, "metrics"), amounts, COUNT_OF(amounts)));
        }
    }
    return with_kept(with_work(repaired, step, step_id), step, "extra", JSON_OBJECT);
}
