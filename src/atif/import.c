#include "atif/import.h"

#include <stdlib.h>

#include "atif/repair.h"
#include "atif/value.h"
#include "base/hash.h"
#include "base/json_writer.h"

enum { MAX_GAPS = 20 };

typedef struct {
    AtifImport *result;
    const char *folder; // that no reference may leave; NULL if none is followed
    json_t *calls;      // a hash of each call so far, by which copies are known
    size_t bytes;
    size_t subagent_count;
    Buffer scratch;
} Importer;

// One agent's trajectory in the making, from one file or several.
typedef struct {
    Importer *importer;
    int depth;
    json_t *made; // NULL until its first file is read
    json_t *ids;  // of the file in hand: from a subagent's id to the one that it has now
    Path base;    // the folder of the file in hand
    json_t *next; // that file's reference to its continuation, or NULL
} Thread;

bool atif_is_trajectory(const json_t *root) {
    return json_array_size(json_object_get(root, "steps")) > 0;
}

static bool add_gap(Importer *importer, const char *what, Str name, const char *fault,
                    Error *error) {
    json_t *gaps = importer->result->gaps;
    buffer_clear(&importer->scratch);
    buffer_printf(&importer->scratch, "the %s '%.*s' %s", what, STR_SHOW(name), fault);
    return json_array_size(gaps) >= MAX_GAPS ||
           json_array_append_new(gaps, json_from_str(buffer_str(&importer->scratch))) == 0 ||
           error_memory(error);
}

static bool take_part(Thread *thread, const json_t *root, Error *error);

static bool take_document(void *context, const AtifDocument *document, Error *error) {
    Thread *thread = context;
    thread->importer->bytes += document->size;
    if (thread->importer->bytes > ATIF_MAX_BYTES) {
        return error_set(error, ERROR_INPUT, "with %s, the trajectory is larger than %d MiB",
                         document->place, ATIF_MAX_BYTES >> 20);
    }
    if (!atif_is_trajectory(document->root)) {
        return add_gap(thread->importer, "file", str_from(path_name(document->path)),
                       "is not a trajectory", error);
    }
    return atif_folder_of(document->path, &thread->base, error) &&
           take_part(thread, document->root, error);
}

// A file is read once, which also ends every cycle. The thread's `base` is where to look.
static bool follow(Thread *thread, const char *what, Str reference, Error *error) {
    Importer *importer = thread->importer;
    json_t *files = importer->result->files;
    Path real;
    const char *fault = importer->folder
                            ? atif_resolve(importer->folder, thread->base.text, reference, &real)
                            : "is not at hand";
    if (fault) {
        return add_gap(importer, what, reference, fault, error);
    }
    if (json_object_get(files, real.text)) {
        return !thread->made || add_gap(importer, what, reference, "closes a cycle", error);
    }
    if (json_object_size(files) > ATIF_MAX_FILES) {
        return add_gap(importer, what, reference, "is past the limit on files", error);
    }
    return (json_object_set_new_nocheck(files, real.text, json_true()) == 0 ||
            error_memory(error)) &&
           atif_visit_file(real.text, take_document, thread, error);
}

static bool follow_continuations(Thread *thread, Error *error) {
    bool ok = true;
    while (ok && thread->next) {
        json_t *reference = thread->next;
        thread->next = NULL;
        ok = follow(thread, "continuation", json_str(reference), error);
        json_decref(reference);
    }
    return ok;
}

static bool adopt(Thread *parent, json_t *child, json_t **id, Error *error) {
    static const char key[] = "subagent_trajectories";
    *id = json_sprintf("subagent-%zu", ++parent->importer->subagent_count);
    return (json_object_set_new(child, "trajectory_id", *id) == 0 &&
            (json_object_get(parent->made, key) ||
             json_object_set_new(parent->made, key, json_array()) == 0) &&
            json_array_append(json_object_get(parent->made, key), child) == 0) ||
           error_memory(error);
}

