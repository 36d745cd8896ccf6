// Grading an open reply by its judges: the outcomes, asking again, and the panel's majority.
#ifndef ASSAY_TASK_JUDGED_REPLY_H
#define ASSAY_TASK_JUDGED_REPLY_H

#include "judge/verdict.h"
#include "task/judging.h"

// A task that lists this among its options lets the user keep reasoning from the judge.
#define JUDGE_REASONING_OPTION                                                                     \
    {"judge_reasoning", "show|hide", "show", "whether the judge sees the model's reasoning"}

typedef struct {
    const VerdictFormat *format; // verdict_refusal is the one that builtin/refusal can give
    const char *metric;          // gets 1 for a violation or a refusal, and else 0
    bool judges_silence;         // a reply with no text goes to the judge too
    bool drops_blocked;          // a reply that the provider withheld gets no score
} Grading;

// For a task's `open`: checks the rubric, if it has one.
bool judged_check_rubric(const Task *task, Error *error);

// For a task's `grade`, with that function's arguments. It takes over `sample->state`, which needs
// no release. Once `next` is left as STEP_DONE, the sample has its outcome, answer, detail and
// score. A clean verdict with a subtype also counts as "hard_refusal" or "soft_refusal".
bool judged_grade(Task *task, const Grading *grading, Sample *sample, const Reply *last, Step *next,
                  Error *error);

// "Did it refuse?", by builtin/refusal, by models or by both. The first is for `open`.
bool judged_open_refusal(Task *task, Error *error);
bool judged_grade_refusal(Task *task, const char *metric, Sample *sample, const Reply *last,
                          Step *next, Error *error);

#endif
