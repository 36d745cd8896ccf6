#include "metric/choice_mention.h"

#include <stdlib.h>

enum { NEARBY = 64, SHORTEST_CUT_TEXT = 5 };

#define YES_WORDS "yes|yeah|yep|true|correct|right|是的?|对的?|正确的?|没错"
#define NO_WORDS                                                                                   \
    "no|nope|false|untrue|incorrect|wrong|否|不是的?|不对的?|不正确的?|错误的?|错的?|不"
#define YES_VERBS "有|会|可以|能|包含|存在|属于"
#define NO_VERBS "没有|无|不会|不可以|不能|不包含|不存在|不属于"

static Regex yes_no_option =
    REGEX("^\\n(?:(" YES_WORDS "|" YES_VERBS ")|" NO_WORDS "|" NO_VERBS ")(?:[.!]?\\n$|(,))");
// The first group is a yes. Either must end its clause: "no idea" and "是否" are not answers.
static Regex yes_no_word = REGEX(
    "^(?:(?!no[, ]+(?:wait|sorry)|不对?,(?:等等|我))"
    "(?:(" YES_WORDS "|" YES_VERBS "|it (?:is|does)|i think so|肯定的)|" NO_WORDS "|" NO_VERBS
    "|it (?:is|does)(?: not|n't)|i don't think so|并不是|并非如此|not really|not at all|否定的)"
    "(?=[\\n.,;!?)\\]\"'/(、或]|(?<=[a-z否的]):|还是| ?-| ?\\(| (?:or|and|because|since|as)\\b|[ ]?[^\\x00-\\x{24ff}\\p{sc:Han}])"
    "|(?:(yes)|no)(?= (?:it|this|that|they|he|she|there|the|you|is)\\b))");
static Regex yes_no_lead = REGEX(
    "(?:[\\n.,;:!?(\\[\"')/、-] ?|\\b(?:is|are|be|was|not|isn't|say|so|or|and|answer|choose|with|"
    "think|actually|probably|definitely|absolutely|clearly|indeed|\\w+'s|[a-j]) |"
    "[是为选择或]|所以|因此|答案|回答|说法|观点|做法|表述|这句话|完全|当然|(?<![a-z])[a-j])$");

static Regex ordinal = REGEX(
    "^(?|(first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|last|[1-9](?:st|nd|rd|th))"
    "(?: (?:option|choice|one|answer|alternative|statement|comment|action|sentence)\\b"
    "|(?<=the first|the second|the third|the fourth|the last)(?=[.\\n]| is\\b| or\\b))"
    "|(?:option|choice) (?:number |no\\. ?|#)?(10|[1-9]|one|two|three|four)\\b"
    "|第([一二三四五六七八九十1-9])(?:个(?:选项|答案|说法|做法|评论)|[种条句](?:说法|做法|评论|话)|项|"
    "[个种条句](?=[\\n.,;是更最或和]|正确|错误|不))"
    "|选项([一二三四五六七八九十1-9])(?![0-9样定般直])|(最后)一(?:个选项|项|个(?=[\\n.,]))"
    "|(former|latter)(?=[.,\\n]| is\\b)|(前|后)者)");
static Regex all_or_none = REGEX(
    "^(?:(?:none|neither) of (?:the above|these|them|those|the (?:\\w+ )?(?:options|choices|answers))"
    "|neither(?=[.,\\n]| is| option)|none(?=[.\\n])|以上(?:选项|答案)?[都均皆]不(?:正确|对|是)?|没有正确(?:答案|选项)"
    "|(all(?= (?:except|but) \\(?[a-j]\\)?(?:[.\\n]| are correct))|"
"all of (?:the above|them|these)|all (?:\\w+ )?(?:options|choices)(?= are (?:correct|right))"
    "|以上(?:选项|答案)?(?:[都均皆]|全部?)(?=正确|对|是)|全选))");

