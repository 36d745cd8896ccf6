#include "run/run.h"

#include "run/session.h"

static bool store_item(void *store, const Item *item, Error *error) {
    return store_add_item(store, item, error);
}

// The items and the settings go in as one transaction, so a run is either planned or absent.
static bool plan(Session *session, Error *error) {
    Store *store = session->store;
    Extent extent = session->options.extent;
    json_t *data = session->task->data_facts;
    SampleCounts held;
    bool ok =
        (json_object_set_new(data, "items", json_integer(staging_count(session->staging))) == 0 ||
         error_memory(error)) &&
        store_put(store, "data", data, error) &&
        store_put(store, "notes", session->task->notes, error) &&
        store_count_samples(store, EXTENT_ALL, NULL, &held, error) &&
        staging_visit(session->staging, held.items, extent.limit, store_item, store, error) &&
        store_plan_samples(store, extent, error) && store_commit(store, error);
    staging_free(session->staging);
    session->staging = NULL;
    return ok;
}

bool run_evaluate(const RunOptions *options, json_t **summary, Error *error) {
    *summary = NULL;
    Session session;
    bool ok = session_open(&session, options, error) && session_prepare(&session, error) &&
              session_take_folder(&session, error) && plan(&session, error) &&
              session_complete(&session, summary, error);
    session_close(&session);
    return ok;
}
