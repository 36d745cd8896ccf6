// Reading takes four steps: choice/text.h makes plain words of the reply, choice/mention.h finds
// where they name an option, choice/cue.h says what the words around each place mean, and
// choice/weigh.h decides between the places.
#include "metric/choice.h"

#include "metric/choice/weigh.h"
#include "metric/think.h"

enum { LONGEST_BARE_REPLY = 16 };

// A heading such as "Question:", or a question that options follow.
static Regex new_question = REGEX(
    "(?:\\n|(?<=[.)]) ?)(?:(?:next )?question|q|problem|human|user|问题|题目|问|用户) ?\\d{0,3}:|"
    "\\n(?=[^\\n]{1,400}+(?<=[?)])\\n++(?:(?:options|选项):\\n++)?\\(?a[.)][^\\n]++\\n++\\(?b[.)])|"
    "\\n(?:the following are multiple.choice|以下是.{0,30}选择题)");
static Regex option_list = REGEX("(?:[?:)]|options|选项)\\n+(\\(?a[.)])[^\\n]{1,200}\\n+\\(?b[.)]");

// The index of the letter in a reply such as "B" or "**(b).**", which most replies are.
static int bare_letter(Str reply) {
    int letter = CHOICE_NONE;
    for (size_t at = 0; at < reply.len && reply.len <= LONGEST_BARE_REPLY; at++) {
        char c = reply.ptr[at];
        char lower = (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
        if (letter == CHOICE_NONE && is_small_letter(lower)) {
            letter = lower - 'a';
        } else if (str_starts_with(str_after(reply, at), "。")) {
            at += strlen("。") - 1;
        } else if (!is_among(c, " \n\r\t()[]*.:?")) {
            return CHOICE_NONE;
        }
    }
    return letter;
}

// Whether the passage asks a question with other options than ours, as a base model goes on to do.
static bool is_invented(ChoiceReply *reply, const Passage *passage) {
    Str text = str_slice(buffer_str(&reply->plain.text), 0, passage->end);
    RegexMatch match;
    if (!regex_find(&option_list, text, passage->start, &match, &reply->status)) {
        return false;
    }
    size_t label = (size_t)(match.groups[1].ptr - text.ptr);
    for (size_t i = 0; i < passage->mention_count; i++) {
        if (passage->mentions[i].start == label) {
            return !passage->mentions[i].labelled;
        }
    }
    return true;
}

// A reply may repeat the question before it answers, and may invent the next one afterwards.
static ChoiceReading read_passages(ChoiceReply *reply) {
    Str text = buffer_str(&reply->plain.text);
    Verdict verdict = {0};
    size_t used = 0;
    size_t start = 0;
    for (size_t from = 0; !verdict.settled && from < text.len;) {
        RegexMatch heading = {.start = text.len, .end = text.len};
        bool is_last = !regex_find(&new_question, text, from, &heading, &reply->status);
        Passage passage = {.start = start,
                           .end = is_last ? text.len : heading.start + 1,
                           .mentions = reply->mentions + used,
                           .cut_short = is_last && reply->context->cut_short};
        for (; used < reply->mention_count && reply->mentions[used].start < heading.start; used++) {
            passage.mention_count++;
        }
        if (from > 0 && is_invented(reply, &passage)) {
            break;
        }
        verdict = choice_weigh(reply, &passage);
        start = heading.start;
        from = heading.end;
    }
    return verdict.reading;
}

bool choice_read(Str reply, const ChoiceContext *context, ChoiceReading *reading, Error *error) {
    *reading = (ChoiceReading){0};
    size_t count =
        context->option_count < CHOICE_MAX_OPTIONS ? context->option_count : CHOICE_MAX_OPTIONS;
    Str answer = think_split(reply).answer;
    int letter = bare_letter(answer);
    if (letter != CHOICE_NONE && (size_t)letter < count) {
        reading->chosen = 1U << (unsigned)letter;
        return true;
    }
    if (answer.len == 0 || count == 0) {
        return true;
    }
    ChoiceReply scanned = {.context = context, .all_options = (1U << count) - 1};
    bool ok =
        array_reserve(&scanned.mentions, &scanned.mention_capacity, 1, sizeof(Mention), error) &&
        choice_reply_scan(&scanned, answer, error);
    if (ok) {
        *reading = read_passages(&scanned);
        ok = regex_check(&scanned.status, error);
    }
    choice_reply_free(&scanned);
    return ok;
}
