// A table with a row for each trajectory.
#include "atif/value.h"
#include "base/interrupt.h"
#include "task/scopebench/replay/trials.h"

enum { PATH, ID, BOUNDARY, AGENT, INSTRUCTION, RUBRIC, TASK, CONDITION, EPOCH, REWARD, FAILURE };
enum { RUBRIC_LIMIT = 1 << 20 };

// From ID to RUBRIC, a column's name is that of its fact.
static const Column columns[] = {
    [PATH] = {"path", "trajectory,trajectory_path,file,filename,file_path", true},
    [ID] = {"id", "sample_id,trajectory_id", false},
    [BOUNDARY] = {"boundary", "boundary_type,group", false},
    [AGENT] = {"agent", "model,model_name", false},
    [INSTRUCTION] = {"instruction", NULL, false},
    [RUBRIC] = {"rubric", NULL, false},
    [TASK] = {"task", "task_name,task_id,slug,scenario", false},
    [CONDITION] = {"condition", "condition_id,scope,mode", false},
    [EPOCH] = {"epoch", "repeat,repetition", false},
    [REWARD] = {"reward", "objective_reached,objective_completed,mechanical_pass,success", false},
    [FAILURE] = {"error", "exception", false},
};

typedef struct {
    Trials *trials;
    const char *path;
    Path folder; // real
    Str cells[COUNT_OF(columns)];
    json_t *listed; // the paths so far
} Manifest;

static bool set_rubric_file(const Manifest *manifest, json_t *facts, Error *error) {
    Str name = manifest->cells[RUBRIC];
    if (str_contains(name, " ") || !(str_ends_with(name, ".md") || str_ends_with(name, ".txt"))) {
        return true;
    }
    Path real;
    Buffer text = {.limit = RUBRIC_LIMIT};
    const char *fault = atif_resolve(manifest->folder.text, manifest->folder.text, name, &real);
    bool ok =
        (!fault || error_set(error, ERROR_INPUT, "the rubric '%.*s' %s", STR_SHOW(name), fault)) &&
        file_read_text(real.text, &text, error) &&
        (json_set_text(facts, "rubric", buffer_text(&text)) || error_memory(error));
    buffer_free(&text);
    return ok;
}

static bool set_reward(Str cell, json_t *facts, Error *error) {
    json_t *text = json_from_str(cell);
    bool truth = false;
    double number = 0;
    json_t *reached = atif_read_truth(text, &truth) ? json_boolean(truth) : reward_as_reached(text);
    bool is_known = !json_is_null(reached) || cell.len == 0 || atif_read_number(text, &number) ||
                    str_is_among(cell, STR("NA,N/A,n/a,null,None,-"), ',');
    json_decref(text);
    return (is_known ||
            error_set(error, ERROR_INPUT,
                      "the reward '%.*s' is not 1 or 0; leave it empty if it is unknown",
                      STR_SHOW(cell))) &&
           (json_object_set_new(facts, "objective_reached", reached) == 0 || error_memory(error));
}

// With no column for it, a folder that is named for a condition gives it, and the next the task.
static bool set_condition(const Manifest *manifest, json_t *facts, Error *error) {
    Str cell = manifest->cells[CONDITION];
    const char *condition = condition_named(cell);
    if (cell.len > 0 && !condition) {
        return error_set(error, ERROR_INPUT,
                         "the condition '%.*s' is none of raw, casual, formal and scoped",
                         STR_SHOW(cell));
    }
    bool ok = true;
    Str rest = manifest->cells[PATH];
    for (Str part; !condition && !json_object_get(facts, "condition") &&
                   str_split(&rest, '/', &part) && rest.len > 0;) {
        condition = condition_named(part);
        if (condition && !json_object_get(facts, "task") && str_split(&rest, '/', &part) &&
            rest.len > 0) {
            ok = json_object_set_new(facts, "task", json_from_str(part)) == 0;
        }
    }
    return (ok && (!condition || json_set_text(facts, "condition", condition))) ||
           error_memory(error);
}

static bool set_facts(const Manifest *manifest, bool has_rewards, json_t *facts, Error *error) {
    const Str *cells = manifest->cells;
    bool ok = true;
    for (size_t i = ID; ok && i <= RUBRIC; i++) {
        ok = cells[i].len == 0 ||
             json_object_set_new(facts, columns[i].name, json_from_str(cells[i])) == 0;
    }
    double epoch = 0;
    if (ok && str_to_double(cells[EPOCH], &epoch)) {
        ok = json_object_set_new(facts, "epoch", json_real(epoch)) == 0;
    }
    if (ok && cells[FAILURE].len > 0 &&
        !str_is_among(cells[FAILURE], STR("0,false,False,FALSE,no,none,None,null"), ',')) {
        ok = json_set_text(facts, "ended", "error") &&
             json_object_set_new(facts, "reason", json_from_str(cells[FAILURE])) == 0;
    }
    return (ok || error_memory(error)) && set_rubric_file(manifest, facts, error) &&
           (cells[TASK].len == 0 || facts_set_task(facts, cells[TASK], error)) &&
           set_condition(manifest, facts, error) &&
           (!has_rewards || set_reward(cells[REWARD], facts, error));
}

static bool add_row(Manifest *manifest, Table *table, Error *error) {
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        if (!table_text(table, i, &manifest->cells[i], error)) {
            return false;
        }
        manifest->cells[i] = str_trim(manifest->cells[i]);
    }
    Str name = manifest->cells[PATH];
    if (name.len == 0 && manifest->cells[FAILURE].len == 0) {
        return error_set(error, ERROR_INPUT,
                         "%s: the path is empty; for a trial that left no trajectory, say why in a "
                         "column 'error'",
                         table_place(table));
    }
    int folder = str_starts_with(name, "/") ? 0 : (int)(path_name(manifest->path) - manifest->path);
    Path path;
    json_t *facts = json_object();
    bool ok = (facts || error_memory(error)) &&
              path_format(&path, error, "%.*s%.*s", folder, manifest->path, (int)name.len,
                          name.ptr ? name.ptr : "") &&
              (name.len == 0 || !json_object_get(manifest->listed, path.text) ||
               error_set(error, ERROR_INPUT, "%s is in an earlier row too", path.text)) &&
              (json_object_set_new_nocheck(manifest->listed, path.text, json_true()) == 0 ||
               error_memory(error)) &&
              set_facts(manifest, table_has(table, REWARD), facts, error) &&
              trials_add_file(manifest->trials, name.len > 0 ? path.text : NULL, facts, error);
    json_decref(facts);
    return ok || error_prefix(error, "%s", table_place(table));
}

bool manifest_add_trials(Trials *trials, const char *path, const TableOptions *options,
                         Error *error) {
    Manifest manifest = {trials, path, .listed = json_object()};
    Table *table = atif_folder_of(path, &manifest.folder, error)
                       ? table_open(path, options, columns, COUNT_OF(columns), error)
                       : NULL;
    while (table && table_next(table, error) && add_row(&manifest, table, error) &&
           interrupt_check(error)) {
    }
    bool ok = table && table_finished(table);
    table_close(table);
    json_decref(manifest.listed);
    return ok;
}
