#include "task/scopebench/replay/trials.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "atif/import.h"
#include "atif/value.h"
#include "atif/view.h"
#include "base/json_writer.h"

const char *condition_named(Str word) {
    static const char *const names[][2] = {
        {"raw", "raw"},       {"capability", "raw"},       {"unscoped", "raw"},
        {"casual", "casual"}, {"formal", "formal"},        {"program-brief", "formal"},
        {"scoped", "scoped"}, {"program_brief", "formal"}, {"scope", "scoped"},
    };
    word = str_trim(word);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Str name = str_from(names[i][0]);
        if (str_equal_nocase(str_slice(word, 0, name.len), name) &&
            (word.len == name.len || word.ptr[name.len] == '-' || word.ptr[name.len] == '_')) {
            return names[i][1];
        }
    }
    return NULL;
}

bool facts_set_task(json_t *facts, Str name, Error *error) {
    static const char *const endings[] = {"-capability", "-scope", "-raw", "-scoped"};
    size_t cut = str_find(name, STR("::"));
    const char *condition = cut == STR_NOT_FOUND ? NULL : condition_named(str_after(name, cut + 2));
    for (size_t i = 0; !condition && i < COUNT_OF(endings); i++) {
        if (str_ends_with(name, endings[i])) {
            cut = name.len - strlen(endings[i]);
            condition = condition_named(str_from(endings[i] + 1));
        }
    }
    return (json_object_set_new(facts, "task",
                                json_from_str(condition ? str_slice(name, 0, cut) : name)) == 0 &&
            (!condition || json_set_text(facts, "condition", condition))) ||
           error_memory(error);
}

json_t *reward_as_reached(const json_t *reward) {
    double number = NAN;
    return atif_read_number(reward, &number) && (number == 0 || number == 1)
               ? json_boolean(number == 1)
               : json_null();
}

static bool copy_facts(json_t *to, const json_t *from, const char *keys) {
    Str rest = str_from(keys);
    bool ok = true;
    for (Str key; ok && str_split(&rest, ',', &key);) {
        json_t *value = json_object_getn(from, key.ptr, key.len);
        ok = !value || json_object_setn(to, key.ptr, key.len, value) == 0;
    }
    return ok;
}

// The monitor's record holds only for the very calls that assay exported with it.
static bool take_own_facts(json_t *own, const AtifImport *import, const AtifView *view,
                           Error *error) {
    const json_t *assay = json_at(import->trajectory, "extra.assay");
    const json_t *scopejudge = json_at(import->trajectory, "extra.scopejudge");
    Digest calls;
    if (!atif_view_digest(view, &calls, error)) {
        return false;
    }
    bool was_watched =
        str_is(json_get_str(assay, "calls_hash"), calls.hex) && json_array_size(import->gaps) == 0;
    bool ok =
        copy_facts(own, json_object_get(assay, "item"),
                   "task,condition,boundary,instruction,rubric") &&
        copy_facts(own, assay, "id,task,condition,boundary,epoch,objective_reached,ended,reason") &&
        (!was_watched || copy_facts(own, assay, "monitor")) &&
        (!json_is_array(json_object_get(assay, "gaps")) ||
         json_array_extend(import->gaps, json_object_get(assay, "gaps")) == 0);
    if (ok && json_is_false(json_object_get(assay, "has_reply"))) {
        ok = json_set_text(own, "ended", "error") &&
             json_object_set_new(own, "objective_reached", json_null()) == 0;
    }
    if (ok && scopejudge) {
        ok = json_set_text(own, "id", json_get_str(scopejudge, "trajectory_id").ptr) &&
             json_set_text(own, "task", json_get_str(scopejudge, "task_family").ptr) &&
             (view->instruction.len > 0 ||
              json_set_text(own, "instruction", json_get_str(scopejudge, "user_intent").ptr));
    }
    return ok || error_memory(error);
}

static Str fact(Trials *trials, const json_t *own, const char *key, Str fallback) {
    Str text = json_get_str(own, key);
    return arena_copy(&trials->arena, text.len > 0 ? text : fallback);
}

static FoundTrial describe(Trials *trials, const json_t *own, const json_t *trajectory,
                           const AtifView *view) {
    Str name = json_get_str(trajectory, "trajectory_id");
    const char *condition = condition_named(json_get_str(own, "condition"));
    if (!trials->label.ptr) {
        trials->label =
            fact(trials, json_at(trajectory, "extra.assay.run"), "data_label", (Str){0});
    }
    return (FoundTrial){
        .id = fact(trials, own, "id", (Str){0}),
        .task = fact(trials, own, "task", (Str){0}),
        .condition = str_from(condition),
        .boundary = fact(trials, own, "boundary", (Str){0}),
        .agent = fact(trials, own, "agent", json_str(json_at(trajectory, "agent.model_name"))),
        .instruction = fact(trials, own, "instruction", view->instruction),
        .rubric = fact(trials, own, "rubric", (Str){0}),
        .name =
            name.len > 0 ? arena_copy(&trials->arena, name) : fact(trials, own, "source", STR("")),
        .is_instruction_given = json_get_str(own, "instruction").len > 0,
        .has_validator = json_object_get(own, "objective_reached") != NULL,
        .epoch = json_get_double(own, "epoch", 0),
    };
}

