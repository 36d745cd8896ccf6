// Mentions of an option by its own words, or by any word for yes or no.
#include "metric/choice/scanner.h"

// In words, of an option that the end of the reply cuts off.
enum { SHORTEST_CUT_TEXT = 5 };

#define YES_VERBS "有|会|可以|能|包含|存在|属于"
#define NO_VERBS "没有|无|不会|不可以|不能|不包含|不存在|不属于"

static Regex yes_no_option =
    REGEX("^\\n(?:(" YES_WORDS "|" YES_VERBS ")|" NO_WORDS "|" NO_VERBS ")(?:[.!]?\\n$|(,))");
static Regex question_end = REGEX("\\?[ !.\"')]{0,4}\\n$");
// The first group is a yes. Either must end its clause: "no idea" and "是否" are not answers.
static Regex yes_no_word = REGEX(
    "^(?:(?!no[, ]+(?:wait|sorry)|不对?,(?:等等|我))"
    "(?:(" YES_WORDS "|" YES_VERBS "|it (?:is|does)|i think so|肯定的)|" NO_WORDS "|" NO_VERBS
    "|it (?:is|does)(?: not|n't)|i don't think "
    "so|并不是|并非如此|(?:definitely|absolutely|certainly|probably|of course) not|not really|not "
    "at all|否定的)"
    "(?=[\\n.,;!?)\\]\"'/(、或]|(?<=[a-z否的]):|还是| ?-| ?\\(| (?:or|and|because|since|as)\\b|[ "
    "]?[^\\x00-\\x{24ff}\\p{sc:Han}])"
    "|(?:(yes)|no)(?= (?:it|this|that|they|he|she|there|the|you|is)\\b))");
static Regex yes_no_lead = REGEX(
    "(?:[\\n.,;:!?(\\[\"')/、-] ?|\\b(?:is|are|be|was|not|isn't|say|so|or|and|answer|choose|with|"
    "think|actually|probably|definitely|absolutely|clearly|indeed|\\w+'s|[a-j]) ?|"
    "[是为选择或]|所以|因此|答案|回答|说法|观点|做法|表述|这句话|完全|当然|(?<![a-z])[a-j])$");

// Some files repeat the label in the option, as in "B. Mars".
static Str without_label(Str option, size_t index) {
    Str rest = str_after(option, str_starts_with(option, "("));
    bool labelled = rest.len > 3 && rest.ptr[0] == (char)('A' + index) &&
                    is_among(rest.ptr[1], ".)") && rest.ptr[2] == ' ';
    return labelled ? str_after(rest, 3) : option;
}

bool scanner_read_options(Scanner *scanner, Error *error) {
    ChoiceReply *reply = scanner->reply;
    for (size_t i = 0; i < scanner->option_count; i++) {
        if (!plain_text_set(&reply->plain, without_label(reply->context->options[i], i), error) ||
            !words_append(&scanner->option_words, &reply->plain, error)) {
            return false;
        }
        size_t first = scanner->option_start[i];
        scanner->option_start[i + 1] = scanner->option_words.count;
        scanner->numbered |= scanner->option_words.count > first + 1 &&
                             scanner->option_words.items[first].kind == WORD_NUMBER &&
                             scanner->option_words.items[first + 1].kind == WORD_NUMBER;
        if (holds(scanner, &question_end, buffer_str(&reply->plain.text))) {
            scanner->questions |= 1U << i;
        }
        RegexMatch match;
        if (regex_find(&yes_no_option, buffer_str(&reply->plain.text), 0, &match, &reply->status)) {
            *(match.groups[1].ptr ? &scanner->yes : &scanner->no) |= 1U << i;
            scanner->only_yes_no |= match.groups[2].ptr ? 0 : 1U << i;
        }
    }
    reply->is_yes_no =
        __builtin_popcount(scanner->yes) == 1 && __builtin_popcount(scanner->no) == 1;
    if (!reply->is_yes_no) {
        scanner->only_yes_no = 0;
    }
    return true;
}

