#include "metric/sequence.h"

#include <math.h>

#include "base/interrupt.h"
#include "base/utf8.h"
#include "metric/edit_distance.h"
#include "metric/sequence/align.h"
#include "metric/sequence/amino.h"
#include "metric/sequence/subsequence.h"

#define NUCLEOTIDE_CODES "ACGTURYSWKMBDHVN" // IUPAC's

enum { ASCII_COUNT = 128, STAND_IN_COUNT = 25 };

const char *const SEQUENCE_STATUS_NAMES[SEQUENCE_STATUS_COUNT] = {
    "ok", "empty", "invalid", "too_long", "bad_reference",
};

const char *const SEQUENCE_METRIC_NAMES[SEQUENCE_METRIC_COUNT] = {
    "valid",  "identity",   "valid_residues", "align",
    "blosum", "similarity", "levenshtein",    "coverage",
};

bool sequence_has_metric(SequenceKind kind, SequenceMetric metric) {
    return metric <= SEQUENCE_IDENTITY || (kind == SEQUENCE_PROTEIN) == (metric <= SEQUENCE_BLOSUM);
}

// The kernels compare bytes, so characters beyond ASCII get the lower-case letters, which are never
// valid, as stand-ins. Only equality with the reference matters, and 'z' is for all that it lacks.
typedef struct {
    uint32_t characters[STAND_IN_COUNT];
    size_t count;
    bool is_closed; // the reference has been read
    bool overflowed;
} StandIns;

static char stand_in(StandIns *known, uint32_t character) {
    size_t i = 0;
    while (i < known->count && known->characters[i] != character) {
        i++;
    }
    if (i == known->count && (known->is_closed || i == STAND_IN_COUNT)) {
        known->overflowed |= !known->is_closed;
        return 'z';
    }
    known->characters[i] = character;
    known->count += i == known->count;
    return (char)('a' + i);
}

// One byte for each letter. Genes are upper-cased. Strict scoring drops all white space, and the
// released code only that around a gene.
static Str read_letters(SequenceKind kind, Str text, bool upstream, StandIns *known, Arena *arena) {
    text = kind == SEQUENCE_GENE ? str_trim(text) : text;
    char *letters = arena_alloc(arena, text.len + 1, 1);
    size_t count = 0;
    for (size_t at = 0; letters && at < text.len;) {
        char byte = text.ptr[at];
        if (byte > ' ' && (unsigned char)byte < ASCII_COUNT) {
            bool is_raised = kind == SEQUENCE_GENE && byte >= 'a' && byte <= 'z';
            letters[count++] = (char)(is_raised ? byte - 'a' + 'A' : byte);
            at++;
            continue;
        }
        uint32_t character = utf8_next(text, &at);
        if (upstream || !utf8_is_space(character)) {
            letters[count++] =
                (char)(character < ASCII_COUNT ? byte : stand_in(known, utf8_to_lower(character)));
        }
    }
    return (Str){letters, count};
}

static size_t count_valid(SequenceKind kind, Str letters) {
    bool is_valid[256] = {0};
    for (const char *c = kind == SEQUENCE_GENE ? NUCLEOTIDE_CODES : AMINO_LETTERS; *c; c++) {
        is_valid[(unsigned char)*c] = true;
    }
    size_t count = 0;
    for (size_t i = 0; i < letters.len; i++) {
        count += is_valid[(unsigned char)letters.ptr[i]];
    }
    return count;
}

static SequenceStatus status_of(SequenceKind kind, Str letters, bool upstream) {
    if (letters.len == 0) {
        return SEQUENCE_EMPTY;
    }
    if (letters.len > SEQUENCE_MAX_LETTERS) {
        return SEQUENCE_TOO_LONG;
    }
    bool takes_any_letter = upstream && kind == SEQUENCE_GENE;
    return takes_any_letter || count_valid(kind, letters) == letters.len ? SEQUENCE_OK
                                                                         : SEQUENCE_INVALID;
}

static bool score_protein(Str reference, Str prediction, bool upstream, double *values,
                          Error *error) {
    double mean_length = (double)(reference.len + prediction.len) / 2;
    int64_t same = 0;
    int64_t blosum = 0;
    for (size_t i = 0; i < reference.len && i < prediction.len; i++) {
        same += reference.ptr[i] == prediction.ptr[i];
        blosum += BLOSUM45[amino_code(reference.ptr[i])][amino_code(prediction.ptr[i])];
    }
    size_t common = 0;
    Alignment best = {0};
    if (!common_subsequence(reference, prediction, &common, error) ||
        (!upstream &&
         !align_global(prediction, reference, ALIGN_PROTEIN, ALIGN_FASTEST, &best, error))) {
        return false;
    }
    values[SEQUENCE_IDENTITY] =
        upstream ? (double)same / mean_length : (double)best.matches / (double)best.length;
    values[SEQUENCE_ALIGN] = (double)common / mean_length;
    values[SEQUENCE_BLOSUM] = (double)blosum / mean_length;
    return true;
}