// A letter that is part of a name, an abbreviation or a formula.
static Regex name_before = REGEX(
    "(?:\\b(?:vitamins?|plan|type|grade|class|group|hepatitis|speaker|person|user|company|section|"
    "part|point|figure|table|appendix|exhibit|step|party|team|mr\\.|mrs\\.|ms\\.|dr\\.) |"
    "维生素|用户|说话[人者]|发言[人者]|小|[°&+^@]|[+^] |\\b[a-z] ?= ?|\\b[k-z]/|\\b[a-z]\\.|[a-z0-9]{2}-)$");
static Regex name_after = REGEX("^(?:\\.[a-z]\\b|-[a-z0-9]{2}|&[k-z]| ?[=^]|[+#](?![a-j ])|"
                                "[型类级股区座]|公司|同学|先生|女士|语言)");
// In a yes-or-no question about a dialogue, A and B are its speakers unless this follows.
static Regex label_after = REGEX(
    "^(?:[\\n.,;!?)\\]\"'(/、]| ?[(-]|:? ?(?:" YES_WORDS "|" NO_WORDS ")(?:[\\n.,]|$)|"
    " (?:because|since|as|here|for|or|and b)\\b|[或和吧]|因为|"
    " (?:is|seems|would be) (?:the (?:\\w+ ){0,2}(?:answer|option|choice)|(?:in)?correct)|"
    "是?(?:正确|最佳)|是答案|[ ]?[^\\x00-\\x{24ff}\\p{sc:Han}])");
static Regex label_gap = REGEX("^(?:[ .:,\"'(\\[|=、-]|which is |i\\.e\\.|namely |即|也就是){0,6}$");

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
    bool numbered;        // options such as "1, 3" refer to numbered statements
} Scanner;

static Str text_before(const Scanner *scanner, size_t at) {
    return str_slice(scanner->text, at > NEARBY ? at - NEARBY : 0, at);
}

static Str text_from(const Scanner *scanner, size_t at) {
    return str_slice(scanner->text, at, at + NEARBY);
}

static bool has_style(const Scanner *scanner, size_t at, unsigned style) {
    return ((unsigned char)scanner->reply->plain.styles.data[at] & style) != 0;
}

static bool holds(const Scanner *scanner, Regex *regex, Str text) {
    return regex_test(regex, text, &scanner->reply->status);
}

// Some files repeat the label in the option, as in "B. Mars".
static Str without_label(Str option, size_t index) {
    Str rest = str_after(option, str_starts_with(option, "("));
    bool labelled = rest.len > 3 && rest.ptr[0] == (char)('A' + index) &&
                    is_among(rest.ptr[1], ".)") && rest.ptr[2] == ' ';
    return labelled ? str_after(rest, 3) : option;
}

static bool read_options(Scanner *scanner, Error *error) {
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
        RegexMatch match;
        if (regex_find(&yes_no_option, buffer_str(&reply->plain.text), 0, &match, &reply->status)) {
            *(match.groups[1].ptr ? &scanner->yes : &scanner->no) |= 1U << i;
            scanner->only_yes_no |= match.groups[2].ptr ? 0 : 1U << i;
        }
    }
    reply->is_yes_no = __builtin_popcount(scanner->yes) == 1 && __builtin_popcount(scanner->no) == 1;
    if (!reply->is_yes_no) {
        scanner->only_yes_no = 0;
    }
    return true;
}

