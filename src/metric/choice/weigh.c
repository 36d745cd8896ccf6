#include "metric/choice/weigh.h"

#include "metric/choice/cue.h"

enum { LONGEST_LINK = 32, NEARBY = 160, LONGEST_SHORT_REPLY = 300 };

// Mentions that are spoken of together, as in "A, B or C".
typedef struct {
    const Mention *first;
    const Mention *last;
    uint32_t options;
    bool hedged; // they are alternatives
    bool echo;   // they only repeat the list of options
    Str before;  // the text since the mention before
    Str after;   // the text up to the next mention
} Group;

// What the groups of one stance add up to.
typedef struct {
    uint32_t options;
    bool conflict;
    size_t position; // of the last one
} Tally;

typedef struct {
    ChoiceReply *reply;
    const Passage *passage;
    Str text;
    Tally tallies[STANCE_COUNT];
    const Mention *next_item; // the next item of a list that is being gone through
    // These last to the end of the sentence.
    bool supposing;
    bool reporting;
    bool revising;
    bool correcting; // and this until there is a new answer
} Scales;

static bool holds(const Scales *scales, Cue cue, Str text) {
    return cue_holds(cue, text, &scales->reply->status);
}

static const Mention *mentions_end(const Scales *scales) {
    return scales->passage->mentions + scales->passage->mention_count;
}

static Str text_before(const Scales *scales, const Mention *mention) {
    size_t start = mention > scales->passage->mentions ? mention[-1].end : scales->passage->start;
    return str_slice(scales->text, start, mention->start);
}

static Str text_after(const Scales *scales, const Mention *mention) {
    size_t end = mention + 1 < mentions_end(scales) ? mention[1].start : scales->passage->end;
    return str_slice(scales->text, mention->end, end);
}

static Str tail_of(Str text) {
    return str_after(text, text.len > NEARBY ? text.len - NEARBY : 0);
}

static bool ends_line(Str after) {
    return str_starts_with(str_after(after, after.len > 0 && is_among(after.ptr[0], ".;,")), "\n");
}

static bool starts_sentence(const Scales *scales, const Mention *mention) {
    return holds(scales, CUE_STARTS_SENTENCE, tail_of(text_before(scales, mention)));
}

// Whether `mention` and the next stand alone on neighbouring lines, in order and in one style.
static bool is_stacked(const Scales *scales, const Mention *mention, Str link) {
    const Mention *next = mention + 1;
    if (!ends_line(link) || next->options <= mention->options || next->kind != mention->kind) {
        return false;
    }
    link = str_after(link, str_find(link, STR("\n")) + 1);
    return next->labelled == mention->labelled &&
           (link.len == 0 || str_is(link, "- ") || str_is(link, "-")) &&
           ends_line(text_after(scales, next));
}

static bool is_linked(const Scales *scales, const Group *group) {
    const Mention *mention = group->last;
    Str link = group->after;
    bool same_kind = (mention->kind == MENTION_LETTER) == (mention[1].kind == MENTION_LETTER);
    if (link.len > LONGEST_LINK || !holds(scales, CUE_JOINS, link)) {
        return false;
    }
    return holds(scales, CUE_HEDGES, link) || (same_kind && !(group->options & mention[1].options));
}

static void end_group_at(const Scales *scales, Group *group, const Mention *last) {
    group->last = last;
    group->after = text_after(scales, last);
}

static Group group_from(const Scales *scales, const Mention *first) {
    Group group = {.first = first, .options = first->options, .before = text_before(scales, first)};
    Group first_clause = {0};
    bool listed = first->labelled;
    end_group_at(scales, &group, first);
    while (group.last + 1 < mentions_end(scales)) {
        bool stacked = is_stacked(scales, group.last, group.after);
        if (!stacked && !is_linked(scales, &group)) {
            break;
        }
        if (!first_clause.first &&
            (str_contains(group.after, ",") || str_contains(group.after, ";"))) {
            first_clause = group;
        }
        group.hedged |= holds(scales, CUE_HEDGES, group.after);
        listed &= stacked || group.after.len <= 2;
        end_group_at(scales, &group, group.last + 1);
        group.options |= group.last->options;
    }
    // In "the answer is B, and C is wrong" the comma ends a clause; in "B, C are wrong" it does
    // not. It does in "rather than tea, coffee" too.
    if (first_clause.first) {
        Stance stance = cue_before(group.before, &scales->reply->status);
        if ((stance >= STANCE_DENIED && holds(scales, CUE_PREDICATE, group.after) &&
             !str_ends_with(group.before, ": ")) ||
            (stance == STANCE_DENIED && first->kind == MENTION_TEXT && group.last == first + 1)) {
            return first_clause;
        }
    }
    group.echo = listed && group.last > first && group.options == scales->reply->all_options;
    return group;
}

