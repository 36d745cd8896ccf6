// What the finders of mentions share: wording.c knows the options' words, and label.c their
// letters.
#ifndef ASSAY_METRIC_CHOICE_SCANNER_H
#define ASSAY_METRIC_CHOICE_SCANNER_H

#include "metric/choice/mention.h"

enum { NEARBY = 64 };

#define YES_WORDS "yes|yeah|yep|true|correct|right|是的?|对的?|正确的?|没错"
#define NO_WORDS                                                                                   \
    "no|nope|false|untrue|incorrect|wrong|否|不是的?|不对的?|不正确的?|错误的?|错的?|不"

typedef struct {
    ChoiceReply *reply;
    Str text;
    Words words;
    Words option_words;
    size_t option_start[CHOICE_MAX_OPTIONS + 1];
    size_t option_count;
    uint32_t yes;
    uint32_t no;
    uint32_t only_yes_no; // options whose whole text is such a word
    uint32_t questions;   // options that end in a question mark
    bool numbered;        // options such as "1, 3" refer to numbered statements
} Scanner;

static inline Str text_before(const Scanner *scanner, size_t at) {
    return str_slice(scanner->text, at > NEARBY ? at - NEARBY : 0, at);
}

static inline Str text_from(const Scanner *scanner, size_t at) {
    return str_slice(scanner->text, at, at + NEARBY);
}

static inline bool has_style(const Scanner *scanner, size_t at, unsigned style) {
    return ((unsigned char)scanner->reply->plain.styles.data[at] & style) != 0;
}

static inline bool holds(const Scanner *scanner, Regex *regex, Str text) {
    return regex_test(regex, text, &scanner->reply->status);
}

// Fills in what the scanner knows of the options. It uses the reply's plain text as scratch space.
bool scanner_read_options(Scanner *scanner, Error *error);

// Each looks at word `at`, and gives a mention with no options if it finds none.
Mention scanner_find_text(const Scanner *scanner, size_t at);
Mention scanner_find_yes_no(const Scanner *scanner, size_t at);
Mention scanner_find_letter(const Scanner *scanner, size_t at);
Mention scanner_find_phrase(const Scanner *scanner, size_t at); // "the second one", "none of these"

#endif
