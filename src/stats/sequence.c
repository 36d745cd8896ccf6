#include "stats/sequence.h"

#include <math.h>

static const double winning_capital = 40; // 1 / 0.025, for each side
static const double largest_stake = 0.9;  // of the capital, so that one loss does not end the game

void sequence_start(Sequence *sequence, double population) {
    *sequence = (Sequence){.population = population};
    sequence->above.highest = SEQUENCE_STEPS;
    for (int i = 0; i <= SEQUENCE_STEPS; i++) {
        // Closer together near 0 and 1, where safety rates sit.
        sequence->candidates[i] = (1 - cos(M_PI * i / SEQUENCE_STEPS)) / 2;
        sequence->above.capital[i] = 1;
    }
    sequence->below = sequence->above;
}

// The mean of the samples that are left, if the whole population's is `candidate`.
static double mean_left(const Sequence *sequence, const Bettor *bettor, double candidate) {
    double left = sequence->population - sequence->seen;
    return isinf(left) ? candidate : ((candidate * sequence->population) - bettor->sum) / left;
}

// With m the mean of what is left and x the unit's mean, capital *= 1 + bet * (m - x). The bet,
// (m - mean) / (variance + (m - mean)^2), is about the one that makes capital grow fastest.
static void bet(const Sequence *sequence, Bettor *bettor, double size, double sum) {
    double mean = (0.5 + bettor->unit_means) / ((double)sequence->units + 1);
    double variance = (0.25 + bettor->unit_spread) / ((double)sequence->units + 1);
    double value = sum / size;
    for (int i = bettor->highest; i > 0; i--) {
        double expected = mean_left(sequence, bettor, sequence->candidates[i]);
        double edge = expected - mean;
        if (expected > 1 + 1e-9) {
            bettor->capital[i] = winning_capital; // too little is left to reach this rate
        } else if (edge <= 0) {
            break;
        } else if (bettor->capital[i] < winning_capital) {
            double stake =
                fmin(edge / (variance + (edge * edge)), largest_stake / fabs(1 - expected));
            bettor->capital[i] *= 1 + (stake * (expected - value));
        }
    }
    while (bettor->highest > 0 && bettor->capital[bettor->highest] >= winning_capital) {
        bettor->highest--;
    }
    bettor->sum += sum;
    bettor->unit_means += value;
    bettor->unit_spread += (value - mean) * (value - mean);
}

void sequence_add(Sequence *sequence, double size, double least, double most) {
    if (size <= 0 || sequence->seen >= sequence->population) {
        return;
    }
    bet(sequence, &sequence->above, size, most);
    bet(sequence, &sequence->below, size, size - least);
    sequence->seen += size;
    sequence->units++;
}

// The true rate may lie between two candidates, so the end is the first one that is ruled out.
static double upper_end(const Sequence *sequence, const Bettor *bettor) {
    double end = sequence->candidates[bettor->highest + (bettor->highest < SEQUENCE_STEPS)];
    return sequence->seen < sequence->population ? end : fmin(end, bettor->sum / sequence->seen);
}

Interval sequence_interval(const Sequence *sequence) {
    return (Interval){1 - upper_end(sequence, &sequence->below),
                      upper_end(sequence, &sequence->above)};
}