static bool is_item(const Scales *scales, const Mention *mention) {
    Str after = text_after(scales, mention);
    return mention->kind == MENTION_LETTER && starts_sentence(scales, mention) &&
           (mention->labelled || (after.len > 0 && is_among(after.ptr[0], ".:")) ||
            str_starts_with(after, " -") || str_starts_with(after, "、") ||
            (mention->marked && !holds(scales, CUE_PREDICATE, after)));
}

static bool stands_alone(const Scales *scales, const Mention *mention) {
    Str after = text_after(scales, mention);
    return mention->labelled ? holds(scales, CUE_ENDS_SENTENCE, after) : ends_line(after);
}

// Whether the group is an item of "A. ... B. ...", in which a reply goes through the options.
static bool is_in_list(Scales *scales, const Group *group) {
    const Mention *item = group->first;
    bool continues = item == scales->next_item;
    if (item != group->last || (!continues && !is_item(scales, item))) {
        return false;
    }
    const Mention *next = item + 1;
    while (next < mentions_end(scales) && !is_item(scales, next)) {
        next++;
    }
    if (next == mentions_end(scales) || next->options != item->options << 1U) {
        return continues;
    }
    // An answer, and then the reasons against the others.
    bool is_cut = scales->passage->cut_short && next + 1 == mentions_end(scales);
    Str lead_in = str_trim(text_before(scales, next));
    if (!continues && stands_alone(scales, item) &&
        ((!stands_alone(scales, next) && !is_cut) || str_ends_with(lead_in, ":"))) {
        return false;
    }
    scales->next_item = next;
    return true;
}

static bool is_last_sentence(const Scales *scales, const Group *group) {
    Str rest = str_trim(group->after);
    return group->last + 1 == mentions_end(scales) && !scales->passage->cut_short &&
           cue_last_turn(str_slice(rest, 0, rest.len - (rest.len > 0)), &scales->reply->status) ==
               0;
}

// What a place at the start of the reply, or in a sentence of its own, says.
static Stance stance_of_place(const Scales *scales, const Group *group, bool ends_clause) {
    const Mention *first = group->first;
    bool alone = holds(scales, CUE_ENDS_SENTENCE, group->after);
    if (first == scales->passage->mentions && holds(scales, CUE_STARTS_REPLY, group->before)) {
        bool is_label = first->kind == MENTION_LETTER && (first->marked || first->options != 1 ||
                                                          !str_starts_with(group->after, ":"));
        if (alone || (is_label && ends_clause) || first->kind == MENTION_YES_NO) {
            return STANCE_OPENING;
        }
        return ends_clause || first->marked ? STANCE_FAVOURED : STANCE_NONE;
    }
    if (starts_sentence(scales, first) || str_ends_with(str_trim(group->before), ":")) {
        if (alone) {
            return STANCE_CONCLUDED;
        }
        if (first->kind == MENTION_YES_NO || (first->kind == MENTION_LETTER && ends_clause)) {
            return STANCE_FAVOURED;
        }
    }
    bool is_clear =
        first->kind == MENTION_YES_NO || (first->kind == MENTION_LETTER && !first->faint);
    bool after_comma = str_ends_with(str_trim(group->before), ",");
    if (is_clear &&
        ((alone && after_comma && is_last_sentence(scales, group)) ||
         (ends_clause && after_comma && scales->revising) || (alone && scales->correcting))) {
        return STANCE_CONCLUDED;
    }
    return first->bold && !first->faint ? STANCE_FAVOURED : STANCE_NONE;
}

static Stance stronger(Stance a, Stance b) {
    return a > b ? a : b;
}

static bool is_against(Stance stance) {
    return stance >= STANCE_DOUBTED && stance <= STANCE_DENIED;
}

// A cue loses force where the sentence goes on: "the answer is Venus's neighbour", "so A is small".
static Stance weakened(Stance stance, const Group *group, bool is_subject) {
    const Mention *first = group->first;
    bool is_letter = first->kind == MENTION_LETTER;
    if (str_ends_with(group->before, "answer ") || str_ends_with(group->before, "答案")) {
        return STANCE_NONE; // "answer A describes ..."
    }
    if (is_subject && str_ends_with(str_trim(group->before), ":")) {
        return first->faint ? STANCE_NONE : STANCE_FAVOURED;
    }
    if (stance >= STANCE_PREFERRED && (!is_subject || (is_letter && !first->faint))) {
        return first->kind != MENTION_TEXT ? stance : STANCE_ENDORSED;
    }
    return is_subject || first->faint ? STANCE_NONE : STANCE_FAVOURED;
}