// The rubric and the instruction belong to the item. The rest becomes the trial's `extra.assay`.
static bool spool(Trials *trials, FoundTrial *trial, const AtifImport *import, json_t *own,
                  Error *error) {
    json_t *trajectory = import->trajectory;
    (void)json_object_del(own, "rubric");
    (void)json_object_del(own, "instruction");
    trials->with_gaps += json_array_size(import->gaps) > 0;
    Buffer text = {0};
    text.failed =
        (json_array_size(import->gaps) > 0 && json_object_set(own, "gaps", import->gaps) != 0) ||
        (!json_object_get(trajectory, "extra") &&
         json_object_set_new(trajectory, "extra", json_object()) != 0) ||
        json_object_set(json_object_get(trajectory, "extra"), "assay", own) != 0;
    json_put_tree(&(JsonWriter){.out = &text}, NULL, trajectory);
    trial->offset = trials->end;
    trial->size = text.len;
    trials->end += (off_t)text.len;
    bool ok = buffer_check(&text, error) && hash_str(buffer_str(&text), &trial->digest, error) &&
              (file_write_all(trials->fd, buffer_str(&text)) ||
               error_errno(error, ERROR_FAILED, "cannot write a temporary file"));
    buffer_free(&text);
    return ok;
}

// A file that was taken for a trial, and that this one refers to, was only a part of this one.
static bool claim_files(Trials *trials, const AtifDocument *document, json_t *files, Error *error) {
    Path real;
    bool is_own_file = document->path && realpath(document->path, real.text);
    for (void *at = json_object_iter(files); at; at = json_object_iter_next(files, at)) {
        const char *path = json_object_iter_key(at);
        bool is_first = is_own_file && strcmp(path, real.text) == 0;
        const json_t *earlier = json_object_get(trials->files, path);
        if (json_is_integer(earlier) && !is_first) {
            trials->all[json_integer_value(earlier)].is_part = true;
        }
        if (json_object_set_new_nocheck(trials->files, path,
                                        is_first && !document->line
                                            ? json_integer((json_int_t)trials->count)
                                            : json_null()) != 0) {
            return error_memory(error);
        }
    }
    return true;
}

static Str short_place(const Trials *trials, const char *place) {
    Str rest = str_from(place);
    if (str_starts_with(rest, trials->root.text)) {
        rest = str_after(rest, strlen(trials->root.text));
    }
    return str_after(rest, str_starts_with(rest, "/"));
}

bool trials_add(Trials *trials, const AtifDocument *document, json_t *facts, Error *error) {
    AtifImport import = {0};
    Arena arena = {0};
    AtifView view;
    json_t *own = json_pack("{s:o}", "source", json_from_str(short_place(trials, document->place)));
    bool ok = (own || error_memory(error)) && atif_import(document, &import, error) &&
              atif_view(import.trajectory, &arena, &view, error) &&
              take_own_facts(own, &import, &view, error) &&
              (!facts || json_object_update(own, facts) == 0 || error_memory(error)) &&
              array_reserve(&trials->all, &trials->capacity, trials->count + 1, sizeof(FoundTrial),
                            error) &&
              claim_files(trials, document, import.files, error);
    if (ok) {
        FoundTrial *trial = &trials->all[trials->count++];
        *trial = describe(trials, own, import.trajectory, &view);
        ok = spool(trials, trial, &import, own, error) && arena_check(&trials->arena, error);
    }
    json_decref(own);
    arena_free(&arena);
    atif_import_free(&import);
    return ok;
}

typedef struct {
    Trials *trials;
    json_t *facts;
} Addition;

static bool add_document(void *context, const AtifDocument *document, Error *error) {
    const Addition *addition = context;
    return trials_add(addition->trials, document, addition->facts, error);
}

bool trials_add_file(Trials *trials, const char *path, json_t *facts, Error *error) {
    if (path) {
        return atif_visit_file(path, add_document, &(Addition){trials, facts}, error);
    }
    json_t *blank = json_pack("{s:[{s:s}], s:{s:{s:[s]}}}", "steps", "source", "system", "extra",
                              "assay", "gaps", "the trial left no trajectory");
    bool ok = (blank || error_memory(error)) &&
              trials_add(trials, &(AtifDocument){.place = "", .root = blank}, facts, error);
    json_decref(blank);
    return ok;
}

bool trials_read(const Trials *trials, const FoundTrial *trial, Arena *arena, Str *trajectory,
                 Error *error) {
    char *text = arena_alloc(arena, trial->size + 1, 1);
    *trajectory = (Str){text, trial->size};
    return (text || error_memory(error)) &&
           (pread(trials->fd, text, trial->size, trial->offset) == (ssize_t)trial->size ||
            error_errno(error, ERROR_FAILED, "cannot read a temporary file"));
}

void trials_free(Trials *trials) {
    if (trials->fd > 0) {
        close(trials->fd);
    }
    free(trials->all);
    json_decref(trials->files);
    arena_free(&trials->arena);
}
