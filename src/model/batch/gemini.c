// Gemini's batches, with the requests inline.
#include "model/dialects/gemini.h"

#include "model/batch/wire.h"

#define LABEL_PREFIX "assay-"

static void begin(const char *label, Buffer *draft) {
    buffer_printf(draft,
                  "{\"batch\":{\"displayName\":\"" LABEL_PREFIX
                  "%s\",\"inputConfig\":{\"requests\":{\"requests\":[",
                  label);
}

static void add(const Exchange *exchange, Str id, bool is_first, Buffer *draft) {
    buffer_append(draft, is_first ? STR("{\"request\":") : STR(",{\"request\":"));
    exchange_encode(exchange, draft);
    buffer_append(draft, STR(",\"metadata\":{\"key\":"));
    json_put_str(&(JsonWriter){.out = draft}, NULL, id);
    buffer_append(draft, STR("}}"));
}

static void end(const char *label, Buffer *draft) {
    (void)label;
    buffer_append(draft, STR("]}}}}"));
}

static void aim_at_creation(BatchLink *link) {
    batch_link_aim(link, "", STR(""), "");
    gemini_append_model(&link->model->target, &link->url);
    buffer_append(&link->url, STR(":batchGenerateContent"));
}

// The API writes 64-bit numbers as text.
static int64_t count_at(const json_t *root, const char *path) {
    int64_t count = 0;
    bool is_text = str_to_int(json_str(json_at(root, path)), &count);
    return is_text && count > 0 && count < INT32_MAX ? count : exchange_count(root, path);
}

static BatchFacts read_facts(const json_t *batch) {
    const json_t *metadata = json_object_get(batch, "metadata");
    Str state = json_get_str(metadata, "state");
    Str name = json_get_str(metadata, "displayName");
    bool has_succeeded = str_ends_with(state, "_SUCCEEDED");
    return (BatchFacts){
        .id = json_get_str(batch, "name"),
        .label = str_after(name, strlen(LABEL_PREFIX)),
        .status = state,
        .has_ended = has_succeeded || str_ends_with(state, "_FAILED") ||
                     str_ends_with(state, "_CANCELLED") || str_ends_with(state, "_EXPIRED") ||
                     json_is_true(json_object_get(batch, "done")),
        .is_whole = has_succeeded,
        .requests = count_at(metadata, "batchStats.requestCount"),
        .done = count_at(metadata, "batchStats.successfulRequestCount") +
                count_at(metadata, "batchStats.failedRequestCount"),
        .error = json_object_get(batch, "error"),
    };
}

static Str next_page(const json_t *page) {
    return json_get_str(page, "nextPageToken");
}

// Downloads have "/download" before the API's version, with which the base URL ends.
static void aim_at_file(BatchLink *link, Str file) {
    Str base = link->model->target.base.plain;
    const char *version = strrchr(base.ptr, '/');
    buffer_clear(&link->url);
    buffer_printf(&link->url, "%.*s/download%s/", (int)(version - base.ptr), base.ptr, version);
    dialect_append_name(&link->url, file);
    buffer_append(&link->url, STR(":download?alt=media"));
}

static bool fetch(BatchLink *link, const json_t *batch, LineVisitor *visit, void *context,
                  Error *error) {
    const json_t *output = json_at(batch, "metadata.output");
    output = json_object_size(output) > 0 ? output : json_object_get(batch, "response");
    Str file = json_get_str(output, "responsesFile");
    if (file.len > 0) {
        aim_at_file(link, file);
        return batch_link_download(link, visit, context, error);
    }
    const json_t *lines = json_at(output, "inlinedResponses.inlinedResponses");
    for (size_t i = 0; i < json_array_size(lines); i++) {
        if (!visit(context, json_array_get(lines, i), error)) {
            return false;
        }
    }
    return true;
}

// A result's error has a code of gRPC's.
static int status_of(int64_t code) {
    static const int statuses[] = {500, 499, 500, 400, 504, 404, 409, 403, 429,
                                   400, 409, 400, 501, 500, 503, 500, 401};
    if (code >= 400 && code < 600) {
        return (int)code;
    }
    return code < (int64_t)COUNT_OF(statuses) ? statuses[code] : 500;
}

static BatchLine read_line(json_t *line) {
    Str key = json_get_str(line, "key");
    BatchLine read = {.id = key.len > 0 ? key : json_str(json_at(line, "metadata.key"))};
    bool has_failed = json_object_size(json_object_get(line, "error")) > 0;
    read.status = has_failed ? status_of(exchange_count(line, "error.code")) : 200;
    read.body = has_failed ? line : json_object_get(line, "response");
    return read;
}

const BatchWire gemini_batches = {
    .most_requests = 5000, // the results come as one document, which must fit in memory
    .most_bytes = 20000000,
    .keeps_label = true,
    .begin = begin,
    .add = add,
    .end = end,
    .aim_at_creation = aim_at_creation,
    .path = "/",
    .read_facts = read_facts,
    .list_path = "/batches?pageSize=100",
    .list_key = "operations",
    .page_parameter = "pageToken",
    .next_page = next_page,
    .fetch = fetch,
    .read_line = read_line,
};
