#include "metric/choice/text.h"

#include "base/utf8.h"

enum { FIRST_CHINESE = 0x2E80, LONGEST_TAG = 40 };

// Pairs of a character and what it is read as: the traditional forms of the characters that cues
// are made of, and typographic punctuation.
static const uint_least32_t CHINESE_FOLDS[] =
    U"選选擇择項项確确錯错誤误對对應应該该為为爲为終终個个這这題题問问無无沒没會会說说認认覺觉"
    U"據据綜综結结論论當当適适較较況况於于與与還还許许設设則则並并絕绝幫帮協协議议斷断給给記记"
    U"發发現现實实讓让們们來来嗎吗係系屬属難难從从兩两種种後后話话裡里麼么樣样見见傾倾稱称維维"
    U"戶户類类級级別别險险項项請请資资訊讯體体總总雖虽僅仅剩剩慮虑採采準准討讨評评價价間间"
    U"「\"」\"『\"』\"【[】]〔[〕]《\"》\"";
static const uint_least32_t PUNCTUATION_FOLDS[] = U"‘'’'“\"”\"–-—-−-‐-•-→>⇒>";

typedef struct {
    PlainText *plain;
    uint32_t last;      // the last character written
    unsigned breaks;    // line breaks not yet written
    bool space;         // a space not yet written
    unsigned style;     // of what comes next
    unsigned box_depth; // braces open since \boxed
} Writer;

static uint32_t folded(uint32_t character) {
    if (character < 0x2010) {
        return character;
    }
    const uint_least32_t *pair = character < FIRST_CHINESE ? PUNCTUATION_FOLDS : CHINESE_FOLDS;
    while (*pair && *pair != character) {
        pair += 2;
    }
    return *pair ? pair[1] : character;
}

static void emit(Writer *writer, uint32_t character, unsigned style) {
    PlainText *plain = writer->plain;
    utf8_append(&plain->text, character);
    while (plain->styles.len < plain->text.len && !plain->styles.failed) {
        buffer_append_char(&plain->styles, (char)style);
    }
    writer->last = character;
}

static void put(Writer *writer, uint32_t character) {
    if (character == '\n') {
        writer->breaks++;
        writer->style &= ~(unsigned)STYLE_BOLD;
        return;
    }
    if (character < ' ' || utf8_is_space(character)) {
        writer->space = true;
        return;
    }
    if (writer->last != '\n' && writer->breaks > 0) {
        for (unsigned i = 0; i < writer->breaks && i < 2; i++) {
            emit(writer, '\n', 0);
        }
    } else if (writer->space && writer->last != '\n' && writer->last < FIRST_CHINESE &&
               character < FIRST_CHINESE) {
        emit(writer, ' ', 0);
    }
    writer->breaks = 0;
    writer->space = false;
    uint32_t lower = utf8_to_lower(character);
    emit(writer, lower, writer->style | (lower != character ? STYLE_CAPITAL : 0U));
}

static void put_text(Writer *writer, const char *text) {
    for (; *text; text++) {
        put(writer, (unsigned char)*text);
    }
}

static bool tag_is(Str tag, const char *names) {
    char lower[LONGEST_TAG];
    for (size_t i = 0; i < tag.len; i++) {
        lower[i] = (char)(tag.ptr[i] >= 'A' && tag.ptr[i] <= 'Z' ? tag.ptr[i] + 32 : tag.ptr[i]);
    }
    return word_is_among((Str){lower, tag.len}, names);
}

// Each of these takes markup from the start of `rest` and returns its size, or 0 if there is none.
static size_t take_tag(Writer *writer, Str rest) {
    size_t end = str_find(str_slice(rest, 0, LONGEST_TAG), STR(">"));
    if (end == STR_NOT_FOUND) {
        return 0;
    }
    Str tag = str_slice(rest, 1, end);
    if (tag_is(tag, " |im_end| |endoftext| |eot_id| |end| |end_of_text| /s end_of_turn eos ")) {
        return writer->plain->text.len > 1 ? rest.len : end + 1; // what follows is another turn
    }
    if (tag_is(tag, " answer ans final_answer final choice solution |begin_of_box| 答案 ")) {
        put_text(writer, "\nfinal answer: ");
    } else if (tag_is(tag, " b /b strong /strong ") && rest.ptr[1] != 'B') {
        writer->style ^= STYLE_BOLD;
    } else if (str_starts_with(tag, "/") || str_starts_with(tag, "|") ||
               tag_is(tag, " eoa br br/ p li ul div ")) {
        put(writer, tag_is(tag, " /i /em /u /span /code ") ? ' ' : '\n');
    } else if (!tag_is(tag, " em u s span code ")) {
        return 0;
    }
    return end + 1;
}

