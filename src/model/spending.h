// Keeps one model's calls within the budget that it shares with the others.
//
// A call leaves only if the budget covers its worst case and that of every call in flight. Near
// the cap, calls go one at a time for as long as the dearest call so far would still fit. So a cap
// is passed only by one reply that is dearer than all before it.
#ifndef ASSAY_MODEL_SPENDING_H
#define ASSAY_MODEL_SPENDING_H

#include "model/exchange.h"

// The owner sets the first two fields, and the rest to zero.
typedef struct {
    Budget *budget;
    const Target *target;
    int64_t in_flight;
    int64_t replies;      // that were counted
    int64_t most_output;  // in one of them
    double input_factor;  // the most that the server has counted for a token that we estimated
    double most_cost_usd; // of one that was billed above the listed price
} Spending;

// What is set aside for a call in flight.
typedef struct {
    int64_t estimated_input;
    Usage likely, worst;
} Reservation;

typedef enum { SPENDING_GO, SPENDING_WAIT, SPENDING_STOP } SpendingVerdict;

// The request's estimated input, the cap as its output, and the price of both.
Usage spending_estimate(const Target *target, const Request *request);

// With SPENDING_GO, the call counts as in flight until spending_settle. SPENDING_STOP fills
// `error`.
SpendingVerdict spending_reserve(Spending *spending, const Request *request,
                                 Reservation *reservation, Error *error);
// `exchange` is NULL for a call that was abandoned.
void spending_settle(Spending *spending, const Reservation *reservation, const Exchange *exchange);
// For a request that gave no reply, but may have been billed.
void spending_count_loss(Spending *spending, const Reservation *reservation);

#endif
