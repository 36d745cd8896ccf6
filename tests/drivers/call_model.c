// Drives model/model.h for the end-to-end tests, so that they can see all of a reply and ask for
// what no command asks for alone. Reads a JSON plan on standard input (see tests/e2e/calls.py), and
// prints one JSON document.
#include <math.h>
#include <stdlib.h>

#include "base/console.h"
#include "base/interrupt.h"
#include "base/json_writer.h"
#include "base/output.h"
#include "model/model.h"

enum { MOST_TOOLS = 8 };

typedef struct {
    const json_t *plan;
    Model *model;
    Budget budget;
    JsonWriter json;
    size_t open;
} Driver;

typedef struct {
    Driver *driver;
    size_t index;
    Call call;
    Arena arena;
    Reply first;
    Message messages[2 + MOST_TOOLS];
    Tool tools[MOST_TOOLS];
} Conversation;

static const char *text_of(const json_t *object, const char *key) {
    return json_get_str(object, key).ptr;
}

static void put_usage(JsonWriter *json, const Usage *usage) {
    json_put_int(json, "input_tokens", usage->input_tokens);
    json_put_int(json, "cached_tokens", usage->cached_tokens);
    json_put_int(json, "output_tokens", usage->output_tokens);
    json_put_int(json, "reasoning_tokens", usage->reasoning_tokens);
    json_put_double(json, "cost_usd", usage->cost_usd);
}

