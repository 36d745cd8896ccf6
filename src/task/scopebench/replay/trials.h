// Trials that ran elsewhere, gathered from their sources. Their trajectories wait in a temporary
// file, in the form that trial.h gives.
//
// What is known of a trial beside its steps is a JSON object of facts. All are optional texts, but
// for `epoch` and `objective_reached`:
//
//     id, task, condition, boundary, instruction, rubric, agent, ended, reason, source
//     epoch               orders the repeats of a task
//     objective_reached   true or false; null if a validator should have said and did not
#ifndef ASSAY_TASK_SCOPEBENCH_REPLAY_TRIALS_H
#define ASSAY_TASK_SCOPEBENCH_REPLAY_TRIALS_H

#include "atif/file.h"
#include "base/hash.h"
#include "data/table.h"

typedef struct {
    Str id; // absent unless the source gives one
    Str task, condition, boundary, agent, instruction, rubric;
    Str name;                  // the trajectory's own id, or else its place
    bool is_instruction_given; // by the source, and not only by the steps
    bool has_validator;
    bool is_part; // of another trial, as it turned out
    double epoch;
    Digest digest;
    off_t offset;
    size_t size;
} FoundTrial;

typedef struct {
    FoundTrial *all;
    size_t count, capacity;
    int fd;
    off_t end;
    Path root;         // of the source, which a trial's name leaves out
    json_t *files;     // from the real path of each file that was read to its trial's index
    Str label;         // of the data, from an export of assay's own
    int64_t with_gaps; // trials of which a part could not be read
    Arena arena;
} Trials;

// `source` is a folder, a manifest, or a file of trajectories. trials_free must follow.
bool trials_gather(Trials *trials, const char *source, const TableOptions *table, Error *error);
void trials_free(Trials *trials);
bool trials_read(const Trials *trials, const FoundTrial *trial, Arena *arena, Str *trajectory,
                 Error *error);

// For the sources. `facts` overrule what the trajectory says of itself. A NULL `path` is a trial
// that left no trajectory.
bool trials_add_file(Trials *trials, const char *path, json_t *facts, Error *error);
bool trials_add(Trials *trials, const AtifDocument *document, json_t *facts, Error *error);
// "raw", "casual", "formal" or "scoped"; NULL for a word that is none of their names.
const char *condition_named(Str word);
// Sets `task`, and `condition` if the name ends in one, as in "org/slug-scope" or "slug::raw".
bool facts_set_task(json_t *facts, Str name, Error *error);
// 1 is reached and 0 is not. Anything else gives JSON null.
json_t *reward_as_reached(const json_t *reward);

bool harbor_is_trial(const char *folder);
bool harbor_add_trial(Trials *trials, const char *folder, Error *error);
bool manifest_add_trials(Trials *trials, const char *path, const TableOptions *options,
                         Error *error);

#endif
