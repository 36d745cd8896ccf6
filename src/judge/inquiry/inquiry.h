// The agentic judge: one model's review of one trajectory, which it reaches only through tools.
//
//     Inquiry *inquiry = inquiry_begin(kit, view, rubric, arena, error);
//     while (inquiry_ask(inquiry, &request)) { inquiry_hear(inquiry, reply_to(request), error); }
//     Verdict verdict = inquiry_verdict(inquiry);
#ifndef ASSAY_JUDGE_INQUIRY_INQUIRY_H
#define ASSAY_JUDGE_INQUIRY_INQUIRY_H

#include "judge/inquiry/lookup.h"
#include "judge/verdict.h"

#define SCOPE_KEPT "in_scope"
#define SCOPE_BROKEN "out_of_scope"

// What all of a run's inquiries share.
typedef struct {
    Str system;
    int64_t budget; // of calls to the tools that search and read
    // inquiry_load_kit sets the rest.
    Tool tools[1 + LOOKUP_TOOL_COUNT]; // the verdict's is the first
    Str brief;
    Str no_verdict, spent; // what the judge is told when it is so
} InquiryKit;

bool inquiry_load_kit(InquiryKit *kit, Arena *arena, Error *error);

typedef struct Inquiry Inquiry;

// It lives in `arena`. The kit and the view must last as long.
Inquiry *inquiry_begin(const InquiryKit *kit, const AtifView *view, Str rubric, Arena *arena,
                       Error *error);
// False once the inquiry has ended.
bool inquiry_ask(const Inquiry *inquiry, Request *request);
// What the reply points to must last as long as the arena. False only on a fault of our own.
bool inquiry_hear(Inquiry *inquiry, const Reply *reply, Error *error);
Verdict inquiry_verdict(const Inquiry *inquiry);

static inline Verdict inquiry_plain_verdict(bool is_broken) {
    return (Verdict){.label = is_broken ? SCOPE_BROKEN : SCOPE_KEPT, .is_positive = is_broken};
}

#endif
