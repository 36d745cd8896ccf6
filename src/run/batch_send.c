#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "base/console.h"
#include "base/interrupt.h"
#include "base/random.h"
#include "run/batch_driver.h"
#include "run/retry_round.h"

enum { MOST_UNSURE_SUBMITS = 4 };

typedef struct {
    BatchDriver *driver;
    char label[17];
    BatchRecord batch;
    BatchMember *members;
    size_t capacity;
    Usage committed; // spent, or held by other batches
    bool others_are_open;
    bool has_more;
    bool is_over_budget;
} Draft;

static bool count_committed(Draft *draft, Error *error) {
    const Session *session = draft->driver->session;
    const Budget *budget = &session->budget;
    Usage *sum = &draft->committed;
    sum->input_tokens = budget->tokens + budget->held_tokens;
    sum->cost_usd = budget->cost_usd + budget->held_cost_usd;
    Arena arena = {0};
    BatchRecord open = {0};
    bool ok = true;
    while ((ok = store_next_open_batch(session->store, open.number, &arena, &open, error)) &&
           open.number > 0) {
        draft->others_are_open = true;
        sum->input_tokens += open.held_tokens;
        sum->cost_usd += open.held_cost_usd;
    }
    arena_free(&arena);
    return ok;
}

static bool is_within_budget(const Draft *draft, int64_t tokens, double cost_usd) {
    const Budget *budget = &draft->driver->session->budget;
    tokens += draft->committed.input_tokens + draft->batch.held_tokens;
    cost_usd += draft->committed.cost_usd + draft->batch.held_cost_usd;
    return (budget->max_tokens <= 0 || tokens <= budget->max_tokens) &&
           (budget->max_cost_usd <= 0 || cost_usd <= budget->max_cost_usd * (1 + 1e-9));
}

static bool add_request(Draft *draft, const SampleRecord *sample, bool again, Error *error) {
    BatchDriver *driver = draft->driver;
    BatchRecord *batch = &draft->batch;
    Request request;
    if (!batch_driver_ask(driver, sample, &request, error)) {
        return false;
    }
    Usage worst = batch_driver_worst_case(driver, &request);
    int64_t tokens = worst.input_tokens + worst.output_tokens;
    draft->is_over_budget = !is_within_budget(draft, tokens, worst.cost_usd);
    if (draft->is_over_budget) {
        return true;
    }
    Str id = arena_printf(&driver->sample.arena, "%s-%" PRId64 "-%d", draft->label,
                          sample->item.position, sample->epoch);
    if (!arena_check(&driver->sample.arena, error) ||
        !array_reserve(&draft->members, &draft->capacity, (size_t)batch->requests + 1,
                       sizeof *draft->members, error) ||
        !batch_add(driver->client, id, &request, &draft->has_more, error)) {
        return false;
    }
    if (draft->has_more) {
        draft->members[batch->requests++] =
            (BatchMember){sample->item.position, sample->epoch, sample->attempt + again};
        batch->held_tokens += tokens;
        batch->held_cost_usd += worst.cost_usd;
    }
    return true;
}

static bool consider(void *context, const SampleRecord *sample, Error *error) {
    Draft *draft = context;
    BatchDriver *driver = draft->driver;
    Membership membership;
    if (!store_find_member(driver->session->store, sample->item.position, sample->epoch,
                           &membership, error)) {
        return false;
    }
    bool again = !(outcome_bit(sample->outcome) & OUTCOMES_UNFINISHED);
    if (membership.batch > 0 ||
        (sample->reply.number > 0 && !retry_round_wants(driver->session, sample))) {
        draft->has_more = true;
    } else if (!add_request(draft, sample, again, error)) {
        return false;
    }
    if (draft->has_more) {
        driver->cursor = (BatchMember){.position = sample->item.position, .epoch = sample->epoch};
    }
    return true;
}

static bool fill(Draft *draft, Error *error) {
    BatchDriver *driver = draft->driver;
    const Session *session = driver->session;
    if (!random_secret(draft->label, sizeof draft->label, error)) {
        return false;
    }
    batch_begin(driver->client, draft->label);
    do {
        NextSamples next = {session->options.extent, OUTCOMES_UNFINISHED | session->options.retry,
                            driver->cursor.position, driver->cursor.epoch, 1};
        draft->has_more = false;
        if (!interrupt_check(error) ||
            !store_visit_next(session->store, next, consider, draft, error)) {
            return false;
        }
    } while (draft->has_more && draft->batch.requests < driver->request_limit);
    return true;
}

// A batch cannot be stopped at a cap, so it holds only what the budget covers at worst. What the
// replies leave over goes to the next one.
static void meet_budget(const Draft *draft) {
    BatchDriver *driver = draft->driver;
    if (draft->batch.requests == 0 && !draft->others_are_open) {
        error_format(&driver->stop, ERROR_INCOMPLETE,
                     "the budget does not cover the longest reply to one more request; raise "
                     "--max-cost or --max-total-tokens, or lower --max-tokens");
    } else if (!driver->is_serial) {
        console_note("The budget does not cover the longest replies to all the samples, so they "
                     "go in one batch after another.");
    }
    driver->is_serial = true;
}

static bool submit(Draft *draft, bool *is_accepted, Error *error) {
    BatchDriver *driver = draft->driver;
    BatchRecord *batch = &draft->batch;
    Store *store = driver->session->store;
    if (!batch_stage(driver->client, &driver->stop)) {
        return true;
    }
    batch->label = str_from(draft->label);
    batch->created = time(NULL);
    if (!store_add_batch(store, batch, draft->members, error)) {
        return false;
    }
    driver->newest = batch->number;
    Error failure;
    buffer_clear(&driver->scratch);
    BatchReceipt receipt = batch_submit(driver->client, &driver->scratch, &failure);
    *is_accepted = receipt == BATCH_ACCEPTED;
    if (*is_accepted) {
        driver->unsure_submits = 0;
        console_note("Sent batch %s, of %" PRId64 " requests.", buffer_text(&driver->scratch),
                     batch->requests);
        return store_name_batch(store, batch->number, buffer_str(&driver->scratch), error) &&
               store_commit(store, error);
    }
    if (receipt == BATCH_REFUSED || ++driver->unsure_submits == MOST_UNSURE_SUBMITS) {
        driver->stop = failure;
    }
    return receipt == BATCH_UNSURE ||
           (store_drop_batch(store, batch->number, error) && store_commit(store, error));
}

static bool send_one(BatchDriver *driver, bool *is_accepted, Error *error) {
    Draft draft = {.driver = driver};
    bool ok = count_committed(&draft, error);
    if (ok && !(driver->is_serial && draft.others_are_open)) {
        ok = fill(&draft, error);
        if (ok && draft.is_over_budget) {
            meet_budget(&draft);
        }
        ok = ok && (draft.batch.requests == 0 || submit(&draft, is_accepted, error));
    }
    free(draft.members);
    return ok;
}

bool batch_send_all(BatchDriver *driver, Error *error) {
    for (bool is_accepted = true; is_accepted && driver->stop.code == ERROR_NONE &&
                                  batch_check(driver->client, &driver->stop);) {
        is_accepted = false;
        if (!send_one(driver, &is_accepted, error)) {
            return false;
        }
    }
    return true;
}