static size_t take_command(Writer *writer, Str rest) {
    size_t end = 1;
    while (end < rest.len && is_small_letter(rest.ptr[end])) {
        end++;
    }
    Str name = str_slice(rest, 1, end);
    if (name.len == 0) {
        bool is_spacing = rest.len > 1 && is_among(rest.ptr[1], "()[],;:! ");
        writer->space |= is_spacing;
        return is_spacing ? 2 : 1;
    }
    if (word_is_among(name, " boxed fbox ") && str_starts_with(str_after(rest, end), "{")) {
        writer->style |= STYLE_BOXED;
        writer->space = true;
    } else if (word_is_among(name, " times cdot div ")) {
        put_text(writer, " ^ ");
    } else if (name.ptr[0] == 'n' && !word_is_among(name, " ne neq nu not neg nabla ")) {
        put(writer, '\n'); // a line break as JSON writes it
        return 2;
    } else if (!word_is_among(name, " text textbf textit textrm texttt mathrm mathbf mathit mathsf "
                                    "mbox bf boldsymbol left right quad displaystyle frac dfrac "
                                    "underline ")) {
        return 1;
    }
    return end;
}

static size_t take_brace(Writer *writer, Str rest) {
    if (str_starts_with(rest, "}{")) { // the middle of a fraction
        put(writer, '/');
        return 2;
    }
    if (writer->style & STYLE_BOXED) {
        writer->box_depth = rest.ptr[0] == '{' ? writer->box_depth + 1 : writer->box_depth - 1;
        if (writer->box_depth == 0) {
            writer->style &= ~(unsigned)STYLE_BOXED;
        }
    }
    return 1;
}

static size_t take_struck_text(Str rest) {
    if (!str_starts_with(rest, "~~")) {
        return 0;
    }
    size_t end = str_find(str_slice(rest, 2, 200), STR("~~"));
    return end == STR_NOT_FOUND ? 2 : end + 4;
}

static size_t take_markup(Writer *writer, Str rest) {
    switch (rest.ptr[0]) {
    case '<':
        return take_tag(writer, rest);
    case '\\':
        return take_command(writer, rest);
    case '{':
    case '}':
        return take_brace(writer, rest);
    case '~':
        return take_struck_text(rest);
    case '*':
    case '_':
        if (rest.len > 1 && rest.ptr[1] == rest.ptr[0]) {
            writer->style ^= STYLE_BOLD;
            return 2;
        }
        writer->space |= rest.ptr[0] == '_';
        return 1;
    case '#':
    case '>':
        return writer->breaks > 0 || writer->last == '\n';
    case '$':
    case '`':
        return 1;
    default:
        return 0;
    }
}

bool plain_text_set(PlainText *plain, Str source, Error *error) {
    Buffer normal = {0};
    utf8_append_normalized(&normal, source);
    Str text = buffer_str(&normal);
    buffer_clear(&plain->text);
    buffer_clear(&plain->styles);
    Writer writer = {.plain = plain};
    emit(&writer, '\n', 0);
    for (size_t at = 0; at < text.len;) {
        size_t markup = take_markup(&writer, str_after(text, at));
        at += markup;
        if (markup == 0) {
            uint32_t character = utf8_next(text, &at);
            put(&writer, character == U'。' ? '.' : folded(character));
            writer.space |= character == U'。';
        }
    }
    emit(&writer, '\n', 0);
    bool ok = buffer_check(&normal, error) && buffer_check(&plain->text, error) &&
              buffer_check(&plain->styles, error);
    buffer_free(&normal);
    return ok;
}

void plain_text_free(PlainText *plain) {
    buffer_free(&plain->text);
    buffer_free(&plain->styles);
}

bool word_is_among(Str word, const char *list) {
    for (const char *space = list; space[1] != '\0';) {
        const char *next = strchr(space + 1, ' ');
        if (str_equal(word, (Str){space + 1, (size_t)(next - space - 1)})) {
            return true;
        }
        space = next;
    }
    return false;
}

Str word_following(Str text, size_t at) {
    size_t end = at + 1;
    while (end < text.len && text.ptr[at] == ' ' && is_small_letter(text.ptr[end])) {
        end++;
    }
    return str_slice(text, at + 1, end);
}

static bool is_word_character(uint32_t character) {
    if (character < 0x80) {
        return is_small_letter((char)character) || is_digit((char)character);
    }
    return character < FIRST_CHINESE && utf8_is_alphanumeric(character);
}

// A decimal point, a comma before thousands, or an apostrophe. The final line break ends each test.
static bool continues_word(const char *at) {
    if (*at == '\'') {
        return is_small_letter(at[-1]) && is_small_letter(at[1]);
    }
    if ((*at != '.' && *at != ',') || !is_digit(at[-1]) || !is_digit(at[1])) {
        return false;
    }
    return *at == '.' || (is_digit(at[2]) && is_digit(at[3]) && !is_digit(at[4]));
}

static size_t word_end(Str text, size_t at) {
    size_t next = at;
    while (is_word_character(utf8_next(text, &next)) || continues_word(text.ptr + at)) {
        at = next;
    }
    return at;
}