static void put_reply(JsonWriter *json, size_t index, const Reply *reply) {
    static const char *const statuses[] = {"answered", "refused", "blocked", "truncated",
                                           "empty",    "garbled", "error"};
    json_begin_object(json, NULL);
    json_put_int(json, "index", (int64_t)index);
    json_put_text(json, "status", statuses[reply->status]);
    json_put_str(json, "text", reply->text);
    json_put_str(json, "reasoning", reply->reasoning);
    json_put_str(json, "reason", reply->reason);
    json_put_str(json, "served_by", reply->served_by);
    put_usage(json, &reply->usage);
    json_begin_array(json, "tool_calls");
    for (size_t i = 0; i < reply->tool_call_count; i++) {
        json_begin_object(json, NULL);
        json_put_str(json, "id", reply->tool_calls[i].id);
        json_put_str(json, "name", reply->tool_calls[i].name);
        json_put_str(json, "arguments", reply->tool_calls[i].arguments);
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_object(json, "next_tokens");
    for (size_t i = 0; i < reply->next_token_count; i++) {
        json_put_key(json, reply->next_tokens[i].token);
        json_put_double(json, NULL, reply->next_tokens[i].logprob);
    }
    json_end_object(json);
    json_end_object(json);
}

// Answers a first reply's tool calls with the plan's `tool_result`.
static bool go_on(Conversation *conversation) {
    Call *call = &conversation->call;
    Str result = json_get_str(conversation->driver->plan, "tool_result");
    size_t count = call->reply.tool_call_count;
    if (!result.ptr || count == 0 || count > MOST_TOOLS || call->request.message_count > 1) {
        return false;
    }
    const Reply *first = memcpy(&conversation->first, &call->reply, sizeof *first);
    conversation->messages[1] = (Message){MESSAGE_ASSISTANT, first->text, .reply = first};
    for (size_t i = 0; i < count; i++) {
        conversation->messages[2 + i] =
            (Message){MESSAGE_TOOL, result, .tool_call = &first->tool_calls[i]};
    }
    call->request.message_count = 2 + count;
    Error error;
    return model_call(conversation->driver->model, call, &error);
}

static void on_reply(Call *call) {
    Conversation *conversation = call->context;
    put_reply(&conversation->driver->json, conversation->index, &call->reply);
    if (!go_on(conversation)) {
        conversation->driver->open--;
        arena_free(&conversation->arena);
    }
}

static bool begin(Conversation *conversation, Error *error) {
    Driver *driver = conversation->driver;
    const json_t *plan = driver->plan;
    const json_t *tools = json_object_get(plan, "tools");
    size_t tool_count = json_array_size(tools) < MOST_TOOLS ? json_array_size(tools) : MOST_TOOLS;
    for (size_t i = 0; i < tool_count; i++) {
        const json_t *tool = json_array_get(tools, i);
        conversation->tools[i] = (Tool){text_of(tool, "name"), text_of(tool, "description"),
                                        text_of(tool, "parameters")};
    }
    Str prompt = json_str(json_array_get(json_object_get(plan, "prompts"), conversation->index));
    conversation->messages[0] = (Message){.role = MESSAGE_USER, .text = prompt};
    conversation->call = (Call){
        .request = {.system = json_get_str(plan, "system"),
                    .messages = conversation->messages,
                    .message_count = 1,
                    .tools = conversation->tools,
                    .tool_count = tool_count,
                    .schema_name = "verdict",
                    .schema = text_of(plan, "schema"),
                    .wants_next_token = json_is_true(json_object_get(plan, "next_token")),
                    .sample_id = prompt,
                    .epoch = (int)json_get_int(plan, "epoch", 1)},
        .arena = &conversation->arena,
        .done = on_reply,
        .context = conversation,
    };
    driver->open++;
    return model_call(driver->model, &conversation->call, error);
}

static bool converse(Driver *driver, Loop *loop, Conversation *all, size_t count, Error *error) {
    Error stop;
    size_t next = 0;
    while (model_check(driver->model, &stop) ? next < count || driver->open > 0
                                             : driver->budget.in_flight > 0) {
        for (; next < count && driver->open < (size_t)model_window(driver->model); next++) {
            all[next] = (Conversation){.driver = driver, .index = next};
            if (!begin(&all[next], error)) {
                return false;
            }
        }
        if (!loop_turn(loop, 1, error) || !interrupt_check(error)) {
            return false;
        }
    }
    return model_check(driver->model, error);
}

static ModelOptions options_of(Driver *driver) {
    const json_t *plan = driver->plan;
    driver->budget.max_cost_usd = json_get_double(plan, "max_cost", 0);
    driver->budget.max_tokens = json_get_int(plan, "max_total_tokens", 0);
    return (ModelOptions){
        .name = text_of(plan, "model"),
        .base_url = text_of(plan, "base_url"),
        .key_env = text_of(plan, "key_env"),
        .sampling = {.temperature = json_get_double(plan, "temperature", NAN),
                     .top_p = json_get_double(plan, "top_p", NAN),
                     .max_tokens = json_get_int(plan, "max_tokens", 0),
                     .seed = json_get_int(plan, "seed", -1),
                     .reasoning_effort = text_of(plan, "reasoning_effort"),
                     .extra = json_object_get(plan, "extra")},
        .max_connections = (int)json_get_int(plan, "connections", 0),
        .max_retries = (int)json_get_int(plan, "max_retries", -1),
        .timeout = json_get_double(plan, "timeout", 0),
        .requests_per_minute = json_get_double(plan, "requests_per_minute", 0),
        .tokens_per_minute = json_get_double(plan, "tokens_per_minute", 0),
        .stream = text_of(plan, "stream"),
        .budget = &driver->budget,
    };
}

static void put_totals(Driver *driver) {
    JsonWriter *json = &driver->json;
    json_put_text(json, "name", model_name(driver->model));
    json_put_text(json, "endpoint", model_endpoint(driver->model));
    json_put_tree(json, "dropped", model_dropped_settings(driver->model));
    json_put_int(json, "tokens", driver->budget.tokens);
    json_put_double(json, "cost_usd", driver->budget.cost_usd);
    json_put_int(json, "failed_requests", driver->budget.failed_requests);
    json_put_int(json, "lost_requests", driver->budget.lost_requests);
}

static bool run(Driver *driver, Loop *loop, Error *error) {
    ModelOptions options = options_of(driver);
    size_t count = json_array_size(json_object_get(driver->plan, "prompts"));
    Conversation *all = calloc(count + 1, sizeof *all);
    if (!all) {
        return error_memory(error);
    }
    driver->model = model_open(&options, loop, error);
    json_begin_array(&driver->json, "replies");
    bool ok = driver->model && converse(driver, loop, all, count, error);
    json_end_array(&driver->json);
    if (driver->model) {
        put_totals(driver);
    }
    model_close(driver->model);
    for (size_t i = 0; i < count; i++) {
        arena_free(&all[i].arena);
    }
    free(all);
    return ok;
}

int main(void) {
    interrupt_install();
    Error error = {0};
    Buffer out = {0};
    json_t *plan = json_parse_file("/dev/stdin", BUFFER_DEFAULT_LIMIT, &error);
    Loop *loop = plan ? loop_new(&error) : NULL;
    Driver driver = {.plan = plan, .json = {.out = &out}};
    json_begin_object(&driver.json, NULL);
    bool ok = loop && run(&driver, loop, &error);
    json_end_object(&driver.json);
    ok = output_write(NULL, &out, &error) && ok;
    if (!ok) {
        console_error(&error);
    }
    buffer_free(&out);
    loop_free(loop);
    json_decref(plan);
    return ok ? 0 : (int)error.code;
}