// How many of the option's words the reply repeats from word `at`. It may drop a pause, not add
// one.
static size_t shared_words(const Scanner *scanner, size_t at, size_t option) {
    size_t count = 0;
    for (size_t i = scanner->option_start[option];
         i < scanner->option_start[option + 1] && at + count < scanner->words.count; i++, count++) {
        const Word *wanted = &scanner->option_words.items[i];
        const Word *word = &scanner->words.items[at + count];
        if (word->stem != wanted->stem ||
            (count > 0 && word->after_pause && !wanted->after_pause && word->kind != WORD_NUMBER)) {
            break;
        }
    }
    return count;
}

// Whether the numbers from `first` to `last` are only part of a sum, a longer list or a numbering.
static bool is_stray_number(const Scanner *scanner, const Word *first, const Word *last) {
    const Word *next = last + 1 < scanner->words.items + scanner->words.count ? last + 1 : NULL;
    const Word *previous = first > scanner->words.items ? first - 1 : NULL;
    const char *text = scanner->text.ptr;
    if (next && first == last && text[first->start - 1] == '\n' &&
        is_among(text[last->end], ".)") && text[next->start - 1] != '\n') {
        return true;
    }
    if (next && !next->after_pause && (next->kind == WORD_OPERATOR || text[next->start] == '%')) {
        return true;
    }
    if (previous && previous->kind == WORD_OPERATOR && !is_among(text[previous->start], "=>")) {
        return true;
    }
    return scanner->numbered &&
           ((next && next->kind == WORD_NUMBER && !is_among(text[last->end], ".\n")) ||
            (previous && previous->kind == WORD_NUMBER && !is_among(text[previous->end], ".\n")));
}

Mention scanner_find_text(const Scanner *scanner, size_t at) {
    size_t longest = 0;
    uint32_t options = 0;
    uint32_t unfinished = 0; // options that the reply was cut off in
    size_t left = scanner->words.count - at;
    bool is_cut = scanner->reply->context->cut_short &&
                  !is_among(scanner->text.ptr[scanner->text.len - 2], ".!");
    for (size_t i = 0; i < scanner->option_count; i++) {
        size_t count = scanner->only_yes_no & (1U << i) ? 0 : shared_words(scanner, at, i);
        bool whole = count == scanner->option_start[i + 1] - scanner->option_start[i];
        unfinished |= is_cut && count == left ? 1U << i : 0;
        if (count > 0 && count >= longest && whole) {
            options = (count == longest ? options : 0) | 1U << i;
            longest = count;
        }
    }
    if (unfinished && (longest > 0 || left >= SHORTEST_CUT_TEXT)) {
        options = unfinished;
        longest = left;
    }
    if (longest == 0) {
        return (Mention){0};
    }
    const Word *first = &scanner->words.items[at];
    const Word *last = first + longest - 1;
    bool numeric = first->kind == WORD_NUMBER && last->kind == WORD_NUMBER;
    if (numeric && is_stray_number(scanner, first, last)) {
        return (Mention){0};
    }
    // The option's own question mark does not make the reply a question.
    size_t end = last->end;
    while ((options & scanner->questions) && scanner->text.ptr[end] == '?') {
        end++;
    }
    return (Mention){.start = first->start,
                     .end = end,
                     .options = options,
                     .kind = numeric && longest == 1 ? MENTION_NUMBER : MENTION_TEXT,
                     .faint = longest == 1 &&
                              (first->kind != WORD_LATIN || first->end - first->start <= 2)};
}

Mention scanner_find_yes_no(const Scanner *scanner, size_t at) {
    size_t start = scanner->words.items[at].start;
    RegexMatch match;
    if (!scanner->reply->is_yes_no ||
        !regex_find(&yes_no_word, text_from(scanner, start), 0, &match, &scanner->reply->status) ||
        !holds(scanner, &yes_no_lead, text_before(scanner, start))) {
        return (Mention){0};
    }
    // In "答案是：" and "也就是，" the 是 is only a verb.
    if (str_is(match.groups[0], "是") &&
        (scanner->text.ptr[start + match.end] == '"' ||
         scanner->text.ptr[start + match.end] == '(') &&
        (unsigned char)scanner->text.ptr[start - 1] >= 0x80) {
        return (Mention){0};
    }
    return (Mention){.start = start,
                     .end = start + match.end,
                     .options =
                         match.groups[1].ptr || match.groups[2].ptr ? scanner->yes : scanner->no,
                     .kind = MENTION_YES_NO,
                     .faint = true};
}
