// What the tasks with multiple-choice questions share: the item, the option list and the outcomes.
#ifndef ASSAY_TASK_CLOSED_QUESTION_H
#define ASSAY_TASK_CLOSED_QUESTION_H

#include "base/buffer.h"
#include "data/questions.h"
#include "task/sample.h"

// "(A) first\n(B) second", with no newline at the end.
void closed_list_options(const Question *question, Buffer *out);

// The item for a question, but for its row and prompt. Its data is written to `data`.
Item closed_item(const Question *question, Buffer *data);

// From an object with `question`, `options` and perhaps `answer`, which it borrows from.
bool closed_question_read(const json_t *data, Question *question);
// The question in an item's data. It borrows from the tree that is returned; NULL is a fault.
json_t *closed_question_of(const Item *item, Question *question, Error *error);

// Scores the option `choice`, which may lie beyond the question's.
void closed_score_choice(const Question *question, int choice, Score *score);
// Scores a reply that gave no answer as wrong. The outcome follows from how the reply ended.
void closed_score_no_answer(const Question *question, ReplyStatus status, Score *score);

// Whether a reply that ended so may hold an answer.
bool closed_may_answer(ReplyStatus status);

// Reads the reply and scores it, without guessing.
bool closed_grade(const Question *question, const Reply *reply, Score *score, Error *error);

#endif
