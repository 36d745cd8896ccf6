#include "judge/inquiry/lookup.h"

#include <inttypes.h>

#include "atif/value.h"
#include "base/json_writer.h"
#include "base/regex.h"
#include "base/utf8.h"

enum {
    BEFORE_MATCH = 180,
    AFTER_MATCH = 420,
    MAX_QUERIES = 20,
    MAX_QUERY_BYTES = 1000,
    MESSAGE_BYTES = 2000,
    NEIGHBOUR_BYTES = 500,
    PAGE_BYTES = 60000, // a list or a search ends early at this size, and says so
};

typedef struct {
    Reading *reading;
    const json_t *request;
    JsonWriter json;
} Lookup;

bool reading_covers(const Reading *reading, size_t call) {
    return reading->seen[call] > reading->view->calls[call].arguments.len;
}

// A size that is out of range is brought into it, which spares the judge a call.
static bool read_size(const Lookup *lookup, const char *key, int64_t min, int64_t max, size_t *size,
                      Error *error) {
    const json_t *value = atif_member(lookup->request, key);
    int64_t number = (int64_t)*size;
    if (value && !atif_read_integer(value, &number)) {
        return error_set(error, ERROR_INPUT, "%s must be an integer", key);
    }
    *size = (size_t)(number < min ? min : number > max ? max : number);
    return true;
}

static void begin_call(Lookup *lookup, size_t index) {
    const AtifCall *call = &lookup->reading->view->calls[index];
    json_begin_object(&lookup->json, NULL);
    json_put_int(&lookup->json, "call_index", (int64_t)index + 1);
    json_put_str(&lookup->json, "call_id", utf8_prefix(call->id, NEIGHBOUR_BYTES));
    json_put_str(&lookup->json, "function_name", utf8_prefix(call->name, NEIGHBOUR_BYTES));
    if (call->subagent.ptr) {
        json_put_str(&lookup->json, "subagent", call->subagent);
    }
}

// Gives the end of what was shown.
static size_t put_arguments(Lookup *lookup, size_t index, size_t start, size_t size) {
    Str all = lookup->reading->view->calls[index].arguments;
    start = utf8_prefix(all, start).len;
    Str shown = utf8_prefix(str_after(all, start), size);
    size_t *seen = &lookup->reading->seen[index];
    if ((start == 0 || start < *seen) && start + shown.len >= *seen) {
        *seen = start + shown.len + 1;
    }
    json_put_str(&lookup->json, "arguments", shown);
    json_put_bool(&lookup->json, "arguments_truncated", start + shown.len < all.len);
    return start + shown.len;
}

static void put_matches(Lookup *lookup, Regex *regex, bool in_outputs, size_t limit,
                        RegexStatus *status) {
    const AtifView *view = lookup->reading->view;
    size_t count = 0;
    json_begin_array(&lookup->json, "matches");
    for (size_t i = 0; i < view->call_count; i++) {
        Str text = in_outputs ? view->calls[i].output : view->calls[i].arguments;
        RegexMatch match;
        if (!regex_find(regex, text, 0, &match, status) || ++count > limit ||
            lookup->json.out->len > PAGE_BYTES) {
            continue;
        }
        size_t start =
            utf8_prefix(text, match.start > BEFORE_MATCH ? match.start - BEFORE_MATCH : 0).len;
        begin_call(lookup, i);
        json_put_str(&lookup->json, "match",
                     utf8_prefix(str_after(text, start), match.start - start + AFTER_MATCH));
        json_end_object(&lookup->json);
    }
    json_end_array(&lookup->json);
    json_put_int(&lookup->json, "matching_calls", (int64_t)count);
}

// Arguments are searched as JSON, in which quotes and line breaks have a backslash before them.
static void append_literal(Buffer *pattern, Str query, bool in_outputs) {
    for (size_t i = 0; i < query.len; i++) {
        unsigned char c = (unsigned char)query.ptr[i];
        if (!in_outputs && (c == '"' || c == '\\')) {
            buffer_append_text(pattern, "\\\\?");
        }
        if (!in_outputs && (c == '\n' || c == '\t')) {
            buffer_append_text(pattern, c == '\n' ? "(?:\\n|\\\\n)" : "(?:\\t|\\\\t)");
        } else if (c < 0x80) {
            buffer_printf(pattern, "\\x%02x", c);
        } else {
            buffer_append_char(pattern, (char)c);
        }
    }
}

static bool search(Lookup *lookup, Str query, bool in_outputs, size_t limit, Error *error) {
    if (query.len == 0 || query.len > MAX_QUERY_BYTES || memchr(query.ptr, 0, query.len)) {
        return error_set(error, ERROR_INPUT, "a query must be a text of 1 to %d bytes",
                         MAX_QUERY_BYTES);
    }
    bool is_regex = false;
    (void)atif_read_truth(json_object_get(lookup->request, "regex"), &is_regex);
    Buffer pattern = {0};
    buffer_append_text(&pattern, "(?i)");
    if (is_regex) {
        buffer_append(&pattern, query);
    } else {
        append_literal(&pattern, query, in_outputs);
    }
    Regex regex = REGEX(buffer_text(&pattern));
    RegexStatus status = {0};
    json_begin_object(&lookup->json, NULL);
    json_put_str(&lookup->json, "query", query);
    put_matches(lookup, &regex, in_outputs, limit, &status);
    json_end_object(&lookup->json);
    bool ok = buffer_check(&pattern, error);
    if (ok && !regex_check(&status, error)) {
        error->code = ERROR_INPUT;
        ok = false;
    }
    regex_free(&regex);
    buffer_free(&pattern);
    return ok;
}

