#ifndef ASSAY_BASE_CLOCK_H
#define ASSAY_BASE_CLOCK_H

// Seconds on a clock that never goes back.
double clock_now(void);

// Ends early on a signal.
void clock_sleep(double seconds);

typedef struct {
    char text[32];
} Timestamp;

// The time of day in UTC, as in "2026-01-31T12:00:00Z".
Timestamp clock_timestamp(void);

#endif
