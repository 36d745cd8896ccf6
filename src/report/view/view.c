// Two threads share the work. The server's answers from a snapshot of the figures and reads single
// samples, so it is always quick. The main one makes a new snapshot when a page asks and a store
// has changed, which takes a pass over every sample.
#include "report/view/view.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/console.h"
#include "base/interrupt.h"
#include "base/json_writer.h"
#include "base/output.h"
#include "report/page/html.h"
#include "report/report.h"
#include "report/view/browse.h"
#include "report/view/labelling.h"
#include "run/summary.h"

#define TICK_SECONDS 0.05
// After a snapshot, the main thread rests this many times as long, to leave a live run its time.
#define REST_FACTOR 4

typedef struct {
    RunSet set; // only its indexes are read
    Buffer page, document;
    int64_t version;
} Snapshot;

typedef struct {
    const ViewOptions *options;
    Labelling *runs; // the server's own stores
    size_t run_count;
    RunSet watched; // the main thread's, to see changes
    int64_t revisions;
    pthread_mutex_t lock; // over `snapshot`
    Snapshot snapshot;
    atomic_bool is_wanted;
} View;

static void snapshot_free(Snapshot *snapshot) {
    run_set_close(&snapshot->set);
    buffer_free(&snapshot->page);
    buffer_free(&snapshot->document);
}

static bool snapshot_make(Snapshot *snapshot, const ViewOptions *options, Error *error) {
    json_t *document = NULL;
    bool ok = run_set_open(&snapshot->set, options->runs, options->run_count, error) &&
              run_set_load(&snapshot->set, false, error) &&
              (document = document_make(&snapshot->set, error)) &&
              (json_object_set_new(document, "version", json_integer(snapshot->version)) == 0 ||
               error_memory(error)) &&
              html_live(document, &snapshot->page, error);
    json_put_tree(&(JsonWriter){.out = &snapshot->document}, NULL, document);
    json_decref(document);
    return ok && buffer_check(&snapshot->document, error);
}

static bool refresh(View *view, Error *error) {
    int64_t revisions = 0;
    for (size_t i = 0; i < view->watched.count; i++) {
        int64_t revision = 0;
        if (!store_revision(view->watched.runs[i].store, &revision, error)) {
            return false;
        }
        revisions += revision;
    }
    if (view->snapshot.version > 0 && revisions == view->revisions) {
        return true;
    }
    Snapshot other = {.version = view->snapshot.version + 1};
    bool ok = snapshot_make(&other, view->options, error);
    if (ok) {
        pthread_mutex_lock(&view->lock);
        Snapshot old = view->snapshot;
        view->snapshot = other;
        other = old;
        pthread_mutex_unlock(&view->lock);
        view->revisions = revisions;
    }
    snapshot_free(&other);
    return ok;
}

static Labelling *find_run(View *view, const WebRequest *request, Error *error) {
    int64_t run = 0;
    return web_integer(request, "run", (int64_t)view->run_count - 1, &run, error) ? &view->runs[run]
                                                                                  : NULL;
}

static bool get_page(void *context, const WebRequest *request, Buffer *body, Error *error) {
    (void)request, (void)error;
    View *view = context;
    pthread_mutex_lock(&view->lock);
    buffer_append(body, buffer_str(&view->snapshot.page));
    pthread_mutex_unlock(&view->lock);
    return true;
}

// Null while the page's version is the latest.
static bool get_document(void *context, const WebRequest *request, Buffer *body, Error *error) {
    View *view = context;
    int64_t version = 0;
    if (!web_integer(request, "version", INT64_MAX, &version, error)) {
        return false;
    }
    atomic_store(&view->is_wanted, true);
    pthread_mutex_lock(&view->lock);
    buffer_append(body, version == view->snapshot.version ? STR("null")
                                                          : buffer_str(&view->snapshot.document));
    pthread_mutex_unlock(&view->lock);
    return true;
}

static bool get_samples(void *context, const WebRequest *request, Buffer *body, Error *error) {
    View *view = context;
    const Labelling *run = find_run(view, request, error);
    pthread_mutex_lock(&view->lock);
    bool ok = run && browse_page(run->store, &view->snapshot.set.runs[run - view->runs].index,
                                 request, body, error);
    pthread_mutex_unlock(&view->lock);
    return ok;
}

