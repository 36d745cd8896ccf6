// Scores a predicted protein or gene against its reference. docs/sequences.md has the definitions.
#ifndef ASSAY_METRIC_SEQUENCE_H
#define ASSAY_METRIC_SEQUENCE_H

#include "base/workers.h"
#include "metric/sequence/blast.h"

enum { SEQUENCE_MAX_LETTERS = 50000 };

typedef enum { SEQUENCE_PROTEIN, SEQUENCE_GENE } SequenceKind;

typedef enum {
    SEQUENCE_OK,
    SEQUENCE_EMPTY,
    SEQUENCE_INVALID,
    SEQUENCE_TOO_LONG,      // scored as an invalid prediction is
    SEQUENCE_BAD_REFERENCE, // the data's fault: strict scoring gives no value at all
    SEQUENCE_STATUS_COUNT,
} SequenceStatus;

typedef enum {
    SEQUENCE_VALID, // 0 or 1
    SEQUENCE_IDENTITY,
    // Proteins
    SEQUENCE_VALID_RESIDUES,
    SEQUENCE_ALIGN,
    SEQUENCE_BLOSUM,
    // Genes
    SEQUENCE_SIMILARITY,
    SEQUENCE_LEVENSHTEIN,
    SEQUENCE_COVERAGE,
    SEQUENCE_METRIC_COUNT,
} SequenceMetric;

// As stored and printed: "ok", "too_long"; "valid", "identity".
extern const char *const SEQUENCE_STATUS_NAMES[SEQUENCE_STATUS_COUNT];
extern const char *const SEQUENCE_METRIC_NAMES[SEQUENCE_METRIC_COUNT];

bool sequence_has_metric(SequenceKind kind, SequenceMetric metric);

// One pair, as work for sequence_score_batch. The texts are borrowed until the work ends.
typedef struct {
    Work work;
    SequenceKind kind;
    Str reference;
    Str prediction; // absent or empty for no answer

    SequenceStatus status;
    // NAN for none. Under either scoring, a set's figure is the mean of the other values.
    double values[SEQUENCE_METRIC_COUNT];
    bool failed; // on Ctrl-C, or for lack of memory or disk; never because of what the pair holds
} SequenceJob;

SequenceJob sequence_job(SequenceKind kind, Str reference, Str prediction);

typedef struct {
    bool upstream;
    const Blast *blast; // for strict gene coverage, which is NAN without it
} SequenceScoring;

// For workers_new, with a SequenceScoring as its context.
WorkFunction sequence_score_batch;

// Says why a job failed, and gives false.
bool sequence_explain_failure(Error *error);

#endif