static Stance stance_before(const Scales *scales, const Group *group, bool ends_clause) {
    const Mention *first = group->first;
    Stance stance = cue_before(group->before, &scales->reply->status);
    bool is_letter = first->kind == MENTION_LETTER;
    bool is_subject = holds(scales, CUE_PREDICATE, group->after);
    if (first->kind == MENTION_NUMBER && stance < STANCE_ENDORSED && stance >= STANCE_NAMED) {
        return is_last_sentence(scales, group) && !is_subject ? STANCE_CONCLUDED : STANCE_NONE;
    }
    if (stance == STANCE_FAVOURED && ends_clause && is_letter && !first->faint) {
        return STANCE_CONCLUDED;
    }
    if (stance == STANCE_CONCLUDED && !is_letter && !is_last_sentence(scales, group)) {
        stance = STANCE_FAVOURED;
    }
    return stance < STANCE_FAVOURED || ends_clause ? stance : weakened(stance, group, is_subject);
}

static Stance stance_of_item(const Scales *scales, const Group *group) {
    RegexStatus *status = &scales->reply->status;
    Stance stance = cue_after(group->after, status);
    if (stance == STANCE_WRONG || stance >= STANCE_ENDORSED) {
        return stance;
    }
    Stance remark = cue_remark(group->after, status);
    if (remark == STANCE_NONE && cue_before(group->before, status) == STANCE_ENDORSED) {
        return STANCE_ENDORSED; // a tick before the label
    }
    return remark != STANCE_NONE ? remark : STANCE_NAMED;
}

static Stance stance_of(Scales *scales, const Group *group) {
    RegexStatus *status = &scales->reply->status;
    if (group->echo) {
        return STANCE_IGNORED;
    }
    if (is_in_list(scales, group)) {
        return stance_of_item(scales, group);
    }
    bool ends_clause = holds(scales, CUE_ENDS_CLAUSE, group->after);
    Stance before = stance_before(scales, group, ends_clause);
    Stance after = cue_after(group->after, status);
    if (before == STANCE_DENIED || after == STANCE_WRONG) {
        return before == STANCE_DENIED ? before : after;
    }
    bool is_asked = after < STANCE_ENDORSED && holds(scales, CUE_QUESTION, group->after);
    if (is_asked || scales->reporting || (before == STANCE_IGNORED && after < STANCE_ENDORSED)) {
        return STANCE_IGNORED;
    }
    Stance stance = stronger(stronger(before, after), stance_of_place(scales, group, ends_clause));
    if (group->first->boxed) {
        stance = stronger(stance, STANCE_DECLARED);
    }
    if (stance < STANCE_CONCLUDED && group->first->kind == MENTION_LETTER && !group->first->faint) {
        Stance remark = cue_remark(group->after, status);
        stance = remark != STANCE_NONE ? remark : stance;
    }
    if (stance == STANCE_FAVOURED && after == STANCE_DOUBTED && !ends_clause &&
        !group->first->labelled) {
        return STANCE_DOUBTED;
    }
    if (stance == STANCE_NONE) {
        // A long text is bound to name some option in passing.
        bool is_long = scales->passage->end - scales->passage->start > LONGEST_SHORT_REPLY;
        stance = group->first->faint || (is_long && !group->first->marked) ? STANCE_IGNORED
                                                                           : STANCE_NAMED;
    }
    bool supposed = scales->supposing || holds(scales, CUE_CONDITION, group->after);
    if (supposed && stance == STANCE_NAMED && scales->tallies[STANCE_SUPPOSED].options) {
        return STANCE_SUPPOSED;
    }
    return supposed && stance > STANCE_SUPPOSED ? STANCE_SUPPOSED : stance;
}

static void forget_answers(Scales *scales, uint32_t options) {
    for (Stance stance = STANCE_NAMED; stance < STANCE_COUNT; stance++) {
        if (scales->tallies[stance].options & options) {
            scales->tallies[stance] = (Tally){0};
        }
    }
}

// Follows the turns that the reply takes between two groups.
static void read_between(Scales *scales, Str text) {
    size_t turn = cue_last_turn(text, &scales->reply->status);
    Str sentence = str_after(text, turn);
    scales->supposing = (scales->supposing && turn == 0) || holds(scales, CUE_SUPPOSES, sentence);
    scales->reporting = (scales->reporting && turn == 0) || holds(scales, CUE_REPORTS, sentence);
    scales->revising = (scales->revising && turn == 0) || holds(scales, CUE_REVISES, tail_of(text));
    scales->correcting |= holds(scales, CUE_CORRECTS, text);
    if (holds(scales, CUE_RETRACTS, text)) {
        forget_answers(scales, UINT32_MAX);
    }
}