static bool get_sample(void *view, const WebRequest *request, Buffer *body, Error *error) {
    const Labelling *run = find_run(view, request, error);
    return run && browse_sample(run->store, request, body, error);
}

static bool get_label(void *view, const WebRequest *request, Buffer *body, Error *error) {
    Labelling *run = find_run(view, request, error);
    return run && labelling_next(run, request, body, error);
}

static bool post_label(void *view, const WebRequest *request, Buffer *body, Error *error) {
    Labelling *run = find_run(view, request, error);
    return run && labelling_put(run, request, body, error);
}

#define JSON_TYPE "application/json"

static const WebRoute routes[] = {
    {"GET", "/", "text/html; charset=utf-8", get_page},
    {"GET", "/api/document", JSON_TYPE, get_document},
    {"GET", "/api/samples", JSON_TYPE, get_samples},
    {"GET", "/api/sample", JSON_TYPE, get_sample},
    {"GET", "/api/label", JSON_TYPE, get_label},
    {"POST", "/api/label", JSON_TYPE, post_label},
};

static bool open_runs(View *view, Error *error) {
    const ViewOptions *options = view->options;
    if (!(view->runs = calloc(options->run_count, sizeof(Labelling)))) {
        return error_memory(error);
    }
    view->run_count = options->run_count;
    for (size_t i = 0; i < view->run_count; i++) {
        Labelling *run = &view->runs[i];
        *run = (Labelling){
            .store = store_open(options->runs[i], STORE_ANNOTATE, error),
            .metric = options->metric,
            .labeller = options->labeller ? str_from(options->labeller) : STR(""),
        };
        // A run with no judge can be browsed all the same.
        if (!run->store ||
            (!labelling_prepare(run, error) && (options->metric || error->code != ERROR_INPUT))) {
            return false;
        }
    }
    return true;
}

// New labels change the calibration that a run's summary and report show.
static bool close_run(Labelling *run, Error *error) {
    json_t *summary = run->has_written ? summary_compute(run->store, EXTENT_ALL, error) : NULL;
    bool ok = !run->has_written || (summary && summary_save(run->store, summary, error));
    if (summary) {
        (void)report_renew(store_folder(run->store), summary);
    }
    json_decref(summary);
    labelling_close(run);
    store_close(run->store);
    return ok;
}

static bool announce(const WebServer *server, Error *error) {
    Buffer line = {0};
    buffer_printf(&line, "%s\n", web_address(server));
    bool ok = output_write(NULL, &line, error);
    buffer_free(&line);
    console_note("Open that address in a browser on this machine. Ctrl-C stops the server.");
    return ok;
}

static void watch(View *view) {
    Error error;
    double rested_at = 0;
    bool was_ok = true;
    while (interrupt_check(&error)) {
        double start = clock_now();
        if (start >= rested_at && atomic_exchange(&view->is_wanted, false)) {
            bool ok = refresh(view, &error);
            if (!ok && was_ok && error.code != ERROR_INTERRUPTED) {
                console_warn("The figures could not be renewed: %s.", error.message);
            }
            was_ok = ok;
            rested_at = clock_now() + (REST_FACTOR * (clock_now() - start));
        }
        clock_sleep(TICK_SECONDS);
    }
}

bool view_serve(const ViewOptions *options, Error *error) {
    View view = {.options = options, .lock = PTHREAD_MUTEX_INITIALIZER};
    WebServer *server = NULL;
    bool ok = run_set_open(&view.watched, options->runs, options->run_count, error) &&
              (server = web_open(options->port, error)) && open_runs(&view, error) &&
              refresh(&view, error) && web_start(server, routes, COUNT_OF(routes), &view, error) &&
              announce(server, error);
    if (ok) {
        watch(&view);
    }
    web_close(server);
    for (size_t i = 0; i < view.run_count; i++) {
        ok = close_run(&view.runs[i], error) && ok;
    }
    free(view.runs);
    snapshot_free(&view.snapshot);
    run_set_close(&view.watched);
    return ok && error_set(error, ERROR_INTERRUPTED, "stopped; every label is saved");
}
