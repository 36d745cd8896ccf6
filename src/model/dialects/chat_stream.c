#include "model/dialects/chat.h"

static void copy(Assembly *assembly, json_t *to, const json_t *from, const char *key) {
    assembly_set(assembly, to, key, json_object_get(from, key));
}

// Fields that we do not know may be signatures, which the server wants back.
static void copy_others(Assembly *assembly, json_t *to, json_t *from, const char *const *except) {
    const char *key;
    json_t *value;
    json_object_foreach(from, key, value) {
        const char *const *known = except;
        while (*known && strcmp(*known, key) != 0) {
            known++;
        }
        if (!*known) {
            assembly_set(assembly, to, key, value);
        }
    }
}

// Some servers give no index, or 0 for every call; a new id then starts a new call.
static json_t *call_for(Assembly *assembly, json_t *calls, const json_t *piece) {
    enum { LOOKED_BACK = 64 };
    size_t count = json_array_size(calls);
    Str id = json_get_str(piece, "id");
    int64_t index = json_get_int(piece, "index", 0);
    for (size_t back = 1; back <= count && back <= LOOKED_BACK; back++) {
        json_t *call = json_array_get(calls, count - back);
        Str known = json_get_str(call, "id");
        if (json_get_int(call, "index", 0) == index &&
            (id.len == 0 || known.len == 0 || str_equal(id, known))) {
            return call;
        }
    }
    return assembly_item(assembly, calls, count);
}

static void absorb_tool_calls(Assembly *assembly, json_t *message, const json_t *pieces) {
    for (size_t i = 0; i < json_array_size(pieces); i++) {
        json_t *piece = json_array_get(pieces, i);
        json_t *call = call_for(assembly, assembly_array(assembly, message, "tool_calls"), piece);
        copy_others(assembly, call, piece, (const char *const[]){"function", NULL});
        json_t *function = assembly_object(assembly, call, "function");
        const json_t *added = json_object_get(piece, "function");
        copy(assembly, function, added, "name");
        if (json_is_object(json_object_get(added, "arguments"))) {
            copy(assembly, function, added, "arguments");
        }
        assembly_append(assembly, function, "arguments", json_get_str(added, "arguments"));
    }
}

static void absorb_reasoning_details(Assembly *assembly, json_t *message, const json_t *pieces) {
    for (size_t i = 0; i < json_array_size(pieces); i++) {
        json_t *piece = json_array_get(pieces, i);
        json_t *details = assembly_array(assembly, message, "reasoning_details");
        size_t count = json_array_size(details);
        json_t *detail = count > 0 ? json_array_get(details, count - 1) : NULL;
        if (!detail || json_object_get(piece, "data") ||
            !str_equal(json_get_str(detail, "type"), json_get_str(piece, "type")) ||
            json_get_int(detail, "index", 0) != json_get_int(piece, "index", 0)) {
            detail = assembly_item(assembly, details, count);
        }
        copy_others(assembly, detail, piece, (const char *const[]){"text", "summary", NULL});
        assembly_append(assembly, detail, "text", json_get_str(piece, "text"));
        assembly_append(assembly, detail, "summary", json_get_str(piece, "summary"));
    }
}

static void absorb_content_parts(Assembly *assembly, json_t *message, const json_t *parts) {
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const json_t *part = json_array_get(parts, i);
        assembly_append(assembly, message, "content", json_get_str(part, "text"));
        assembly_append(assembly, message, "reasoning", json_str(json_at(part, "thinking.0.text")));
    }
}

static void absorb_delta(Assembly *assembly, json_t *message, json_t *delta) {
    enum { TEXT_FIELDS = 4 };
    static const char *const fields[] = {
        "content",    "refusal",           "reasoning", "reasoning_content",
        "tool_calls", "reasoning_details", NULL};
    for (size_t i = 0; i < TEXT_FIELDS; i++) {
        assembly_append(assembly, message, fields[i], json_get_str(delta, fields[i]));
    }
    absorb_content_parts(assembly, message, json_object_get(delta, "content"));
    absorb_tool_calls(assembly, message, json_object_get(delta, "tool_calls"));
    absorb_reasoning_details(assembly, message, json_object_get(delta, "reasoning_details"));
    copy_others(assembly, message, delta, fields);
}

static void absorb_choice(Assembly *assembly, const json_t *piece) {
    json_t *choices = assembly_array(assembly, assembly->root, "choices");
    json_t *choice = assembly_item(assembly, choices, 0);
    json_t *delta = json_object_get(piece, "delta");
    // Some servers put the text under `message` instead; others repeat the deltas there.
    if (json_is_object(delta)) {
        assembly_set(assembly, choice, "has_deltas", json_true());
    } else if (!json_object_get(choice, "has_deltas")) {
        delta = json_object_get(piece, "message");
    }
    if (json_is_object(delta)) {
        absorb_delta(assembly, assembly_object(assembly, choice, "message"), delta);
    }
    assembly_append(assembly, choice, "text", json_get_str(piece, "text"));
    copy(assembly, choice, piece, "error");
    copy(assembly, choice, piece, "native_finish_reason");
    // A filter may flag text after it was sent, and no later reason takes that back.
    if (chat_status_of(json_get_str(choice, "finish_reason"), false) != REPLY_BLOCKED) {
        copy(assembly, choice, piece, "finish_reason");
    }
    assembly->has_ending |= json_get_str(piece, "finish_reason").len > 0;
}

void chat_absorb(Assembly *assembly, const SseEvent *event, json_t *data) {
    json_t *root = assembly->root;
    if (str_is(str_trim(event->data), "[DONE]")) {
        assembly->is_complete = true;
        return;
    }
    if (!json_is_object(data)) {
        assembly->is_garbled = !str_is(event->name, "ping");
        return;
    }
    copy(assembly, root, data, "model");
    copy(assembly, root, data, "usage");
    copy(assembly, root, data, "error");
    bool is_error = str_is(event->name, "error") || str_is(json_get_str(data, "object"), "error");
    if (is_error && !json_object_get(root, "error")) {
        assembly_set(assembly, root, "error", data);
    }
    assembly->is_complete = json_object_get(root, "error") != NULL;
    const json_t *pieces = json_object_get(data, "choices");
    for (size_t i = 0; i < json_array_size(pieces); i++) {
        if (json_get_int(json_array_get(pieces, i), "index", 0) == 0) {
            absorb_choice(assembly, json_array_get(pieces, i));
        }
    }
}