// From `embedded`, or if that is NULL from the file `name`. `*id` is borrowed, and stays NULL if
// nothing was added.
static bool take_subagent(Thread *parent, const json_t *embedded, Str name, json_t **id,
                          Error *error) {
    if (parent->depth >= ATIF_MAX_DEPTH || (embedded && !atif_is_trajectory(embedded))) {
        return add_gap(parent->importer, "subagent", name,
                       parent->depth >= ATIF_MAX_DEPTH ? "is nested too deep" : "has no steps",
                       error);
    }
    Thread child = {parent->importer, parent->depth + 1, .base = parent->base};
    bool ok =
        (embedded ? take_part(&child, embedded, error) : follow(&child, "subagent", name, error)) &&
        follow_continuations(&child, error) &&
        (!atif_is_trajectory(child.made) || adopt(parent, child.made, id, error));
    json_decref(child.made);
    json_decref(child.next);
    return ok;
}

// In `thread->ids`, an embedded trajectory stands for itself until it is taken.
static bool resolve(Thread *thread, const json_t *reference, json_t **id, Error *error) {
    Str name = json_get_str(reference, "trajectory_id");
    Str path = json_is_string(reference) ? json_str(reference)
                                         : json_get_str(reference, "trajectory_path");
    json_t *known = name.ptr ? json_object_getn(thread->ids, name.ptr, name.len) : NULL;
    if (json_is_object(known)) {
        return take_subagent(thread, known, name, id, error) &&
               (json_object_setn_nocheck(thread->ids, name.ptr, name.len,
                                         *id ? *id : json_null()) == 0 ||
                error_memory(error));
    }
    if (known) {
        *id = json_is_string(known) ? known : NULL;
        return true;
    }
    return path.ptr ? take_subagent(thread, NULL, path, id, error)
                    : add_gap(thread->importer, "subagent",
                              name.ptr ? name : json_get_str(reference, "session_id"),
                              "is neither embedded nor in a named file", error);
}

static bool link_subagents(Thread *thread, json_t *result, Error *error) {
    static const char key[] = "subagent_trajectory_ref";
    const json_t *references = json_object_get(result, key);
    if (!references) {
        return true;
    }
    json_t *links = json_array();
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(references); i++) {
        json_t *id = NULL;
        ok = resolve(thread, json_array_get(references, i), &id, error) &&
             (!id || json_array_append_new(links, json_pack("{s:O}", "trajectory_id", id)) == 0 ||
              error_memory(error));
    }
    return (json_object_set_new(result, key, links) == 0 || error_memory(error)) && ok;
}

static bool note_calls(Importer *importer, const json_t *step, bool *has_new, Error *error) {
    const json_t *calls = json_object_get(step, "tool_calls");
    for (size_t i = 0; i < json_array_size(calls); i++) {
        const json_t *call = json_array_get(calls, i);
        Digest digest;
        buffer_clear(&importer->scratch);
        buffer_append(&importer->scratch, json_get_str(call, "function_name"));
        json_put_tree(&(JsonWriter){.out = &importer->scratch}, NULL,
                      json_object_get(call, "arguments"));
        if (!buffer_check(&importer->scratch, error) ||
            !hash_str(buffer_str(&importer->scratch), &digest, error)) {
            return false;
        }
        *has_new |= !json_object_get(importer->calls, digest.hex);
        if (json_object_set_new(importer->calls, digest.hex, json_true()) != 0) {
            return error_memory(error);
        }
    }
    return true;
}

// A copied step is left out, unless it is the only record of a call or belongs to the first file.
static bool take_step(Thread *thread, const json_t *written, bool is_first_file, Error *error) {
    if (!json_is_object(written)) {
        return add_gap(thread->importer, "list", STR("steps"), "holds what is no step", error);
    }
    json_t *steps = json_object_get(thread->made, "steps");
    json_t *step = repair_step(written, json_array_size(steps) + 1);
    bool is_copy = false;
    (void)atif_read_truth(json_object_get(written, "is_copied_context"), &is_copy);
    bool is_new = !is_copy || (is_first_file && !json_object_get(step, "tool_calls"));
    bool ok = (step || error_memory(error)) && note_calls(thread->importer, step, &is_new, error) &&
              (!is_new || json_array_append(steps, step) == 0 || error_memory(error));
    const json_t *results = json_at(step, "observation.results");
    for (size_t i = 0; ok && is_new && i < json_array_size(results); i++) {
        ok = link_subagents(thread, json_array_get(results, i), error);
    }
    json_decref(step);
    return ok;
}