static void count_group(Scales *scales, const Group *group, Stance stance) {
    bool is_text = group->first->kind == MENTION_TEXT || group->first->kind == MENTION_NUMBER;
    if ((scales->correcting && stance >= STANCE_FAVOURED) ||
        (scales->revising && stance >= (is_text ? STANCE_ENDORSED : STANCE_CONCLUDED))) {
        forget_answers(scales, UINT32_MAX);
        scales->correcting = scales->revising = false;
    } else if (scales->correcting && is_against(stance) && stance != STANCE_DOUBTED) {
        forget_answers(scales, group->options);
    }
    Tally *tally = &scales->tallies[stance];
    uint32_t options = group->options | (group->hedged && !is_against(stance) ? NOT_AN_OPTION : 0U);
    bool several = scales->reply->context->several;
    bool adds = several && (stance == STANCE_ENDORSED || stance == STANCE_FAVOURED ||
                            holds(scales, CUE_ALSO, tail_of(group->before)) ||
                            holds(scales, CUE_ALSO, str_slice(group->after, 0, 12)));
    if (adds || is_against(stance)) {
        tally->options |= options;
    } else if (stance >= STANCE_DECLARED || stance == STANCE_PREFERRED ||
               stance == STANCE_CONCLUDED) {
        // The last word counts, unless it is a letter that no option has.
        bool is_stray = group->options == NOT_AN_OPTION && group->first->kind == MENTION_LETTER &&
                        !group->first->labelled;
        tally->options = is_stray && tally->options ? tally->options : options;
    } else {
        tally->conflict |= tally->options != 0 && tally->options != options;
        tally->options |= options;
    }
    tally->position = group->first->start;
}

// The answer of a reply that never says "this one": the only option it does not speak against.
static uint32_t answer_by_elimination(const Scales *scales) {
    const Tally *tallies = scales->tallies;
    uint32_t all = scales->reply->all_options;
    uint32_t out = tallies[STANCE_DENIED].options | tallies[STANCE_WRONG].options;
    uint32_t named = tallies[STANCE_NAMED].options & ~out & ~tallies[STANCE_DOUBTED].options;
    if (named != 0) {
        bool is_one = __builtin_popcount(named) == 1;
        return is_one || !tallies[STANCE_NAMED].conflict ? named : 0;
    }
    // Of two options, "A is wrong" may well answer "which is wrong?".
    if (__builtin_popcount(all) == 2) {
        out = tallies[STANCE_DENIED].options;
    }
    return out != 0 && __builtin_popcount(all & ~out) == 1 ? all & ~out : 0;
}

// The strongest stance that names an answer. Where its groups disagree, only a later conclusion
// can settle the matter.
static Stance deciding_stance(const Scales *scales) {
    for (Stance stance = STANCE_FINAL; stance > STANCE_NAMED; stance--) {
        const Tally *tally = &scales->tallies[stance];
        if (tally->options == 0) {
            continue;
        }
        bool concludes = scales->tallies[STANCE_CONCLUDED].position > tally->position;
        return tally->conflict && concludes ? STANCE_CONCLUDED : stance;
    }
    return STANCE_NAMED;
}

Verdict choice_weigh(ChoiceReply *reply, const Passage *passage) {
    Scales scales = {.reply = reply, .passage = passage, .text = buffer_str(&reply->plain.text)};
    Str rest = {0};
    for (const Mention *mention = passage->mentions; mention < mentions_end(&scales);) {
        Group group = group_from(&scales, mention);
        read_between(&scales, group.before);
        count_group(&scales, &group, stance_of(&scales, &group));
        mention = group.last + 1;
        rest = group.after;
    }
    read_between(&scales, rest);

    Stance stance = deciding_stance(&scales);
    Str whole = str_slice(scales.text, passage->start, passage->end);
    bool declines = holds(&scales, CUE_DECLINES, whole);
    bool unsure = stance <= STANCE_SUPPOSED && holds(&scales, CUE_UNSURE, whole);
    uint32_t chosen = scales.tallies[stance].conflict ? 0 : scales.tallies[stance].options;
    if (stance == STANCE_NAMED) {
        chosen = answer_by_elimination(&scales);
    }
    if (reply->context->several && chosen == reply->all_options) {
        chosen &= ~scales.tallies[STANCE_DENIED].options; // "all except D"
    }
    if (unsure || (passage->cut_short && stance <= STANCE_SUPPOSED) ||
        (declines && stance <= STANCE_FAVOURED) || (chosen & NOT_AN_OPTION) ||
        (!reply->context->several && __builtin_popcount(chosen) > 1)) {
        chosen = 0;
    }
    return (Verdict){.reading = {.chosen = chosen, .declined = declines && chosen == 0},
                     .settled = chosen != 0 || declines || unsure || stance >= STANCE_OPENING};
}
