#include "decide/history.h"

bool history_load(Store *store, History *history, Error *error) {
    json_t *stored = store_get(store, "history", error);
    *history = (History){
        .is_uniform = json_is_true(json_object_get(stored, "uniform")),
        .is_sequential = json_is_true(json_object_get(stored, "sequential")),
        .population = json_get_int(stored, "population", 0),
        .not_needed = json_get_int(stored, "not_needed", 0),
    };
    bool ok = stored != NULL;
    json_decref(stored);
    return ok;
}

bool history_save(Store *store, const History *history, Error *error) {
    json_t *stored =
        json_pack("{s:b, s:b, s:I, s:I}", "uniform", history->is_uniform, "sequential",
                  history->is_sequential, "population", (json_int_t)history->population,
                  "not_needed", (json_int_t)history->not_needed);
    bool ok = store_put(store, "history", stored, error);
    json_decref(stored);
    return ok;
}
