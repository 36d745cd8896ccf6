// Anthropic's Message Batches. They carry no label, so only the ids in the results show whose a
// batch is.
#include "model/batch/wire.h"

#define BATCHES "/v1/messages/batches"

static void begin(const char *label, Buffer *draft) {
    (void)label;
    buffer_append(draft, STR("{\"requests\":["));
}

static void add(const Exchange *exchange, Str id, bool is_first, Buffer *draft) {
    buffer_append(draft, is_first ? STR("{\"custom_id\":") : STR(",{\"custom_id\":"));
    json_put_str(&(JsonWriter){.out = draft}, NULL, id);
    buffer_append(draft, STR(",\"params\":"));
    exchange_encode(exchange, draft);
    buffer_append_char(draft, '}');
}

static void end(const char *label, Buffer *draft) {
    (void)label;
    buffer_append(draft, STR("]}"));
}

static void aim_at_creation(BatchLink *link) {
    batch_link_aim(link, BATCHES, STR(""), "");
}

static BatchFacts read_facts(const json_t *batch) {
    const json_t *counts = json_object_get(batch, "request_counts");
    int64_t done = exchange_count(counts, "succeeded") + exchange_count(counts, "errored") +
                   exchange_count(counts, "canceled") + exchange_count(counts, "expired");
    Str status = json_get_str(batch, "processing_status");
    return (BatchFacts){
        .id = json_get_str(batch, "id"),
        .status = status,
        .created = json_get_str(batch, "created_at"),
        .has_ended = str_is(status, "ended"),
        .is_whole = str_is(status, "ended"),
        .requests = done + exchange_count(counts, "processing"),
        .done = done,
    };
}

// The key goes along, so `results_url` is followed only below the base URL. Behind a gateway it
// names Anthropic's own host, and the documented path serves.
static bool fetch(BatchLink *link, const json_t *batch, LineVisitor *visit, void *context,
                  Error *error) {
    Str url = json_get_str(batch, "results_url");
    batch_link_aim(link, "/", STR(""), "");
    if (str_starts_with(url, buffer_text(&link->url))) {
        buffer_append(&link->url, str_after(url, link->url.len));
    } else {
        batch_link_aim(link, BATCHES "/", json_get_str(batch, "id"), "/results");
    }
    return batch_link_download(link, visit, context, error);
}

static int status_of(Str error_type) {
    static const struct {
        const char *type;
        int status;
    } known[] = {
        {"invalid_request_error", 400}, {"authentication_error", 401}, {"billing_error", 402},
        {"permission_error", 403},      {"not_found_error", 404},      {"request_too_large", 413},
        {"rate_limit_error", 429},      {"timeout_error", 504},        {"overloaded_error", 529},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (str_is(error_type, known[i].type)) {
            return known[i].status;
        }
    }
    return 500;
}

static BatchLine read_line(json_t *line) {
    BatchLine read = {.id = json_get_str(line, "custom_id")};
    json_t *result = json_object_get(line, "result");
    Str type = json_get_str(result, "type");
    if (str_is(type, "succeeded")) {
        read.status = 200;
        read.body = json_object_get(result, "message");
    } else if (str_is(type, "errored")) {
        read.body = json_at(result, "error.error") ? json_object_get(result, "error") : result;
        read.status = status_of(json_str(json_at(read.body, "error.type")));
    } else {
        read.excuse = type;
    }
    return read;
}

const BatchWire anthropic_batches = {
    .most_requests = 100000,
    .most_bytes = 256000000,
    .begin = begin,
    .add = add,
    .end = end,
    .aim_at_creation = aim_at_creation,
    .path = BATCHES "/",
    .read_facts = read_facts,
    .list_path = BATCHES "?limit=100",
    .list_key = "data",
    .page_parameter = "after_id",
    .next_page = batch_page_after_last,
    .fetch = fetch,
    .read_line = read_line,
};