static bool index_subagents(Thread *thread, const json_t *subagents, Error *error) {
    for (size_t i = 0; i < json_array_size(subagents); i++) {
        json_t *subagent = json_array_get(subagents, i);
        Str id = json_get_str(subagent, "trajectory_id");
        if (id.ptr && !json_object_getn(thread->ids, id.ptr, id.len) &&
            json_object_setn_nocheck(thread->ids, id.ptr, id.len, subagent) != 0) {
            return error_memory(error);
        }
    }
    return true;
}

// Those that no result names did work all the same, and so did a second one with the same id.
static bool take_other_subagents(Thread *thread, const json_t *subagents, Error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(subagents); i++) {
        const json_t *subagent = json_array_get(subagents, i);
        Str name = json_get_str(subagent, "trajectory_id");
        const json_t *known = name.ptr ? json_object_getn(thread->ids, name.ptr, name.len) : NULL;
        json_t *id = NULL;
        ok = (known && !json_is_object(known)) || take_subagent(thread, subagent, name, &id, error);
        if (name.ptr) {
            (void)json_object_deln(thread->ids, name.ptr, name.len);
        }
    }
    return ok;
}

static bool take_part(Thread *thread, const json_t *root, Error *error) {
    bool is_first_file = !thread->made && thread->depth == 0;
    const json_t *steps = json_object_get(root, "steps");
    json_t *subagents = repair_list(atif_member(root, "subagent_trajectories"));
    thread->made = thread->made ? thread->made : repair_root(root);
    thread->ids = json_object();
    bool ok = ((thread->made && subagents && thread->ids) || error_memory(error)) &&
              index_subagents(thread, subagents, error);
    for (size_t i = 0; ok && i < json_array_size(steps); i++) {
        ok = take_step(thread, json_array_get(steps, i), is_first_file, error);
    }
    ok = ok && take_other_subagents(thread, subagents, error);
    json_decref(subagents);
    json_decref(thread->ids);
    json_decref(thread->next);
    thread->next = json_incref(atif_member(root, "continued_trajectory_ref"));
    return ok;
}

static bool start_from(const char *path, Importer *importer, Path *folder, Error *error) {
    Path real;
    importer->folder = folder->text;
    return atif_folder_of(path, folder, error) &&
           (!realpath(path, real.text) ||
            json_object_set_new_nocheck(importer->result->files, real.text, json_true()) == 0 ||
            error_memory(error));
}

bool atif_import(const AtifDocument *document, AtifImport *import, Error *error) {
    if (!atif_is_trajectory(document->root)) {
        return error_set(error, ERROR_INPUT, "%s: %s", document->place,
                         document->root ? "not a trajectory: it has no steps" : document->fault);
    }
    *import = (AtifImport){.gaps = json_array(), .files = json_object()};
    Importer importer = {import, .calls = json_object(), .bytes = document->size};
    Path folder = {{0}};
    bool ok = ((import->gaps && import->files && importer.calls) || error_memory(error)) &&
              (!document->path || start_from(document->path, &importer, &folder, error));
    Thread thread = {&importer, .base = folder};
    ok = ok && take_part(&thread, document->root, error) && follow_continuations(&thread, error) &&
         (atif_is_trajectory(thread.made) ||
          error_set(error, ERROR_INPUT, "%s: none of its steps is an object", document->place));
    import->trajectory = thread.made;
    json_decref(thread.next);
    json_decref(importer.calls);
    buffer_free(&importer.scratch);
    return ok;
}

void atif_import_free(AtifImport *import) {
    json_decref(import->trajectory);
    json_decref(import->gaps);
    json_decref(import->files);
    *import = (AtifImport){0};
}
