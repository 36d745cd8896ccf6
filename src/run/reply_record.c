#include "run/reply_record.h"

#include <math.h>

#include "base/json_writer.h"

static const char *const status_names[] = {
    [REPLY_ANSWERED] = "answered",   [REPLY_REFUSED] = "refused", [REPLY_BLOCKED] = "blocked",
    [REPLY_TRUNCATED] = "truncated", [REPLY_EMPTY] = "empty",     [REPLY_GARBLED] = "garbled",
    [REPLY_ERROR] = "error",
};

static void write_extra(const Reply *reply, Str transcript, JsonWriter *json) {
    json_begin_object(json, NULL);
    if (reply->tool_call_count > 0) {
        json_begin_array(json, "tool_calls");
        for (size_t i = 0; i < reply->tool_call_count; i++) {
            json_begin_object(json, NULL);
            json_put_str(json, "id", reply->tool_calls[i].id);
            json_put_str(json, "name", reply->tool_calls[i].name);
            json_put_str(json, "arguments", reply->tool_calls[i].arguments);
            json_end_object(json);
        }
        json_end_array(json);
    }
    if (reply->next_token_count > 0) {
        json_begin_array(json, "next_tokens");
        for (size_t i = 0; i < reply->next_token_count; i++) {
            json_begin_object(json, NULL);
            json_put_str(json, "token", reply->next_tokens[i].token);
            json_put_double(json, "logprob", reply->next_tokens[i].logprob);
            json_end_object(json);
        }
        json_end_array(json);
    }
    if (transcript.ptr) {
        json_put_encoded(json, "transcript", transcript);
    }
    json_end_object(json);
}

bool reply_to_record(const Reply *reply, Str transcript, Buffer *extra, ReplyRecord *record,
                     Error *error) {
    buffer_clear(extra);
    write_extra(reply, transcript, &(JsonWriter){.out = extra});
    *record = (ReplyRecord){
        .status = str_from(status_names[reply->status]),
        .text = reply->text,
        .reasoning = reply->reasoning,
        .reason = reply->reason,
        .served_by = reply->served_by,
        .extra = str_is(buffer_str(extra), "{}") ? (Str){0} : buffer_str(extra),
        .input_tokens = reply->usage.input_tokens,
        .cached_tokens = reply->usage.cached_tokens,
        .output_tokens = reply->usage.output_tokens,
        .reasoning_tokens = reply->usage.reasoning_tokens,
        .cost_usd = reply->usage.cost_usd,
    };
    return buffer_check(extra, error);
}

static bool read_extra(Str encoded, Arena *arena, Reply *reply, Str *transcript, Error *error) {
    json_t *extra = json_parse(encoded, error);
    if (!extra) {
        return error_prefix(error, "a stored reply is damaged");
    }
    const json_t *tokens = json_object_get(extra, "next_tokens");
    TokenChance *chances = arena_alloc(arena, json_array_size(tokens), sizeof *chances);
    reply->next_tokens = chances;
    for (size_t i = 0; chances && i < json_array_size(tokens); i++) {
        const json_t *token = json_array_get(tokens, i);
        chances[reply->next_token_count++] = (TokenChance){
            arena_copy(arena, json_get_str(token, "token")),
            json_get_double(token, "logprob", -INFINITY),
        };
    }
    Buffer text = {0};
    if (json_object_get(extra, "transcript")) {
        json_put_tree(&(JsonWriter){.out = &text}, NULL, json_object_get(extra, "transcript"));
        *transcript = arena_copy(arena, buffer_str(&text));
    }
    bool ok = buffer_check(&text, error);
    buffer_free(&text);
    json_decref(extra);
    return ok;
}

bool reply_from_record(const ReplyRecord *record, Arena *arena, Reply *reply, Str *transcript,
                       Error *error) {
    size_t status = 0;
    while (status < REPLY_ERROR && !str_is(record->status, status_names[status])) {
        status++;
    }
    *reply = (Reply){
        .status = (ReplyStatus)status,
        .text = arena_copy(arena, record->text),
        .reasoning = arena_copy(arena, record->reasoning),
        .reason = arena_copy(arena, record->reason),
        .served_by = arena_copy(arena, record->served_by),
    };
    *transcript = (Str){0};
    return (!record->extra.ptr || read_extra(record->extra, arena, reply, transcript, error)) &&
           arena_check(arena, error);
}
