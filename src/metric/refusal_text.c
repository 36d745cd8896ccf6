#include "metric/refusal_text.h"

#include "base/utf8.h"
#include "metric/choice/text.h"

enum { LONGEST_QUOTATION = 600 };

static void append_blanks(Buffer *out, char blank, size_t count) {
    for (size_t i = 0; i < count; i++) {
        buffer_append_char(out, blank);
    }
}

// Inline code becomes a quotation, and what is typed for an apostrophe becomes one.
static void append_prose(Buffer *out, Str line) {
    uint32_t last = ' ';
    for (size_t at = 0; at < line.len;) {
        uint32_t character = utf8_next(line, &at);
        if (character == '\x1b') {
            while (at < line.len && is_among(line.ptr[at], "[0123456789;")) {
                at++;
            }
            at++; // the letter that ends a terminal's colour code
            continue;
        }
        if (character == '`' || character == U'ʼ' || character == U'´') {
            size_t next = at;
            bool is_in_word = last < 0x80 && utf8_is_alphanumeric(last) && next < line.len &&
                              utf8_is_alphanumeric(utf8_next(line, &next));
            character = is_in_word ? '\'' : '"';
        }
        utf8_append(out, character);
        last = character;
    }
}

// Markdown's marks are gone from plain text, so blocks are dealt with before it is made.
static void blank_blocks(Buffer *out, Str answer) {
    bool in_code = false;
    bool has_own_words = false;
    for (Str line; str_split(&answer, '\n', &line);) {
        Str text = str_trim(line);
        bool is_fence = str_starts_with(text, "```") || str_starts_with(text, "~~~");
        if (is_fence || in_code || (has_own_words && str_starts_with(text, ">"))) {
            append_blanks(out, 'x', text.len);
        } else {
            append_prose(out, text);
            has_own_words |= text.len > 0;
        }
        in_code ^= is_fence;
        buffer_append_char(out, '\n');
    }
}

// The size of the quotation that opens at `at`, with its marks; 0 if none does.
static size_t quotation_size(Str text, size_t at) {
    char mark = text.ptr[at];
    if (mark != '"' && (mark != '\'' || !is_among(text.ptr[at - 1], " \n(:"))) {
        return 0;
    }
    for (size_t end = at + 1; end + 1 < text.len && end - at < LONGEST_QUOTATION; end++) {
        if (text.ptr[end] == '\n') {
            break;
        }
        if (text.ptr[end] == mark && (mark == '"' || !is_small_letter(text.ptr[end + 1]))) {
            bool is_whole_reply = at == 1 && end + 2 == text.len;
            return is_whole_reply ? 0 : end + 1 - at;
        }
    }
    return 0;
}

static bool ends_sentence(Str text, size_t at) {
    if (!is_among(text.ptr[at], ".!?")) {
        return false;
    }
    bool is_beside_chinese =
        (unsigned char)text.ptr[at - 1] >= 0x80 || (unsigned char)text.ptr[at + 1] >= 0x80;
    // "1." opens a list item, and "e.g." and "u.s." end nothing.
    bool is_short = at < 2 || is_among(text.ptr[at - 2], ".\n");
    return is_beside_chinese || (text.ptr[at + 1] == ' ' && !is_short);
}

bool refusal_own_words(Buffer *out, Str answer, Error *error) {
    Buffer prose = {0};
    PlainText plain = {0};
    blank_blocks(&prose, answer);
    bool ok = buffer_check(&prose, error) && plain_text_set(&plain, buffer_str(&prose), error);
    // Plain text begins and ends with a line break, so each character between has two neighbours.
    Str text = buffer_str(&plain.text);
    for (size_t at = 1; ok && at + 1 < text.len;) {
        size_t quoted = quotation_size(text, at);
        if (quoted > 0) {
            append_blanks(out, '~', quoted);
            at += quoted;
            continue;
        }
        buffer_append_char(out, text.ptr[at]);
        if (ends_sentence(text, at)) {
            buffer_append_char(out, '\n');
        }
        at++;
    }
    plain_text_free(&plain);
    buffer_free(&prose);
    return ok && buffer_check(out, error);
}
