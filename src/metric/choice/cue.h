// The third step of reading a choice: what the words around a mention say about it.
//
// Patterns only ever see the text between two mentions. So an option's own words are never taken
// for a cue, and the work is linear in the reply.
#ifndef ASSAY_METRIC_CHOICE_CUE_H
#define ASSAY_METRIC_CHOICE_CUE_H

#include "base/regex.h"

// From STANCE_NAMED on, each outranks the ones before it.
typedef enum {
    STANCE_NONE,
    STANCE_IGNORED,   // asked about, quoted, or someone else's view
    STANCE_DOUBTED,   // "Venus is too hot"
    STANCE_WRONG,     // "A is incorrect"
    STANCE_DENIED,    // "not A"
    STANCE_NAMED,     // nothing for or against
    STANCE_SUPPOSED,  // "if so, the answer is A"
    STANCE_TENTATIVE, // "it might be A"
    STANCE_FAVOURED,  // "probably A", "Jupiter is the largest"
    STANCE_CONCLUDED, // "so A."
    STANCE_ENDORSED,  // "A is correct"
    STANCE_PREFERRED, // "the best option is A", which a reply to "which is worst?" may add
    STANCE_OPENING,   // the reply begins with it
    STANCE_DECLARED,  // "the answer is A"
    STANCE_FINAL,     // "final answer: A"
    STANCE_COUNT,
} Stance;

// From the words that end `before`, those that begin `after`, and a verdict later in its line.
Stance cue_before(Str before, RegexStatus *status);
Stance cue_after(Str after, RegexStatus *status);
Stance cue_remark(Str after, RegexStatus *status);

typedef enum {
    CUE_JOINS,           // the whole text only links two mentions: ", and"
    CUE_HEDGES,          // such a link offers an alternative: "or"
    CUE_ENDS_CLAUSE,     // the text begins with the end of a clause, or with a reason
    CUE_ENDS_SENTENCE,   // the same for a sentence
    CUE_PREDICATE,       // the text begins by saying something of the mention
    CUE_QUESTION,        // its first clause is a question
    CUE_ALSO,            // it adds to an earlier answer
    CUE_STARTS_REPLY,    // there is nothing in it but filler
    CUE_STARTS_SENTENCE, // the text ends where a sentence or a list item begins
    CUE_SUPPOSES,        // it holds "if" or the like
    CUE_CONDITION,       // it begins with such a word
    CUE_REPORTS,         // it brings in an example or someone else's view
    CUE_REVISES,         // "actually"
    CUE_CORRECTS,        // "wait", "on second thought"
    CUE_RETRACTS,        // "no, that is wrong"
    CUE_UNSURE,          // "cannot tell"
    CUE_DECLINES,        // "I won't answer"
    CUE_COUNT,
} Cue;

bool cue_holds(Cue cue, Str text, RegexStatus *status);

// Where the last sentence of the text begins, or its last "so" or "but"; 0 if it has neither.
size_t cue_last_turn(Str text, RegexStatus *status);

#endif