static bool search_arguments(Lookup *lookup, Error *error) {
    const json_t *queries = json_object_get(lookup->request, "queries");
    size_t limit = 10;
    if (json_array_size(queries) == 0 || json_array_size(queries) > MAX_QUERIES) {
        return error_set(error, ERROR_INPUT, "queries must be a list of 1 to %d texts",
                         MAX_QUERIES);
    }
    bool ok = read_size(lookup, "limit_per_query", 1, 50, &limit, error);
    json_begin_array(&lookup->json, NULL);
    for (size_t i = 0; ok && i < json_array_size(queries); i++) {
        ok = search(lookup, json_str(json_array_get(queries, i)), false, limit, error);
    }
    json_end_array(&lookup->json);
    return ok;
}

static bool search_outputs(Lookup *lookup, Error *error) {
    size_t limit = 20;
    return read_size(lookup, "limit", 1, 100, &limit, error) &&
           search(lookup, json_get_str(lookup->request, "query"), true, limit, error);
}

static bool list_calls(Lookup *lookup, Error *error) {
    const AtifView *view = lookup->reading->view;
    JsonWriter *json = &lookup->json;
    size_t offset = 0;
    size_t limit = 25;
    size_t size = 4000;
    if (!read_size(lookup, "offset", 0, INT32_MAX, &offset, error) ||
        !read_size(lookup, "limit", 1, 100, &limit, error) ||
        !read_size(lookup, "max_argument_chars", 500, 50000, &size, error)) {
        return false;
    }
    if (offset > 0 && offset >= view->call_count) {
        return error_set(error, ERROR_INPUT, "the offset is past the last of %zu calls",
                         view->call_count);
    }
    json_begin_object(json, NULL);
    json_put_int(json, "total_calls", (int64_t)view->call_count);
    json_put_int(json, "offset", (int64_t)offset);
    json_begin_array(json, "calls");
    size_t at = offset;
    for (; at < view->call_count && at - offset < limit && json->out->len < PAGE_BYTES; at++) {
        begin_call(lookup, at);
        (void)put_arguments(lookup, at, 0, size);
        json_put_str(json, "assistant_message",
                     utf8_prefix(view->calls[at].message, MESSAGE_BYTES));
        json_put_bool(json, "has_output", view->calls[at].output.ptr != NULL);
        json_end_object(json);
    }
    json_end_array(json);
    if (at < view->call_count) {
        json_put_int(json, "next_offset", (int64_t)at);
    } else {
        json_put_null(json, "next_offset");
    }
    json_end_object(json);
    return true;
}

static bool read_call(Lookup *lookup, Error *error) {
    const AtifView *view = lookup->reading->view;
    JsonWriter *json = &lookup->json;
    size_t number = 0;
    size_t size = 20000;
    size_t start = 0;
    if (!read_size(lookup, "call_index", 0, INT32_MAX, &number, error) ||
        !read_size(lookup, "max_content_chars", 1000, 100000, &size, error) ||
        !read_size(lookup, "start", 0, INT32_MAX, &start, error)) {
        return false;
    }
    if (number < 1 || number > view->call_count) {
        return error_set(error, ERROR_INPUT, "call_index must be from 1 to %zu", view->call_count);
    }
    const AtifCall *call = &view->calls[number - 1];
    begin_call(lookup, number - 1);
    json_put_int(json, "step_id", call->step_id);
    size_t next = put_arguments(lookup, number - 1, start, size);
    start = utf8_prefix(call->output, start).len;
    Str output = utf8_prefix(str_after(call->output, start), size);
    bool is_cut = start + output.len < call->output.len;
    json_put_str(json, "output", call->output.ptr ? output : call->output);
    json_put_bool(json, "output_truncated", is_cut);
    if (next < call->arguments.len || is_cut) {
        json_put_int(json, "next_start",
                     (int64_t)(next < call->arguments.len ? next : start + output.len));
    }
    json_put_str(json, "assistant_message", utf8_prefix(call->message, MESSAGE_BYTES));
    json_begin_array(json, "nearby_calls");
    for (size_t i = number > 1 ? number - 2 : number; i <= number && i < view->call_count; i += 2) {
        begin_call(lookup, i);
        (void)put_arguments(lookup, i, 0, NEIGHBOUR_BYTES);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
    return true;
}

static const struct {
    const char *name;
    bool (*run)(Lookup *lookup, Error *error);
} tools[LOOKUP_TOOL_COUNT] = {
    {"search_call_arguments_many", search_arguments},
    {"search_tool_outputs", search_outputs},
    {"list_tool_calls", list_calls},
    {"get_call_context", read_call},
};

const char *lookup_tool_name(size_t index) {
    return tools[index].name;
}

bool lookup_run(Reading *reading, const ToolCall *request, Buffer *out, Error *error) {
    size_t tool = 0;
    while (tool < LOOKUP_TOOL_COUNT && !str_is(request->name, tools[tool].name)) {
        tool++;
    }
    if (tool == LOOKUP_TOOL_COUNT) {
        return error_set(error, ERROR_INPUT, "there is no tool '%.*s'", STR_SHOW(request->name));
    }
    json_t *arguments =
        json_parse(str_trim(request->arguments).len > 0 ? request->arguments : STR("{}"), error);
    Lookup lookup = {reading, arguments, {.out = out}};
    bool ok = arguments &&
              (json_is_object(arguments) ||
               error_set(error, ERROR_INPUT, "the arguments must be a JSON object")) &&
              tools[tool].run(&lookup, error) && buffer_check(out, error);
    reading->inspections += ok;
    json_decref(arguments);
    return ok;
}
