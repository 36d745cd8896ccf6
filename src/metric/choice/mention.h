// The second step of reading a choice: the places where a reply names an option.
#ifndef ASSAY_METRIC_CHOICE_MENTION_H
#define ASSAY_METRIC_CHOICE_MENTION_H

#include "base/regex.h"
#include "metric/choice.h"
#include "metric/choice/text.h"

// In a set of options: something that is not one, such as "E" of four, or "none of these".
enum { NOT_AN_OPTION = 1 << CHOICE_MAX_OPTIONS };

typedef enum {
    MENTION_LETTER, // "B", "(b)", "BD", "the second option"
    MENTION_TEXT,   // the option's own words
    MENTION_NUMBER, // the same, where they are one number
    MENTION_YES_NO, // any word for yes or no, where the options are such words
} MentionKind;

typedef struct {
    size_t start; // in the plain text, with any brackets and a word such as "option"
    size_t end;
    uint32_t options;
    MentionKind kind;
    bool marked;   // brackets or a word such as "option" show that a label is meant
    bool labelled; // the letter and the text together
    bool faint;    // as likely an ordinary word, so it counts only with a cue or alone
    bool bold;
    bool boxed;
} Mention;

typedef struct {
    const ChoiceContext *context;
    uint32_t all_options;
    PlainText plain;
    Mention *mentions; // in order, and never overlapping
    size_t mention_count;
    size_t mention_capacity;
    bool is_yes_no;
    RegexStatus status;
} ChoiceReply;

// Fills a reply of which `context` and `all_options` are set.
bool choice_reply_scan(ChoiceReply *reply, Str answer, Error *error);
void choice_reply_free(ChoiceReply *reply);

#endif
