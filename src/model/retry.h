// Whether and when a failed call is tried again, and when a server is given up as a whole.
#ifndef ASSAY_MODEL_RETRY_H
#define ASSAY_MODEL_RETRY_H

#include "base/random.h"
#include "model/fault.h"

// What is known of the server.
typedef struct {
    int max_retries;   // -1 for the default policy
    bool is_impatient; // other work waits, and what is given up can be made good later
    int64_t replies;
    int given_up_in_a_row; // calls that ended in an error since the last reply
    Random random;
} RetryPolicy;

// What is known of one call. All zero at its start.
typedef struct {
    int failures;
    int rate_limits;      // among the failures
    int streak;           // failures with no reply to any other call in between
    int64_t replies_seen; // at the last failure
    double first_sent;
} RetryRecord;

typedef enum {
    RETRY_LATER,
    RETRY_GIVE_UP, // the call ends as REPLY_ERROR
    RETRY_STOP,    // the model cannot go on
} RetryVerdict;

// `others_are_working`: another request has been open for a while, and so was probably accepted.
// `*delay` is filled for RETRY_LATER.
RetryVerdict retry_decide(RetryPolicy *policy, RetryRecord *record, const Fault *fault, double now,
                          bool others_are_working, double *delay);

void retry_note_reply(RetryPolicy *policy);

// Whether so many calls in a row have ended in errors that going on is pointless.
bool retry_is_hopeless(const RetryPolicy *policy);

// The one line that says why a model stopped.
void retry_explain_stop(const Target *target, const char *model, const Fault *fault, Error *error);

#endif