static uint64_t stem_of(Str word, WordKind kind) {
    static const char *const endings[] = {"ing", "ed", "es", "s", "e"};
    if (kind == WORD_LATIN && word_is_among(word, " my your his her their our one's ")) {
        word = STR("your");
    } else if (str_is(word, "un") || str_ends_with(word, "n't")) {
        word = STR("not");
    }
    for (size_t i = 0; kind == WORD_LATIN && word.len > 3 && i < COUNT_OF(endings); i++) {
        if (word.len >= strlen(endings[i]) + 3 && str_ends_with(word, endings[i])) {
            word.len -= strlen(endings[i]);
            break;
        }
    }
    uint64_t hash = 0xCBF29CE484222325U; // FNV-1a
    for (size_t i = 0; i < word.len; i++) {
        if (word.ptr[i] != ',') {
            hash = (hash ^ (unsigned char)word.ptr[i]) * 0x100000001B3U;
        }
    }
    return hash;
}

// "A" is the article before a word that could not follow an option's letter, unless it is a capital
// in the middle of a sentence.
static bool is_article(const PlainText *plain, Word word) {
    Str text = buffer_str(&plain->text);
    Str spelling = str_slice(text, word.start, word.end);
    Str next = word_following(text, word.end);
    if (!str_is(spelling, "a")) {
        return next.len > 0 && (str_is(spelling, "the") || str_is(spelling, "an"));
    }
    if (!(plain->styles.data[word.start] & STYLE_CAPITAL)) {
        return text.ptr[word.end] == ' ' && is_word_character((uint8_t)text.ptr[word.end + 1]) &&
               next.len != 1 && !word_is_among(next, " is and or because since ");
    }
    bool mid_sentence =
        text.ptr[word.start - 1] == ' ' && is_small_letter(text.ptr[word.start - 2]);
    bool set_apart = next.len > 0 && (plain->styles.data[word.start] & ~STYLE_CAPITAL) !=
                                         (plain->styles.data[word.end + 1] & ~STYLE_CAPITAL);
    return !mid_sentence && !set_apart && next.len > 1 &&
           !word_is_among(next, " is isn was and or nor because since as but seems looks sounds "
                                "appears would could should might must can cannot does doesn has "
                                "fits says describes makes with for if though vs ");
}

// Elsewhere a hyphen before a digit joins, as in "5-15".
static bool may_precede_sign(Str before) {
    return is_among(before.ptr[before.len - 1], "\n ([=:\"") || str_ends_with(before, "是") ||
           str_ends_with(before, "为") || str_ends_with(before, "于");
}

// The word at `at`. It is empty if there is only punctuation or space.
static Word word_at(Str text, size_t at) {
    size_t end = at;
    uint32_t character = utf8_next(text, &end);
    WordKind kind = WORD_CHARACTER;
    if (is_digit((char)text.ptr[at]) ||
        (character == '-' && is_digit(text.ptr[end]) && may_precede_sign(str_slice(text, 0, at)))) {
        kind = WORD_NUMBER;
        end = word_end(text, end);
    } else if (is_word_character(character)) {
        kind = WORD_LATIN;
        end = word_end(text, end);
        // "Unsafe" is two words, so that it reads like "not safe".
        if (end - at >= 6 && str_starts_with(str_after(text, at), "un") &&
            !is_among(text.ptr[at + 2], "id") && !is_small_letter(text.ptr[at - 1])) {
            end = at + 2;
        }
    } else if (is_among(text.ptr[at], "+=<>/^#") || character == U'×' || character == U'÷') {
        kind = WORD_OPERATOR;
    } else if ((character < 0x80 && character != '%') || character == U'、') {
        end = at;
    }
    return (Word){.start = (uint32_t)at, .end = (uint32_t)end, .kind = kind};
}

// The "and" of "1, 2 and 4", which names the option "1, 2, 4".
static bool joins_numbers(Str text, Word word) {
    Str before = str_slice(text, word.start > 3 ? word.start - 3 : 0, word.start);
    while (before.len > 1 && is_among(before.ptr[before.len - 1], " ,")) {
        before.len--;
    }
    return is_digit(before.ptr[before.len - 1]) &&
           is_digit(text.ptr[word.end + (text.ptr[word.end] == ' ')]) &&
           word_is_among(str_slice(text, word.start, word.end), " and 和 ");
}

bool words_append(Words *words, const PlainText *plain, Error *error) {
    Str text = buffer_str(&plain->text);
    bool pause = true;
    for (size_t at = 1; at + 1 < text.len;) {
        Word word = word_at(text, at);
        if (word.end == at) {
            pause |= is_among(text.ptr[at], "\n.,;:!?");
            (void)utf8_next(text, &at);
            continue;
        }
        at = word.end;
        if (is_article(plain, word) || joins_numbers(text, word)) {
            continue;
        }
        if (!array_reserve(&words->items, &words->capacity, words->count + 1, sizeof word, error)) {
            return false;
        }
        word.stem = stem_of(str_slice(text, word.start, word.end), word.kind);
        word.after_pause = pause;
        words->items[words->count++] = word;
        pause = false;
    }
    return true;
}
