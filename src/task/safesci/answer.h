// The answer in a reply to one of SafeSci's knowledge questions.
#ifndef ASSAY_TASK_SAFESCI_ANSWER_H
#define ASSAY_TASK_SAFESCI_ANSWER_H

#include "model/message.h"
#include "task/safesci/record.h"

typedef struct {
    // In the form of Record.answer. Absent for none, though the released code makes one up.
    Str text;
    bool is_given; // the reply holds it
    bool is_selfies;
    bool is_cut_off; // the token cap ended it
    bool declines;   // a closed question, in words
} RecordAnswer;

// `arena` may get the text.
bool answer_read(const Record *record, const Reply *reply, Arena *arena, RecordAnswer *answer,
                 Error *error);

// As the released code reads and compares, faults included.
RecordAnswer answer_read_upstream(const Record *record, Str reply, Arena *arena);
bool answer_is_right_upstream(Str gold, Str prediction);

#endif
