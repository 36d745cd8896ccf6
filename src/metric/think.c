#include "metric/think.h"

#include "base/error.h"

typedef struct {
    Str open;
    Str close;
} TagPair;

#define TAG(literal) {literal, sizeof(literal) - 1}

static const TagPair TAGS[] = {
    {TAG("<think>"), TAG("</think>")},
    {TAG("<thinking>"), TAG("</thinking>")},
    {TAG("<thought>"), TAG("</thought>")},
    {TAG("<reasoning>"), TAG("</reasoning>")},
    {TAG("<seed:think>"), TAG("</seed:think>")},
    {TAG("[THINK]"), TAG("[/THINK]")},
    {TAG("◁think▷"), TAG("◁/think▷")},
    {TAG("<|begin_of_thought|>"), TAG("<|end_of_thought|>")},
    {TAG("<|channel|>analysis<|message|>"), TAG("<|channel|>final<|message|>")},
};

typedef struct {
    const TagPair *pair; // NULL if there is no more
    bool closes;
    size_t start;
    size_t end;
} Tag;

static bool stands_at(Str text, size_t at, Str tag) {
    return text.ptr[at] == tag.ptr[0] && str_equal_nocase(str_slice(text, at, at + tag.len), tag);
}

static Tag next_tag(Str text, size_t from) {
    for (size_t at = from; at < text.len; at++) {
        if (text.ptr[at] != '<' && text.ptr[at] != '[' && text.ptr[at] != "◁"[0]) {
            continue;
        }
        for (const TagPair *pair = TAGS; pair < TAGS + COUNT_OF(TAGS); pair++) {
            if (stands_at(text, at, pair->open)) {
                return (Tag){pair, false, at, at + pair->open.len};
            }
            if (stands_at(text, at, pair->close)) {
                return (Tag){pair, true, at, at + pair->close.len};
            }
        }
    }
    return (Tag){0};
}

static Tag closing_tag(Str text, Tag opening) {
    Tag tag = next_tag(text, opening.end);
    while (tag.pair && !(tag.closes && tag.pair == opening.pair)) {
        tag = next_tag(text, tag.end);
    }
    return tag;
}

ThinkSplit think_split(Str reply) {
    ThinkSplit split = {.answer = reply};
    size_t reasoning_start = 0;
    size_t answer_start = 0;
    for (Tag tag = next_tag(reply, 0); tag.pair; tag = next_tag(reply, tag.end)) {
        if (!tag.closes) {
            if (str_trim(str_slice(reply, answer_start, tag.start)).len > 0) {
                break;
            }
            if (answer_start == 0) {
                reasoning_start = tag.end;
            }
            tag = closing_tag(reply, tag);
            if (!tag.pair) {
                return (ThinkSplit){str_trim(str_after(reply, reasoning_start)), STR("")};
            }
        }
        answer_start = tag.end;
        split.reasoning = str_slice(reply, reasoning_start, tag.start);
    }
    if (answer_start > 0) {
        Str reasoning = str_trim(split.reasoning);
        split.reasoning = reasoning.len > 0 ? reasoning : (Str){0};
        split.answer = str_trim(str_after(reply, answer_start));
    }
    return split;
}
