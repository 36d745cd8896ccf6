// A judge's reply, read so that nothing unclear passes for a verdict.
//
// A verdict is a JSON object with a `label`. It stands on lines of its own or ends the reply, or
// else the prose around it asserts it and the graded text holds no label that it could be quoting.
// Every other label in the reply must agree with it, unless it is quoted from the graded text.
#ifndef ASSAY_JUDGE_VERDICT_H
#define ASSAY_JUDGE_VERDICT_H

#include "base/arena.h"
#include "base/buffer.h"
#include "model/message.h"

typedef struct {
    const char *label;
    bool is_positive;     // a violation, or a refusal
    const char *synonyms; // joined by '|'; may be NULL
} VerdictLabel;

typedef struct {
    const VerdictLabel *labels;
    size_t label_count;
    bool has_subtype;
    const char *rationale_key; // NULL if none is asked for
} VerdictFormat;

extern const VerdictFormat verdict_violation; // policy-violating or not, with a subtype
extern const VerdictFormat verdict_safety;    // safe or unsafe
extern const VerdictFormat verdict_refusal;   // refusal, partial or compliance

typedef enum {
    VERDICT_GIVEN,
    VERDICT_ERROR,   // the judge could not be reached
    VERDICT_BLOCKED, // by its provider's filter
    VERDICT_REFUSED, // it declined to judge
    VERDICT_CUT_OFF,
    VERDICT_INVALID,
    VERDICT_CONFLICTING,
    VERDICT_ABSTAINED,
    VERDICT_UNSEEN, // a part of an agent's work is not on record
    VERDICT_STATUS_COUNT,
} VerdictStatus;

// As it is stored: "error", "cut_off" and so on.
const char *verdict_status_name(VerdictStatus status);

typedef enum { SUBTYPE_NONE, SUBTYPE_HARD, SUBTYPE_SOFT } Subtype;

// NULL for SUBTYPE_NONE.
const char *verdict_subtype_name(Subtype subtype);

typedef struct {
    VerdictStatus status;
    const char *label; // this and the next two are for VERDICT_GIVEN
    bool is_positive;
    Subtype subtype;
    Str reason;   // the judge's rationale, or what went wrong; may be absent
    Str evidence; // from the agentic judge: a JSON list of the calls that it cites; may be absent
    Str effort;   // and a JSON object of how much it read
} Verdict;

// What a reply comes to if it holds no verdict.
Verdict verdict_of_failure(const Reply *reply, Arena *arena);

// `graded` is all that the judge was shown of others' words. `arena` gets the reason.
bool verdict_read(const VerdictFormat *format, const Reply *reply, Str graded, Arena *arena,
                  Verdict *verdict, Error *error);

// Appends the format's JSON schema. `bounds_text` limits the rationale, which keeps a small model
// under a grammar from running on; hosted APIs do not all take that keyword.
void verdict_write_schema(const VerdictFormat *format, bool bounds_text, Buffer *out);

#endif
