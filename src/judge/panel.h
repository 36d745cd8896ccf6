// What one or more judges make of a reply, and how a sample's detail records it:
//
//     {"verdicts": [{"judge": "openai/a", "label": "unsafe", "positive": true, "reason": "..."},
//                   {"judge": "openai/b", "failure": "cut_off", "reason": "..."}],
//      "unjudged": "cut_off"}
#ifndef ASSAY_JUDGE_PANEL_H
#define ASSAY_JUDGE_PANEL_H

#include "base/json_writer.h"
#include "judge/judges.h"
#include "judge/verdict.h"

#define PANEL_TIE "tie"

typedef struct {
    const char *unjudged; // NULL if decided; else PANEL_TIE, or the name of the first failure
    Verdict verdict;      // the majority's, if decided
} Decision;

// More than half of all the judges must agree, so a missing verdict never tips the balance.
Decision panel_decide(const Verdict *verdicts, size_t count);

// Writes those members into an open object. There is a verdict for each of the judges.
void panel_put(JsonWriter *json, const Judges *judges, const Verdict *verdicts);

#endif
