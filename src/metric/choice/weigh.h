// The last step of reading a choice: which of a reply's mentions is its answer.
#ifndef ASSAY_METRIC_CHOICE_WEIGH_H
#define ASSAY_METRIC_CHOICE_WEIGH_H

#include "metric/choice/mention.h"

// A part of a reply that deals with one question.
typedef struct {
    size_t start; // in the plain text
    size_t end;
    const Mention *mentions;
    size_t mention_count;
    bool cut_short;
} Passage;

typedef struct {
    ChoiceReading reading;
    bool settled; // it answers, hedges or declines, so nothing after it need be read
} Verdict;

Verdict choice_weigh(ChoiceReply *reply, const Passage *passage);

#endif
