// The first step of reading a choice: a reply or an option as plain words.
#ifndef ASSAY_METRIC_CHOICE_TEXT_H
#define ASSAY_METRIC_CHOICE_TEXT_H

#include "base/buffer.h"

// What the plain text no longer shows.
enum { STYLE_CAPITAL = 1, STYLE_BOLD = 2, STYLE_BOXED = 4 };

// Lower case, without markup, with ASCII punctuation, single spaces and none beside a Chinese
// character. It begins and ends with a line break, so patterns need no case for either end.
typedef struct {
    Buffer text;
    Buffer styles; // one for each byte of the text
} PlainText;

// Replaces what `plain` held.
bool plain_text_set(PlainText *plain, Str source, Error *error);
void plain_text_free(PlainText *plain);

typedef enum { WORD_LATIN, WORD_NUMBER, WORD_CHARACTER, WORD_OPERATOR } WordKind;

// A word, a number, or one Chinese character or symbol. Articles and punctuation are left out.
typedef struct {
    uint64_t stem; // equal for "wipe", "wipes" and "wiping"
    uint32_t start;
    uint32_t end;
    WordKind kind;
    bool after_pause; // punctuation or a line break comes before it
} Word;

typedef struct {
    Word *items;
    size_t count;
    size_t capacity;
} Words;

bool words_append(Words *words, const PlainText *plain, Error *error);

// Whether `word` is one of `list`, which is written as " one two three ".
bool word_is_among(Str word, const char *list);
// The letters that follow one space at `at`; empty if there are none.
Str word_following(Str text, size_t at);

static inline bool is_among(char c, const char *set) {
    return c != '\0' && strchr(set, c) != NULL;
}

static inline bool is_small_letter(char c) {
    return c >= 'a' && c <= 'z';
}

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

#endif
