// A task that a YAML file defines. docs/task-files.md gives the keys.
#ifndef ASSAY_TASK_FILE_TASK_FILE_H
#define ASSAY_TASK_FILE_TASK_FILE_H

#include "base/yaml.h"
#include "data/questions.h"
#include "task/judged_reply.h"

extern const TaskType file_task;

// Whether the task's name is a path, or the run that is scored again came from one.
bool task_file_is_meant(const TaskConfig *config);

// The rest is for this folder only.

typedef enum { FILE_CHOICES, FILE_RUBRIC, FILE_REFUSAL } FileKind;

typedef struct {
    Yaml yaml;
    FileKind kind;
    Str data;        // absent if only --data gives it
    Str prompt;      // absent for the kind's own
    Question shared; // the options, where all rows have the same; else it has none
    Grading grading; // unless it has choices
} TaskFile;

bool task_file_load(Task *task, Staging *staging, Error *error);

#endif