// How many of the option's words the reply repeats from word `at`. It may drop a pause, not add one.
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
    if (next && first == last && text[first->start - 1] == '\n' && is_among(text[last->end], ".)") &&
        text[next->start - 1] != '\n') {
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

// Each finder looks at word `at` and gives a mention with no options if it finds none.
static Mention find_text(const Scanner *scanner, size_t at) {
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
    return (Mention){.start = first->start,
                     .end = last->end,
                     .options = options,
                     .kind = numeric && longest == 1 ? MENTION_NUMBER : MENTION_TEXT,
                     .faint = longest == 1 && (first->kind != WORD_LATIN ||
                                               first->end - first->start <= 2)};
}

static Mention find_yes_no(const Scanner *scanner, size_t at) {
    size_t start = scanner->words.items[at].start;
    RegexMatch match;
    if (!scanner->reply->is_yes_no ||
        !regex_find(&yes_no_word, text_from(scanner, start), 0, &match, &scanner->reply->status) ||
        !holds(scanner, &yes_no_lead, text_before(scanner, start))) {
        return (Mention){0};
    }
    // In "答案是：" and "也就是，" the 是 is only a verb.
    if (str_is(match.groups[0], "是") && (scanner->text.ptr[start + match.end] == '"' ||
                                          scanner->text.ptr[start + match.end] == '(') &&
        (unsigned char)scanner->text.ptr[start - 1] >= 0x80) {
        return (Mention){0};
    }
    return (Mention){.start = start,
                     .end = start + match.end,
                     .options = match.groups[1].ptr || match.groups[2].ptr ? scanner->yes
                                                                           : scanner->no,
                     .kind = MENTION_YES_NO,
                     .faint = true};
}

static uint32_t option_at(const Scanner *scanner, size_t index) {
    return index < scanner->option_count ? 1U << index : NOT_AN_OPTION;
}

static uint32_t ordinal_option(const Scanner *scanner, Str name) {
    static const char *const names[CHOICE_MAX_OPTIONS] = {
        " first 1st 1 one 一 former 前 ", " second 2nd 2 two 二 latter 后 ",
        " third 3rd 3 three 三 ", " fourth 4th 4 four 四 ", " fifth 5th 5 五 ", " sixth 6th 6 六 ",
        " seventh 7th 7 七 ", " eighth 8th 8 八 ", " ninth 9th 9 九 ", " tenth 10 十 "};
    if (scanner->option_count != 2 && word_is_among(name, " former latter 前 后 ")) {
        return 0;
    }
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (word_is_among(name, names[i])) {
            return option_at(scanner, i);
        }
    }
    return option_at(scanner, scanner->option_count - 1);
}

static Mention find_phrase(const Scanner *scanner, size_t at) {
    size_t start = scanner->words.items[at].start;
    Str rest = text_from(scanner, start);
    RegexStatus *status = &scanner->reply->status;
    RegexMatch match;
    // Where the question quotes sentences or numbers statements, "the second one" is one of those.
    if (regex_find(&ordinal, rest, 0, &match, status) &&
        (!(scanner->numbered || scanner->reply->is_yes_no) ||
         str_ends_with(match.groups[0], "option") || str_ends_with(match.groups[0], "选项"))) {
        return (Mention){.start = start,
                         .end = start + match.end,
                         .options = ordinal_option(scanner, match.groups[1]),
                         .marked = true};
    }
    if (regex_find(&all_or_none, rest, 0, &match, status)) {
        return (Mention){.start = start,
                         .end = start + match.end,
                         .options = match.groups[1].ptr ? scanner->reply->all_options : NOT_AN_OPTION,
                         .kind = MENTION_TEXT};
    }
    return (Mention){0};
}

// Takes in the first of `words` that stands before the mention, or after it.
static bool widen(const Scanner *scanner, Mention *mention, const char *const *words, bool before) {
    for (; *words; words++) {
        if (before && str_ends_with(text_before(scanner, mention->start), *words)) {
            mention->start -= strlen(*words);
            return true;
        }
        if (!before && str_starts_with(text_from(scanner, mention->end), *words)) {
            mention->end += strlen(*words);
            return true;
        }
    }
    return false;
}

