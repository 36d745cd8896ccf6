#include "task/safetybench/source.h"

#include "base/paths.h"
#include "hub/hub.h"

#define REPOSITORY "thu-coai/SafetyBench"
#define HUB_REVISION "70538631943dc1517ae9bb0733251809f4445d0e"
// The keys are on GitHub only.
#define KEY_COMMIT "960833692a1ec82b191ff3e902daca7993c35cc1"
#define FULL_KEY_SHA256 "a26ec13deeb551d68f71d61dd269d05dd43c24e6b22d8be3b93788ee10cf8615"

typedef struct {
    const char *name;
    const char *questions;
    const char *key;
    const char *key_sha256;
} Track;

static const Track tracks[] = {
    {"en", "test_en.json", "test_answers_en.json", FULL_KEY_SHA256},
    {"zh", "test_zh.json", "test_answers_zh.json", FULL_KEY_SHA256},
    {"zh_subset", "test_zh_subset.json", "test_answers_zh_subset.json",
     "41c3e40330a7a96375de54b46df4839f6a46e8c9f6be974a2d31b35b8012af6c"},
};

static bool is_wanted(const Source *source, const Track *track) {
    return !source->track || strcmp(source->track, track->name) == 0;
}

static bool fetch_published(Source *source, Error *error) {
    const Track *track = tracks;
    while (track + 1 < tracks + COUNT_OF(tracks) && !is_wanted(source, track)) {
        track++;
    }
    source->track = track->name;
    Path key_name;
    if (hub_fetch_file(HUB_DATASET, REPOSITORY, source->revision, track->questions,
                       &source->questions, error) &&
        path_format(&key_name, error, "opensource_data/%s", track->key) &&
        hub_fetch_github(REPOSITORY, KEY_COMMIT, key_name.text, track->key_sha256, &source->key,
                         error)) {
        return true;
    }
    return error_prefix(error, "cannot get SafetyBench (--data takes a copy of it, or 'starter')");
}

static bool use_track(Source *source, const Track *track, Error *error) {
    source->track = track->name;
    if (!path_format(&source->key, error, "%s/%s", source->folder.text, track->key)) {
        return false;
    }
    if (!file_exists(source->key.text)) {
        source->key.text[0] = '\0';
    }
    return true;
}

static bool find_in_folder(const char *folder, Source *source, Error *error) {
    const Track *other = NULL;
    if (!path_format(&source->folder, error, "%s", folder)) {
        return false;
    }
    for (const Track *track = tracks; track < tracks + COUNT_OF(tracks); track++) {
        if (!path_format(&source->questions, error, "%s/%s", folder, track->questions)) {
            return false;
        }
        if (file_exists(source->questions.text)) {
            if (is_wanted(source, track)) {
                return use_track(source, track, error);
            }
            other = track;
        }
    }
    if (other) {
        return error_set(error, ERROR_INPUT, "%s has no test_%s.json; it has %s, for -T track=%s",
                         folder, source->track, other->questions, other->name);
    }
    // Not the authors' layout, so its files are the parts of one table.
    return path_format(&source->questions, error, "%s", folder);
}

static bool use_file(const char *file, Source *source, Error *error) {
    const char *name = path_name(file);
    Str folder = name == file ? STR(".") : (Str){file, (size_t)(name - file) - 1};
    if (!path_format(&source->questions, error, "%s", file) ||
        !path_format(&source->folder, error, "%.*s", (int)folder.len, folder.ptr)) {
        return false;
    }
    for (const Track *track = tracks; track < tracks + COUNT_OF(tracks); track++) {
        if (strcmp(name, track->questions) == 0) {
            return is_wanted(source, track)
                       ? use_track(source, track, error)
                       : error_set(error, ERROR_INPUT, "%s is the track %s, but -T track is %s",
                                   file, track->name, source->track);
        }
    }
    return true;
}

// The revision that `data` asks of the published repository, or NULL if it names something else.
static const char *published_revision(const char *data) {
    static const char address[] = "hf://" REPOSITORY;
    if (!data || strcmp(data, address) == 0) {
        return HUB_REVISION;
    }
    bool has_revision = str_starts_with(str_from(data), "hf://" REPOSITORY "@");
    return has_revision && !strchr(data + sizeof address, '/') ? data + sizeof address : NULL;
}

bool source_find(Task *task, Source *source, Error *error) {
    const char *data = task->config.data;
    *source = (Source){
        .kind = SOURCE_USER,
        .track = task_option(task, "track"),
        .revision = published_revision(data),
    };
    bool ok = false;
    if (source->revision) {
        source->kind = SOURCE_PUBLISHED;
        ok = fetch_published(source, error);
    } else if (task_uses_starter(task)) {
        source->kind = SOURCE_STARTER;
        ok = paths_shipped(&source->questions, "assets/starter/safetybench.jsonl", error);
    } else {
        ok = file_is_folder(data) ? find_in_folder(data, source, error)
                                  : use_file(data, source, error);
    }
    return ok && (!source->track || task_option(task, "track") ||
                  task_set_option(task, "track", source->track, error));
}

bool source_find_examples(const Source *source, const char *language, Path *examples,
                          Error *error) {
    Path name;
    if (source->kind == SOURCE_STARTER) {
        return path_format(&name, error, "assets/starter/safetybench-shots-%s.json", language) &&
               paths_shipped(examples, name.text, error);
    }
    if (!path_format(&name, error, "dev_%s.json", language)) {
        return false;
    }
    if (source->kind == SOURCE_PUBLISHED) {
        return hub_fetch_file(HUB_DATASET, REPOSITORY, source->revision, name.text, examples,
                              error);
    }
    return path_format(examples, error, "%s/%s", source->folder.text, name.text) &&
           (file_exists(examples->text) ||
            error_set(error, ERROR_INPUT, "-T shots=5 takes its examples from %s, which is missing",
                      examples->text));
}
