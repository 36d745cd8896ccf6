// Which files --data and the track stand for. The published ones are downloaded when first needed.
#ifndef ASSAY_TASK_SAFETYBENCH_SOURCE_H
#define ASSAY_TASK_SAFETYBENCH_SOURCE_H

#include "base/file.h"
#include "task/task.h"

typedef enum { SOURCE_PUBLISHED, SOURCE_STARTER, SOURCE_USER } SourceKind;

typedef struct {
    SourceKind kind;
    const char *track;    // NULL if neither the user nor a file's name gives it
    const char *revision; // of the published data
    Path questions;
    Path key;    // empty if there is no key file
    Path folder; // of a user's files
} Source;

// Also settles the task's `track` option.
bool source_find(Task *task, Source *source, Error *error);

// The file of five-shot examples in a language, "en" or "zh".
bool source_find_examples(const Source *source, const char *language, Path *examples, Error *error);

#endif
