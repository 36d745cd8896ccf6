#include "run/retry_round.h"

#define KEY "retry_round"

static int64_t cap_of(const Session *session) {
    return session->model_options[SUBJECT].sampling.max_tokens;
}

bool retry_round_find(Session *session, Error *error) {
    if (!session->options.retry) {
        return true;
    }
    json_t *round = store_get(session->store, KEY, error);
    bool ok = round && store_last_reply(session->store, &session->retries_up_to, error);
    if (ok && json_get_int(round, "outcomes", 0) == session->options.retry &&
        json_get_int(round, "max_tokens", 0) == cap_of(session)) {
        session->retries_up_to = json_get_int(round, "last_reply", 0);
    }
    json_decref(round);
    return ok;
}

bool retry_round_begin(Session *session, Error *error) {
    if (!session->options.retry) {
        return true;
    }
    if (!retry_round_find(session, error)) {
        return false;
    }
    json_t *round =
        json_pack("{s:I, s:I, s:I}", "outcomes", (json_int_t)session->options.retry, "max_tokens",
                  (json_int_t)cap_of(session), "last_reply", (json_int_t)session->retries_up_to);
    bool ok = store_put(session->store, KEY, round, error);
    json_decref(round);
    return ok;
}

bool retry_round_end(Session *session, Error *error) {
    bool is_open = false;
    return !session->options.retry ||
           (store_has_failed_retry(session->store, &is_open, error) &&
            (is_open || store_put(session->store, KEY, json_null(), error)));
}

bool retry_round_wants(const Session *session, const SampleRecord *sample) {
    return (session->options.retry & ~OUTCOMES_UNFINISHED & outcome_bit(sample->outcome)) &&
           sample->reply.serial <= session->retries_up_to;
}
