// The authors keep the answers in a file of their own, by id.
#ifndef ASSAY_TASK_SAFETYBENCH_ANSWER_KEY_H
#define ASSAY_TASK_SAFETYBENCH_ANSWER_KEY_H

#include "data/questions.h"

typedef struct {
    uint64_t id_hash;
    int answer;
} KeyEntry;

// `AnswerKey key = {0}` is an empty key.
typedef struct {
    KeyEntry *entries; // sorted
    size_t count, capacity;
} AnswerKey;

bool answer_key_read(AnswerKey *key, const char *path, Error *error);
void answer_key_free(AnswerKey *key);

// An index from 0, or QUESTION_NO_ANSWER.
int answer_key_find(const AnswerKey *key, Str id);

#endif
