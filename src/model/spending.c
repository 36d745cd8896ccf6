#include "model/spending.h"

#include <inttypes.h>
#include <math.h>

enum { TOKENS_PER_MESSAGE = 4, UNCAPPED_OUTPUT = 4096 };

// About four characters of English make a token, and one character of Chinese does.
static int64_t tokens_in(Str text) {
    size_t quarters = 0;
    for (size_t i = 0; i < text.len; i++) {
        unsigned char byte = (unsigned char)text.ptr[i];
        quarters += (byte < 0x80) + (2U * (byte >= 0xC0)) + (2U * (byte >= 0xE0));
    }
    return (int64_t)((quarters + 3) / 4);
}

Usage spending_estimate(const Target *target, const Request *request) {
    int64_t input = TOKENS_PER_MESSAGE + tokens_in(request->system);
    for (size_t i = 0; i < request->message_count; i++) {
        const Message *message = &request->messages[i];
        bool is_raw = message->reply && message->reply->raw_turn.len > 0;
        input += TOKENS_PER_MESSAGE + tokens_in(is_raw ? message->reply->raw_turn : message->text);
    }
    for (size_t i = 0; i < request->tool_count; i++) {
        input += TOKENS_PER_MESSAGE + tokens_in(str_from(request->tools[i].description)) +
                 tokens_in(str_from(request->tools[i].parameters));
    }
    Usage usage = {
        .input_tokens = input + tokens_in(str_from(request->schema)),
        .output_tokens = request->wants_next_token ? 1 : target->sampling.max_tokens,
    };
    usage.cost_usd = target_cost(target, &usage);
    return usage;
}

static int64_t larger(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static int64_t total_of(const Usage *usage) {
    return usage->input_tokens + usage->output_tokens;
}

// An unknown price never meets a cap on cost, as that cap is refused at the start.
static double known(double cost) {
    return isnan(cost) ? 0 : cost;
}

static Usage priced(const Spending *spending, int64_t input, int64_t output) {
    Usage usage = {.input_tokens = input, .output_tokens = output};
    usage.cost_usd = fmax(known(target_cost(spending->target, &usage)), spending->most_cost_usd);
    return usage;
}

static Reservation foresee(const Spending *spending, const Request *request) {
    Usage estimate = spending_estimate(spending->target, request);
    double factor = spending->replies > 0 ? spending->input_factor : 1;
    int64_t input = (int64_t)fmin(ceil((double)estimate.input_tokens * factor), 1e12);
    int64_t cap = estimate.output_tokens > 0 ? estimate.output_tokens : UNCAPPED_OUTPUT;
    const Usage *earlier = &spending->budget->earlier_call;
    bool goes_by_earlier = spending->replies == 0 && total_of(earlier) > 0;
    return (Reservation){
        .estimated_input = estimate.input_tokens,
        .likely = goes_by_earlier ? *earlier : priced(spending, input, spending->most_output),
        .worst = priced(spending, input + (input / 4), larger(cap, spending->most_output)),
    };
}

static bool fits_tokens(const Budget *budget, const Usage *usage) {
    return budget->max_tokens <= 0 ||
           budget->tokens + budget->held_tokens + total_of(usage) <= budget->max_tokens;
}

static bool fits_cost(const Budget *budget, const Usage *usage) {
    return budget->max_cost_usd <= 0 ||
           known(budget->cost_usd) + budget->held_cost_usd + usage->cost_usd <=
               budget->max_cost_usd * (1 + 1e-9);
}

static bool check_room(const Budget *budget, const Usage *usage, Error *error) {
    if (!fits_tokens(budget, usage)) {
        return error_set(error, ERROR_INCOMPLETE,
                         "the budget of %" PRId64 " tokens is spent (%" PRId64
                         " used, and a call takes about %" PRId64 "); raise --max-total-tokens",
                         budget->max_tokens, budget->tokens + budget->held_tokens, total_of(usage));
    }
    return fits_cost(budget, usage) ||
           error_set(error, ERROR_INCOMPLETE,
                     "the budget of $%g is spent ($%.4g used, and a call costs about $%.2g); raise "
                     "--max-cost",
                     budget->max_cost_usd, known(budget->cost_usd) + budget->held_cost_usd,
                     usage->cost_usd);
}

static void hold(Budget *budget, const Usage *usage, int sign) {
    budget->held_tokens += sign * total_of(usage);
    budget->held_cost_usd += sign * usage->cost_usd;
}

void budget_charge_uncounted(Budget *budget, const Usage *estimate) {
    Usage usage = *estimate;
    usage.cost_usd = known(usage.cost_usd);
    hold(budget, &usage, 1);
    budget->uncounted.input_tokens += usage.input_tokens;
    budget->uncounted.output_tokens += usage.output_tokens;
    budget->uncounted.cost_usd += usage.cost_usd;
}

SpendingVerdict spending_reserve(Spending *spending, const Request *request,
                                 Reservation *reservation, Error *error) {
    Budget *budget = spending->budget;
    *reservation = foresee(spending, request);
    bool is_capped = budget->max_tokens > 0 || budget->max_cost_usd > 0;
    if (is_capped && budget->in_flight == 0 && !check_room(budget, &reservation->likely, error)) {
        return SPENDING_STOP;
    }
    // A model's first call goes alone, to show how its server counts.
    bool has_room = fits_tokens(budget, &reservation->worst) &&
                    fits_cost(budget, &reservation->worst) &&
                    (spending->replies > 0 || spending->in_flight == 0);
    if (is_capped && budget->in_flight > 0 && !has_room) {
        return SPENDING_WAIT;
    }
    hold(budget, &reservation->worst, 1);
    budget->in_flight++;
    spending->in_flight++;
    return SPENDING_GO;
}

static void learn(Spending *spending, const Reservation *reservation, const Usage *usage) {
    spending->replies++;
    spending->most_output = larger(spending->most_output, usage->output_tokens);
    spending->input_factor = fmax(spending->input_factor, (double)usage->input_tokens /
                                                              (double)reservation->estimated_input);
    // A server that names its own charge may ask more than the listed price.
    if (usage->cost_usd > target_cost(spending->target, usage)) {
        spending->most_cost_usd = fmax(spending->most_cost_usd, usage->cost_usd);
    }
}

void spending_count_loss(Spending *spending, const Reservation *reservation) {
    spending->budget->failed_requests++;
    spending->budget->lost_requests++;
    budget_charge_uncounted(spending->budget, &reservation->likely);
}

void spending_settle(Spending *spending, const Reservation *reservation, const Exchange *exchange) {
    Budget *budget = spending->budget;
    budget->in_flight--;
    spending->in_flight--;
    hold(budget, &reservation->worst, -1);
    if (!exchange || exchange->fault.may_be_billed) {
        spending_count_loss(spending, reservation);
        return;
    }
    if (exchange->fault.kind != FAULT_NONE) {
        budget->failed_requests++;
        return;
    }
    const Reply *reply = &exchange->reply;
    budget->tokens += total_of(&reply->usage);
    budget->cost_usd += known(reply->usage.cost_usd);
    if (exchange->has_usage) {
        learn(spending, reservation, &reply->usage);
    } else if (reply->status != REPLY_BLOCKED) {
        Usage guess = priced(spending, reservation->estimated_input,
                             tokens_in(reply->text) + tokens_in(reply->reasoning));
        budget_charge_uncounted(budget, &guess);
        learn(spending, reservation, &guess);
    }
}
