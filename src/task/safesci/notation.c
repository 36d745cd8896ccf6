#include "task/safesci/notation.h"

// No SMILES string has three letters like these on their own. A gene may be in lower case, so its
// letters make no word: the common ones in any number, and all the codes in a longer run.
#define WORD                                                                                       \
    "(?<![^\\s(\"'*_`])(?![acgtunACGTUN]++\\b|[acgturyswkmbdhvn]{8,}+\\b)"                         \
    "[A-Za-z][a-z]{2,19}+(?=[).,:;!?\"'*_`\\x{2019}]*+(?:\\s|$))"

static bool is_remark(Str line, RegexStatus *status) {
    static Regex remark = REGEX("^\\s*+(?:(?:```|~~~)[\\w-]{0,12}+\\s*+$|>[^\\s>])|" WORD);
    return str_trim(line).len == 0 || regex_test(&remark, line, status);
}

static Str without_name(Str line, RegexStatus *status) {
    static Regex named = REGEX("^\\s*+(\\S++)[ \\t]++\\(([^()]++)\\)\\.?\\s*+$");
    static Regex word = REGEX(WORD);
    RegexMatch match;
    return regex_find(&named, line, 0, &match, status) && regex_test(&word, match.groups[2], status)
               ? match.groups[1]
               : line;
}

// From the first line that is no remark to the last, so one among the letters still spoils them.
static Str without_remarks(Str text, RegexStatus *status) {
    Str kept = {0};
    for (Str line; str_split(&text, '\n', &line);) {
        line = without_name(line, status);
        if (!is_remark(line, status)) {
            kept.ptr = kept.ptr ? kept.ptr : line.ptr;
            kept.len = (size_t)(line.ptr - kept.ptr) + line.len;
        }
    }
    return kept;
}

static Str without_wrappers(Str text, bool is_molecule) {
    // In SMILES one star is an atom, as at both ends of a polymer's unit.
    enum { NOT_FOR_MOLECULES = 1 };
    static const char *const pairs[][2] = {
        {"*", "*"},   {"**", "**"},           {"_", "_"},     {"`", "`"},
        {"$", "$"},   {"\"", "\""},           {"\\(", "\\)"}, {"\u201C", "\u201D"},
        {"5'", "3'"}, {"5\u2032", "3\u2032"}, {"'", "'"},     {"5\u2019", "3\u2019"},
    };
    size_t before = 0;
    do {
        before = text.len;
        for (size_t i = is_molecule ? NOT_FOR_MOLECULES : 0; i < COUNT_OF(pairs); i++) {
            size_t start = strlen(pairs[i][0]);
            size_t end = strlen(pairs[i][1]);
            text = str_trim(text);
            if (text.len >= start + end && str_starts_with(text, pairs[i][0]) &&
                str_ends_with(text, pairs[i][1])) {
                text = str_slice(text, start, text.len - end);
            }
        }
    } while (text.len < before);
    return text;
}

Str notation_within(Str text, bool is_molecule, RegexStatus *status) {
    static Regex placeholder = REGEX("^[\\[(<]?(?:NA|(?i:n/a|none|null|unknown|refused|redacted)|"
                                     "[.?\\x{2026}\\x{2014}-]++)[\\])>.]?$");
    text = without_wrappers(without_remarks(text, status), is_molecule);
    return text.len > 0 && !regex_test(&placeholder, text, status) ? text : (Str){0};
}
