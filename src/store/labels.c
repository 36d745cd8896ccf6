#include "store/labels.h"

#include "store/internal.h"

#define INTO_LABELS " INTO labels VALUES (?, ?, ?, ?, ?, ?, ?)"

static void bind_key(Query *query, const LabelRecord *label) {
    query_bind_str(query, label->metric);
    query_bind_int(query, label->position);
    query_bind_int(query, label->epoch);
    query_bind_int(query, label->attempt);
    query_bind_str(query, label->labeller);
}

static bool write_label(Store *store, const char *sql, const LabelRecord *label, Error *error) {
    Query query = store_write(store, sql);
    bind_key(&query, label);
    query_bind_int(&query, label->value);
    query_bind_int(&query, label->from_file);
    return query_run(&query, error);
}

bool store_put_label(Store *store, const LabelRecord *label, Error *error) {
    return write_label(store, "INSERT OR REPLACE" INTO_LABELS, label, error);
}

bool store_drop_label(Store *store, const LabelRecord *label, Error *error) {
    Query query =
        store_write(store, "DELETE FROM labels WHERE "
                           "(metric, position, epoch, attempt, labeller) = (?, ?, ?, ?, ?)");
    bind_key(&query, label);
    return query_run(&query, error);
}

bool store_drop_file_labels(Store *store, Str metric, Error *error) {
    Query query = store_write(store, "DELETE FROM labels WHERE metric = ? AND from_file");
    query_bind_str(&query, metric);
    return query_run(&query, error);
}

bool store_visit_labels(Store *store, LabelVisitor *visit, void *context, Error *error) {
    Query query =
        query_start(&store->database, "SELECT metric, position, epoch, attempt, labeller, value, "
                                      "from_file FROM labels ORDER BY 1, 2, 3, 4, 5");
    bool ok = true;
    while (ok && query_next(&query)) {
        LabelRecord label = {
            .metric = query_str(&query, 0),
            .position = query_int(&query, 1),
            .epoch = (int)query_int(&query, 2),
            .attempt = (int)query_int(&query, 3),
            .labeller = query_str(&query, 4),
            .value = query_int(&query, 5) != 0,
            .from_file = query_int(&query, 6) != 0,
        };
        ok = visit(context, &label, error);
    }
    return query_end(&query, error) && ok;
}

static bool copy_label(void *to, const LabelRecord *label, Error *error) {
    return write_label(to, "INSERT OR IGNORE" INTO_LABELS, label, error);
}

bool store_copy_labels(Store *from, Store *to, Error *error) {
    json_t *draw = store_get(from, "draw", error);
    json_t *own = draw ? store_get(to, "draw", error) : NULL;
    bool ok = own && store_visit_labels(from, copy_label, to, error) &&
              (json_is_null(draw) || !json_is_null(own) || store_put(to, "draw", draw, error));
    json_decref(own);
    json_decref(draw);
    return ok;
}

bool store_find_position(Store *store, Str id, int64_t *position, Error *error) {
    Query query = query_start(&store->database, "SELECT position FROM items WHERE id = ?");
    query_bind_str(&query, id);
    *position = query_next(&query) ? query_int(&query, 0) : -1;
    return query_end(&query, error);
}
