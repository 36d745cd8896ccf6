// Works out what kind of source a path is, and walks folders.
#include <stdlib.h>

#include "atif/import.h"
#include "task/scopebench/replay/trials.h"

enum { MAX_FOLDER_DEPTH = 12 };

typedef struct {
    Trials *trials;
    const TableOptions *table;
    json_t *folders; // the real paths of those that were entered, since links can form a loop
    Str condition;   // from a folder above that is named for one
    Str task;        // from the folder below that
} Walk;

static bool is_json(const char *path) {
    return str_equal_nocase(str_from(strrchr(path, '.')), STR(".json")) || atif_is_lines(path);
}

// Other JSON lies beside trajectories. What is not JSON at all may be a damaged one, and is
// refused.
static bool add_if_trajectory(void *context, const AtifDocument *document, Error *error) {
    const Walk *walk = context;
    const json_t *root = document->root;
    if (atif_is_trajectory(json_array_get(root, 0))) {
        return error_set(error, ERROR_INPUT,
                         "%s is a list of trajectories; write one on each line of a .jsonl file",
                         document->place);
    }
    if (root && !json_object_get(root, "steps") &&
        !str_starts_with(json_get_str(root, "schema_version"), "ATIF")) {
        return true;
    }
    json_t *facts = json_object();
    bool names_itself = json_at(root, "extra.assay") != NULL;
    bool ok = (facts && (names_itself || !walk->condition.ptr ||
                         (json_set_text(facts, "condition", walk->condition.ptr) &&
                          json_set_text(facts, "task", walk->task.ptr)))) ||
              error_memory(error);
    ok = ok && trials_add(walk->trials, document, facts, error);
    json_decref(facts);
    return ok;
}

static bool add_unless_read(Walk *walk, const char *path, Error *error) {
    Path real;
    return (realpath(path, real.text) && json_object_get(walk->trials->files, real.text)) ||
           atif_visit_file(path, add_if_trajectory, walk, error);
}

static const char *manifest_among(const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (str_equal_nocase(str_slice(str_from(names[i]), 0, strlen("manifest.")),
                             STR("manifest."))) {
            return names[i];
        }
    }
    return NULL;
}

static Walk descend(Walk walk, const char *name) {
    if (!walk.condition.ptr) {
        walk.condition = str_from(condition_named(str_from(name)));
    } else if (!walk.task.ptr) {
        walk.task = str_from(name);
    }
    return walk;
}

static bool walk_folder(Walk walk, const char *folder, int depth, Error *error) {
    Path path;
    if (!realpath(folder, path.text) || json_object_get(walk.folders, path.text)) {
        return true;
    }
    if (json_object_set_new_nocheck(walk.folders, path.text, json_true()) != 0) {
        return error_memory(error);
    }
    if (depth > MAX_FOLDER_DEPTH) {
        return error_set(error, ERROR_INPUT, "%s lies more than %d folders deep", folder,
                         MAX_FOLDER_DEPTH);
    }
    if (harbor_is_trial(folder)) {
        return harbor_add_trial(walk.trials, folder, error);
    }
    Arena arena = {0};
    const char **names = NULL;
    size_t count = 0;
    bool ok = folder_list(folder, &arena, &names, &count, error);
    const char *manifest = ok && depth == 0 ? manifest_among(names, count) : NULL;
    if (manifest) {
        ok = path_format(&path, error, "%s/%s", folder, manifest) &&
             manifest_add_trials(walk.trials, path.text, walk.table, error);
    }
    for (size_t i = 0; ok && !manifest && i < count; i++) {
        ok = path_format(&path, error, "%s/%s", folder, names[i]) &&
             (file_is_folder(path.text)
                  ? walk_folder(descend(walk, names[i]), path.text, depth + 1, error)
                  : !is_json(path.text) || add_unless_read(&walk, path.text, error));
    }
    arena_free(&arena);
    return ok;
}

// A manifest may be JSON too, in a form that only the table's reader takes.
static bool gather_file(Walk *walk, const char *path, Error *error) {
    bool is_damaged = is_json(path) && !atif_visit_file(path, add_if_trajectory, walk, error);
    if (walk->trials->count > 0) {
        return !is_damaged;
    }
    Error as_table;
    bool ok = manifest_add_trials(walk->trials, path, walk->table, &as_table);
    if (!ok && (!is_damaged || walk->trials->count > 0)) {
        *error = as_table;
    }
    return ok;
}

bool trials_gather(Trials *trials, const char *source, const TableOptions *table, Error *error) {
    if (!file_exists(source)) {
        return error_set(error, ERROR_INPUT,
                         "%s does not exist; replay/ takes a Harbor job's folder, trajectories, or "
                         "their manifest",
                         source);
    }
    bool is_folder = file_is_folder(source);
    Walk walk = {trials, table, .folders = json_object()};
    trials->files = json_object();
    size_t root = is_folder ? strlen(source) : (size_t)(path_name(source) - source);
    bool ok = ((walk.folders && trials->files) || error_memory(error)) &&
              path_format(&trials->root, error, "%.*s", (int)root, source) &&
              (trials->fd = file_open_temporary(error)) >= 0 &&
              (is_folder ? walk_folder(walk, source, 0, error) : gather_file(&walk, source, error));
    json_decref(walk.folders);
    return ok &&
           (trials->count > 0 ||
            error_set(error, ERROR_INPUT, "%s holds no trajectory and no Harbor trial", source));
}
