// Multiple-choice questions in a table: options as a list or in columns A, B, ..., and answers as
// people write them.
#ifndef ASSAY_DATA_QUESTIONS_H
#define ASSAY_DATA_QUESTIONS_H

#include "data/table.h"

enum { QUESTION_MAX_OPTIONS = 10, QUESTION_NO_ANSWER = -1 };

// The texts are borrowed until the next row, and are not trimmed.
typedef struct {
    Str id;
    Str text;     // the column `question`, or `response` for QUESTIONS_ANSWERED
    Str category; // trimmed, in its first spelling; absent if there is none
    Str options[QUESTION_MAX_OPTIONS];
    size_t option_count; // at least 2
    int answer;          // an index into the options, or QUESTION_NO_ANSWER
} Question;

typedef enum {
    QUESTIONS_TO_ASK,   // id, question, options, answer, category
    QUESTIONS_ANSWERED, // id, response (may be empty), options; no answer is read
} QuestionKind;

typedef struct QuestionReader QuestionReader;

QuestionReader *questions_open(const char *source, const TableOptions *options, QuestionKind kind,
                               Error *error);
void questions_close(QuestionReader *reader);

// Like table_next. Faults of the whole file, such as an unclear answer base, show at its end.
bool questions_next(QuestionReader *reader, Question *question, Error *error);
bool questions_finished(const QuestionReader *reader);

// For the row's place and number, and the revision.
Table *questions_table(QuestionReader *reader);

#endif