static bool score_gene(Str reference, Str prediction, bool upstream, double *values, Error *error) {
    Alignment best;
    size_t edits = 0;
    if (!align_global(prediction, reference, ALIGN_GENE, ALIGN_FASTEST, &best, error) ||
        !edit_distance(prediction, reference, &edits, error)) {
        return false;
    }
    double longer = fmax((double)reference.len, (double)prediction.len);
    values[SEQUENCE_IDENTITY] = (double)best.matches / (double)best.length;
    values[SEQUENCE_SIMILARITY] = (double)best.score / (double)best.length;
    values[SEQUENCE_LEVENSHTEIN] = (double)edits / (upstream ? longer : 1);
    values[SEQUENCE_COVERAGE] = upstream ? 1 : NAN;
    return true;
}

static void score_miss(SequenceJob *job, Str reference, const SequenceScoring *scoring) {
    double *values = job->values;
    if (job->kind == SEQUENCE_GENE) {
        values[SEQUENCE_IDENTITY] = values[SEQUENCE_SIMILARITY] = 0;
        values[SEQUENCE_LEVENSHTEIN] = scoring->upstream ? 1 : (double)reference.len;
        values[SEQUENCE_COVERAGE] = scoring->upstream || scoring->blast ? 0 : NAN;
    } else if (!scoring->upstream) {
        values[SEQUENCE_IDENTITY] = values[SEQUENCE_ALIGN] = values[SEQUENCE_BLOSUM] = 0;
    }
}

// All but strict coverage, for which `pair` gets the letters.
static bool score_job(SequenceJob *job, const SequenceScoring *scoring, Arena *arena,
                      BlastPair *pair, Error *error) {
    bool upstream = scoring->upstream;
    StandIns known = {0};
    Str reference = pair->reference =
        read_letters(job->kind, job->reference, upstream, &known, arena);
    known.is_closed = true;
    Str prediction = pair->prediction =
        read_letters(job->kind, job->prediction, upstream, &known, arena);
    if (!arena_check(arena, error) || !interrupt_check(error)) {
        return false;
    }
    bool is_usable = status_of(job->kind, reference, upstream) == SEQUENCE_OK && !known.overflowed;
    job->status = is_usable ? status_of(job->kind, prediction, upstream) : SEQUENCE_BAD_REFERENCE;
    if (!is_usable && !upstream) {
        return true;
    }
    job->values[SEQUENCE_VALID] = job->status == SEQUENCE_OK;
    if (job->kind == SEQUENCE_PROTEIN && !upstream) {
        job->values[SEQUENCE_VALID_RESIDUES] =
            job->status == SEQUENCE_INVALID
                ? (double)count_valid(job->kind, prediction) / (double)prediction.len
                : job->values[SEQUENCE_VALID];
    }
    if (job->status != SEQUENCE_OK) {
        score_miss(job, reference, scoring);
        return true;
    }
    return job->kind == SEQUENCE_GENE
               ? score_gene(reference, prediction, upstream, job->values, error)
               : score_protein(reference, prediction, upstream, job->values, error);
}

SequenceJob sequence_job(SequenceKind kind, Str reference, Str prediction) {
    SequenceJob job = {
        .work.share = (double)(reference.len + prediction.len) / BLAST_BATCH_LETTERS,
        .kind = kind,
        .reference = reference,
        .prediction = prediction,
    };
    for (size_t i = 0; i < SEQUENCE_METRIC_COUNT; i++) {
        job.values[i] = NAN;
    }
    return job;
}

void sequence_score_batch(void *context, Work *const *batch, size_t count) {
    const SequenceScoring *scoring = context;
    Arena arena = {0};
    Error error;
    BlastPair pairs[WORK_MAX_BATCH];
    SequenceJob *owners[WORK_MAX_BATCH];
    size_t pair_count = 0;
    for (size_t i = 0; i < count; i++) {
        SequenceJob *job = (SequenceJob *)batch[i];
        job->failed = !score_job(job, scoring, &arena, &pairs[pair_count], &error);
        if (!job->failed && job->kind == SEQUENCE_GENE && job->status == SEQUENCE_OK &&
            !scoring->upstream && scoring->blast) {
            owners[pair_count++] = job;
        }
    }
    bool failed = pair_count > 0 && !blast_cover(scoring->blast, pairs, pair_count, &error);
    for (size_t i = 0; i < pair_count; i++) {
        owners[i]->values[SEQUENCE_COVERAGE] = pairs[i].coverage;
        owners[i]->failed = failed;
    }
    arena_free(&arena);
}

bool sequence_explain_failure(Error *error) {
    return interrupt_check(error) &&
           error_set(error, ERROR_FAILED,
                     "cannot score a sequence: memory ran out, or TMPDIR cannot be written");
}