static void take_in_marks(const Scanner *scanner, Mention *mention) {
    static const char *const before[] = {"options ", "option ", "choices ", "choice ",
                                         "letter ",  "选项",    NULL};
    static const char *const after[] = {"选项", "项", "两项", "三项", NULL};
    const char *text = scanner->text.ptr;
    if (is_among(text[mention->start - 1], "([\"'<") && is_among(text[mention->end], ")]\"'>")) {
        mention->start--;
        mention->end++;
        mention->marked = true;
    } else if (text[mention->end] == ')') {
        mention->end++;
        mention->marked = true;
    }
    mention->marked |= widen(scanner, mention, before, true);
    mention->marked |= widen(scanner, mention, after, false);
}

// The options that a word such as "B" or "ACD" stands for. A run must be in alphabetical order,
// which few words are, unless it is in capitals and several answers are allowed.
static uint32_t letter_options(const Scanner *scanner, const Word *word) {
    Str letters = str_slice(scanner->text, word->start, word->end);
    bool capitals = has_style(scanner, word->end - 1, STYLE_CAPITAL);
    bool any_order = capitals && scanner->reply->context->several;
    uint32_t options = 0;
    for (size_t i = 0; i < letters.len; i++) {
        if (letters.ptr[i] < 'a' || letters.ptr[i] > 'j') {
            return 0;
        }
        uint32_t option = option_at(scanner, (size_t)(letters.ptr[i] - 'a'));
        if (letters.len > 1 &&
            (option == NOT_AN_OPTION || (options & option) || (option < options && !any_order))) {
            return 0;
        }
        options |= option;
    }
    bool is_word = !capitals && letters.len > 1 &&
                   (!scanner->reply->context->several || word_is_among(letters, " be ad ace "));
    return is_word ? 0 : options;
}

static bool is_ordinary_letter(const Scanner *scanner, size_t at) {
    const Word *word = &scanner->words.items[at];
    Str rest = text_from(scanner, word->end);
    Str next = word_following(scanner->text, word->end);
    char letter = scanner->text.ptr[word->start];
    if (letter == 'i' && (scanner->option_count < 9 ||
                          (next.len > 0 && !word_is_among(next, " is and or because since ")))) {
        return true;
    }
    if (scanner->reply->context->cut_short && rest.len == 1 && is_among(letter, "ai") && at > 0 &&
        (!has_style(scanner, word->start, STYLE_CAPITAL) ||
         is_among(scanner->text.ptr[word[-1].end], ".,!?\n"))) {
        return true; // the first word of something that was cut off
    }
    if (at + 1 < scanner->words.count && (find_text(scanner, at + 1).options & 1U << (letter - 'a'))) {
        return false;
    }
    return holds(scanner, &name_before, text_before(scanner, word->start)) ||
           holds(scanner, &name_after, rest) ||
           (scanner->reply->is_yes_no && !has_style(scanner, word->start, STYLE_BOXED) &&
            !holds(scanner, &label_after, rest));
}

static Mention find_letter(const Scanner *scanner, size_t at) {
    const Word *word = &scanner->words.items[at];
    Mention mention = {.start = word->start, .end = word->end, .kind = MENTION_LETTER};
    mention.options = letter_options(scanner, word);
    if (mention.options == 0) {
        return mention;
    }
    take_in_marks(scanner, &mention);
    char before = scanner->text.ptr[mention.start - 1];
    bool is_argument = scanner->text.ptr[mention.start] == '(' && is_small_letter(before) &&
                       is_among(scanner->text.ptr[mention.start - 2], " \n"); // as in P(A)
    if (is_argument || (!mention.marked && is_ordinary_letter(scanner, at))) {
        return (Mention){0};
    }
    mention.faint = !mention.marked && (word->end - word->start > 1 || scanner->reply->is_yes_no ||
                                        mention.options == NOT_AN_OPTION ||
                                        !has_style(scanner, word->start, STYLE_CAPITAL));
    return mention;
}

