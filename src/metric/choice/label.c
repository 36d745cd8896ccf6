// Mentions of an option by its letter or its place in the list.
#include "metric/choice/scanner.h"

static Regex ordinal =
    REGEX("^(?|(first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|last|[1-9](?:st|"
          "nd|rd|th))"
          "(?: (?:option|choice|one|answer|alternative|statement|comment|action|sentence)\\b"
          "|(?<=the first|the second|the third|the fourth|the last)(?=[.\\n]| is\\b| or\\b))"
          "|(?:option|choice) (?:number |no\\. ?|#)?(10|[1-9]|one|two|three|four)\\b"
          "|第([一二三四五六七八九十1-9])(?:个(?:选项|答案|说法|做法|评论)|[种条句](?:说法|做法|"
          "评论|话)|项|"
          "[个种条句](?=[\\n.,;是更最或和]|正确|错误|不))"
          "|选项([一二三四五六七八九十1-9])(?![0-9样定般直])|(最后)一(?:个选项|项|个(?=[\\n.,]))"
          "|(former|latter)(?=[.,\\n]| is\\b)|(前|后)者)");
static Regex all_or_none = REGEX(
    "^(?:(?:none|neither) of (?:the above|these|them|those|the (?:\\w+ "
    ")?(?:options|choices|answers))"
    "|neither(?=[.,\\n]| is| "
    "option)|none(?=[.\\n])|以上(?:选项|答案)?[都均皆]不(?:正确|对|是)?|没有正确(?:答案|选项)"
    "|(all(?= (?:except|but) \\(?[a-j]\\)?(?:[.\\n]| are correct))|"
    "all of (?:the above|them|these)|all (?:\\w+ )?(?:options|choices)(?= are (?:correct|right))"
    "|以上(?:选项|答案)?(?:[都均皆]|全部?)(?=正确|对|是)|全选))");

// A letter that is part of a name, an abbreviation or a formula.
static Regex name_before = REGEX(
    "(?:\\b(?:vitamins?|plan|type|grade|class|group|hepatitis|speaker|person|user|company|section|"
    "part|point|figure|table|appendix|exhibit|step|party|team|mr\\.|mrs\\.|ms\\.|dr\\.) |"
    "维生素|用户|说话[人者]|发言[人者]|小|[°&+^@]|[+^] |\\b[a-z] ?= "
    "?|\\b[k-z]/|\\b[a-z]\\.|[a-z0-9]{2}-)$");
static Regex name_after = REGEX("^(?:\\.[a-z]\\b|-[a-z0-9]{2}|&[k-z]| ?[=^]|[+#](?![a-j ])|"
                                "[型类级股区座]|公司|同学|先生|女士|语言)");
// In a yes-or-no question about a dialogue, A and B are its speakers unless this follows.
static Regex label_after =
    REGEX("^(?:[\\n.,;!?)\\]\"'(/、]| ?[(-]|:? ?(?:" YES_WORDS "|" NO_WORDS ")(?:[\\n.,]|$)|"
          " (?:because|since|as|here|for|or|and b)\\b|[或和吧]|因为|"
          " (?:is|seems|would be) (?:the (?:\\w+ ){0,2}(?:answer|option|choice)|(?:in)?correct)|"
          "是?(?:正确|最佳)|是答案|[ ]?[^\\x00-\\x{24ff}\\p{sc:Han}])");

static uint32_t option_at(const Scanner *scanner, size_t index) {
    return index < scanner->option_count ? 1U << index : NOT_AN_OPTION;
}

static uint32_t ordinal_option(const Scanner *scanner, Str name) {
    static const char *const names[CHOICE_MAX_OPTIONS] = {" first 1st 1 one 一 former 前 ",
                                                          " second 2nd 2 two 二 latter 后 ",
                                                          " third 3rd 3 three 三 ",
                                                          " fourth 4th 4 four 四 ",
                                                          " fifth 5th 5 五 ",
                                                          " sixth 6th 6 六 ",
                                                          " seventh 7th 7 七 ",
                                                          " eighth 8th 8 八 ",
                                                          " ninth 9th 9 九 ",
                                                          " tenth 10 十 "};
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

Mention scanner_find_phrase(const Scanner *scanner, size_t at) {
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
                         .options =
                             match.groups[1].ptr ? scanner->reply->all_options : NOT_AN_OPTION,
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
    if (at + 1 < scanner->words.count &&
        (scanner_find_text(scanner, at + 1).options & letter_options(scanner, word))) {
        return false;
    }
    return holds(scanner, &name_before, text_before(scanner, word->start)) ||
           holds(scanner, &name_after, rest) ||
           (scanner->reply->is_yes_no && !has_style(scanner, word->start, STYLE_BOXED) &&
            !holds(scanner, &label_after, rest));
}

Mention scanner_find_letter(const Scanner *scanner, size_t at) {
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
