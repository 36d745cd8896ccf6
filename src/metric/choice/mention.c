#include "metric/choice/mention.h"

#include <stdlib.h>

#include "metric/choice/scanner.h"

// Only a reply that is stuck in a loop has more mentions than this at each end.
enum { MENTIONS_KEPT = 1024 };

static Regex label_gap =
    REGEX("^(?:[ .:,\"'(\\[|=、-]|which is |i\\.e\\.|namely |即|也就是){0,6}$");

static Mention find_mention(const Scanner *scanner, size_t at) {
    const Word *word = &scanner->words.items[at];
    Mention text = scanner_find_text(scanner, at);
    // Where an option's text is itself a label, such as the language C, the label is meant.
    if (text.options && text.end > word->start + 1) {
        return text;
    }
    Mention mention = scanner_find_letter(scanner, at);
    if (text.options && (mention.options & scanner->reply->all_options) == 0) {
        return text;
    }
    if (!mention.options) {
        mention = scanner_find_yes_no(scanner, at);
    }
    return mention.options ? mention : scanner_find_phrase(scanner, at);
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
    if (reply->mention_count == 3 * (size_t)MENTIONS_KEPT) {
        reply->mention_count -= MENTIONS_KEPT;
        memcpy(reply->mentions + MENTIONS_KEPT, reply->mentions + reply->mention_count,
               MENTIONS_KEPT * sizeof mention);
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
    bool ok = scanner_read_options(&scanner, error) &&
              plain_text_set(&reply->plain, answer, error) &&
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