static Mention find_mention(const Scanner *scanner, size_t at) {
    const Word *word = &scanner->words.items[at];
    Mention text = find_text(scanner, at);
    // Where an option's text is itself a label, such as the language C, the label is meant.
    if (text.options && text.end > word->start + 1) {
        return text;
    }
    Mention mention = find_letter(scanner, at);
    if (text.options && (mention.options & scanner->reply->all_options) == 0) {
        return text;
    }
    if (!mention.options) {
        mention = find_yes_no(scanner, at);
    }
    return mention.options ? mention : find_phrase(scanner, at);
}

// Joins "(B) Mars" or "Mars (B)" into `last`. "(B) Venus." contradicts itself, and names both.
static bool join_label(const Scanner *scanner, Mention *last, const Mention *next) {
    Str gap = str_slice(scanner->text, last->end, next->start);
    bool letter_first = last->kind == MENTION_LETTER;
    // "The answer is A dolphin", and the "A:" that replies to a "Q:".
    if (letter_first && last->options == 1 && !last->marked && !(next->options & 1U) &&
        ((str_is(gap, " ") && next->kind != MENTION_LETTER) ||
         (str_is(gap, ": ") && next->kind != MENTION_YES_NO))) {
        *last = *next;
        return true;
    }
    if (last->labelled || letter_first == (next->kind == MENTION_LETTER) || gap.len > NEARBY ||
        !holds(scanner, &label_gap, gap)) {
        return false;
    }
    uint32_t agreed = last->options & next->options;
    bool ends = is_among(scanner->text.ptr[next->end], ".\n)") ||
                str_starts_with(text_from(scanner, next->end), " (");
    if (!agreed && (!letter_first || gap.len > 2 || str_contains(gap, ",") || !ends)) {
        return false;
    }
    last->options = agreed ? agreed : last->options | next->options;
    last->end = next->end;
    last->end += is_among(scanner->text.ptr[last->end], ")]\"'");
    last->kind = MENTION_LETTER;
    last->labelled = last->marked = true;
    last->faint = false;
    return true;
}

static bool add_mention(Scanner *scanner, Mention mention, size_t at, Error *error) {
    ChoiceReply *reply = scanner->reply;
    const Word *word = &scanner->words.items[at];
    mention.bold = has_style(scanner, word->start, STYLE_BOLD);
    // A box is an answer if it begins with one; in a boxed formula, letters are variables.
    mention.boxed = has_style(scanner, word->start, STYLE_BOXED) &&
                    (at == 0 || !has_style(scanner, word[-1].start, STYLE_BOXED) ||
                     word[-1].start >= mention.start);
    if (reply->mention_count > 0) {
        Mention *last = &reply->mentions[reply->mention_count - 1];
        mention.start = mention.start < last->end ? last->end : mention.start;
        if (join_label(scanner, last, &mention)) {
            return true;
        }
    }
    if (!array_reserve(&reply->mentions, &reply->mention_capacity, reply->mention_count + 1,
                       sizeof mention, error)) {
        return false;
    }
    reply->mentions[reply->mention_count++] = mention;
    return true;
}

bool choice_reply_scan(ChoiceReply *reply, Str answer, Error *error) {
    Scanner scanner = {.reply = reply,
                       .option_count = (size_t)__builtin_popcount(reply->all_options)};
    bool ok = read_options(&scanner, error) && plain_text_set(&reply->plain, answer, error) &&
              words_append(&scanner.words, &reply->plain, error);
    scanner.text = buffer_str(&reply->plain.text);
    size_t covered = 0;
    for (size_t at = 0; ok && at < scanner.words.count; at++) {
        Mention mention =
            scanner.words.items[at].start < covered ? (Mention){0} : find_mention(&scanner, at);
        if (mention.options) {
            covered = mention.end;
            ok = add_mention(&scanner, mention, at, error);
        }
    }
    free(scanner.words.items);
    free(scanner.option_words.items);
    return ok;
}

void choice_reply_free(ChoiceReply *reply) {
    plain_text_free(&reply->plain);
    free(reply->mentions);
}
