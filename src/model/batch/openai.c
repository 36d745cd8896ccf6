// OpenAI's batches: a file of requests goes up, and two files of results come down.
#include <stdio.h>

#include "model/batch/wire.h"

// No line of JSON can start with two dashes, so no request can be taken for the boundary.
static void begin(const char *label, Buffer *draft) {
    buffer_printf(draft,
                  "--%s\r\nContent-Disposition: form-data; name=\"purpose\"\r\n\r\nbatch\r\n"
                  "--%s\r\nContent-Disposition: form-data; name=\"file\"; "
                  "filename=\"assay-%s.jsonl\"\r\nContent-Type: application/jsonl\r\n\r\n",
                  label, label, label);
}

static void put_endpoint(JsonWriter *json, const char *key, const Exchange *exchange) {
    Buffer endpoint = {0};
    buffer_append(&endpoint, STR("/v1"));
    exchange->target->dialect->route(exchange, &endpoint);
    json_put_str(json, key, buffer_str(&endpoint));
    json->out->failed |= endpoint.failed;
    buffer_free(&endpoint);
}

static void add(const Exchange *exchange, Str id, bool is_first, Buffer *draft) {
    (void)is_first;
    JsonWriter json = {.out = draft};
    json_begin_object(&json, NULL);
    json_put_str(&json, "custom_id", id);
    json_put_text(&json, "method", "POST");
    put_endpoint(&json, "url", exchange);
    buffer_append(draft, STR(",\"body\":"));
    exchange_encode(exchange, draft);
    buffer_append(draft, STR("}\n"));
}

static void end(const char *label, Buffer *draft) {
    buffer_printf(draft, "\r\n--%s--\r\n", label);
}

static bool upload(BatchLink *link, const char *label, Buffer *draft, Error *error) {
    char content_type[128];
    (void)snprintf(content_type, sizeof content_type, "multipart/form-data; boundary=%s", label);
    batch_link_aim(link, "/files", STR(""), "");
    json_t *file = batch_link_upload(link, content_type, buffer_str(draft), error);
    if (!file) {
        return false;
    }
    buffer_free(draft);
    JsonWriter json = {.out = draft};
    json_begin_object(&json, NULL);
    json_put_str(&json, "input_file_id", json_get_str(file, "id"));
    put_endpoint(&json, "endpoint", &(Exchange){.target = &link->model->target});
    json_put_text(&json, "completion_window", "24h");
    json_begin_object(&json, "metadata");
    json_put_text(&json, "assay", label);
    json_end_object(&json);
    json_end_object(&json);
    json_decref(file);
    return true;
}

static void aim_at_creation(BatchLink *link) {
    batch_link_aim(link, "/batches", STR(""), "");
}

static BatchFacts read_facts(const json_t *batch) {
    Str status = json_get_str(batch, "status");
    return (BatchFacts){
        .id = json_get_str(batch, "id"),
        .label = json_str(json_at(batch, "metadata.assay")),
        .status = status,
        .has_ended = str_is_among(status, STR("completed,failed,expired,cancelled"), ','),
        .is_whole = str_is(status, "completed"),
        .requests = exchange_count(batch, "request_counts.total"),
        .done = exchange_count(batch, "request_counts.completed") +
                exchange_count(batch, "request_counts.failed"),
        .error = json_at(batch, "errors.data.0"),
    };
}

static bool fetch(BatchLink *link, const json_t *batch, LineVisitor *visit, void *context,
                  Error *error) {
    static const char *const files[] = {"output_file_id", "error_file_id"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        Str file = json_get_str(batch, files[i]);
        batch_link_aim(link, "/files/", file, "/content");
        if (file.len > 0 && !batch_link_download(link, visit, context, error)) {
            return false;
        }
    }
    return true;
}

static BatchLine read_line(json_t *line) {
    BatchLine read = {.id = json_get_str(line, "custom_id")};
    int64_t status = exchange_count(line, "response.status_code");
    Str code = json_str(json_at(line, "error.code"));
    if (status >= 200 && status < 600) {
        read.status = (int)status;
        read.body = json_at(line, "response.body");
    } else if (str_starts_with(code, "batch_")) {
        read.excuse = code;
    } else {
        read.status = 400;
        read.body = line;
    }
    return read;
}

const BatchWire openai_batches = {
    .most_requests = 50000,
    .most_bytes = 200000000,
    .keeps_label = true,
    .begin = begin,
    .add = add,
    .end = end,
    .upload = upload,
    .aim_at_creation = aim_at_creation,
    .path = "/batches/",
    .read_facts = read_facts,
    .list_path = "/batches?limit=100",
    .list_key = "data",
    .page_parameter = "after",
    .next_page = batch_page_after_last,
    .fetch = fetch,
    .read_line = read_line,
};
