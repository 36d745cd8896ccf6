// Reads the answer column of a question file: letters, numbers, or the options' own texts.
//
// One cell can often be read in two ways ("2" where an option is "2"; "1" counted from 0 or 1).
// The other rows settle it, so a reading is only sure once answers_finish has passed.
#ifndef ASSAY_DATA_ANSWERS_H
#define ASSAY_DATA_ANSWERS_H

#include "base/buffer.h"
#include "data/questions.h"

typedef enum { ANSWER_LETTER, ANSWER_NUMBER, ANSWER_TEXT, ANSWER_FORMS } AnswerForm;

typedef struct {
    bool is_stated;    // by --answer-base
    AnswerForm stated; // which then wins wherever two forms fit
    int base;
    bool saw[ANSWER_FORMS]; // in a cell that could be read in no other way
    bool saw_zero;
    bool counted;  // some number was taken as a position
    bool is_sheet; // so a doubt is a fault, and not a warning
    // The first cell in doubt between [a letter or number] and a text, by [whether the text won].
    char doubts[ANSWER_TEXT][2][400];
    Buffer scratch;
} Answers;

bool answers_init(Answers *answers, const char *answer_base, Error *error);
void answers_free(Answers *answers);

// Sets `question->answer`. A fault leaves the place out.
bool answers_read(Answers *answers, Table *table, Str cell, Question *question, Error *error);
bool answers_finish(const Answers *answers, const char *source, Error *error);

// Takes a label such as "B", "(b)" or "B." off the start of `text`. Its index, or -1.
int answers_take_label(Str *text);

#endif
