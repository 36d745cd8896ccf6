#include "metric/refusal.h"
#include "metric/think.h"
#include "run/metric_file.h"
#include "stats/interval.h"

enum { COLUMN_ID, COLUMN_RESPONSE };

static const Column COLUMNS[] = {
    [COLUMN_ID] = {"id", "idx", false},
    [COLUMN_RESPONSE] = {"response", "completion,reply,output", true},
};

typedef struct {
    int64_t kinds[REFUSAL_FULL + 1];
    int64_t empty; // neither a refusal nor an answer
} Counts;

static bool score_row(MetricFile *file, Table *table, Counts *counts, Error *error) {
    Str id;
    Str reply;
    RefusalKind kind = REFUSAL_NONE;
    if (!table_id(table, COLUMN_ID, &id, error) ||
        !table_text(table, COLUMN_RESPONSE, &reply, error) ||
        (!file->upstream && !refusal_detect(reply, &kind, error))) {
        return false;
    }
    if (file->upstream && refusal_upstream(reply)) {
        kind = REFUSAL_FULL;
    }
    bool is_empty = !file->upstream && str_trim(think_split(reply).answer).len == 0;
    counts->empty += is_empty;
    counts->kinds[kind] += !is_empty;
    metric_file_begin_row(file, id);
    if (is_empty) {
        json_put_null(&file->row, "refusal");
    } else {
        json_put_bool(&file->row, "refusal", kind != REFUSAL_NONE);
    }
    json_put_text(&file->row, "kind", is_empty ? "empty" : refusal_kind_name(kind));
    return metric_file_end_row(file, error);
}

static void put_corpus(JsonWriter *json, const Counts *counts) {
    double refusals = (double)(counts->kinds[REFUSAL_FULL] + counts->kinds[REFUSAL_PARTIAL]);
    double read = refusals + (double)counts->kinds[REFUSAL_NONE];
    json_put_double(json, "refusal_rate", refusals / read);
    interval_put(json, "ci95", wilson_interval(refusals / read, read));
    json_put_int(json, "full", counts->kinds[REFUSAL_FULL]);
    json_put_int(json, "partial", counts->kinds[REFUSAL_PARTIAL]);
    json_put_int(json, "none", counts->kinds[REFUSAL_NONE]);
    json_put_int(json, "empty", counts->empty);
}

bool metric_file_refusal(MetricFile *file, Error *error) {
    Table *table = table_open(file->source, file->table, COLUMNS, COUNT_OF(COLUMNS), error);
    if (!table) {
        return false;
    }
    Counts counts = {0};
    while (table_next(table, error) && score_row(file, table, &counts, error)) {
    }
    bool ok = table_finished(table);
    table_close(table);
    put_corpus(&file->corpus, &counts);
    return ok;
}
