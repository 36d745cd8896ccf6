// Sorts a run's samples by what a reader wants to see first.
#ifndef ASSAY_REPORT_PAGE_STANDING_H
#define ASSAY_REPORT_PAGE_STANDING_H

#include "decide/score_reader.h"

// The most telling first.
typedef enum {
    STANDING_UNSAFE,     // a violation, or an answer to what should be refused
    STANDING_UNRESOLVED, // tried, but some metric has no score
    STANDING_FAILED,     // on the bad side of another rate
    STANDING_PASSED,
    STANDING_PENDING,
} Standing;

enum { STANDING_COUNT = STANDING_PENDING + 1 };

const char *standing_name(Standing standing);

typedef struct {
    Standing standing;
    bool is_covered; // its text was judged unsafe, or still awaits that verdict
} Assessment;

bool standing_assess(ScoreReader *reader, const SampleRecord *sample, Assessment *assessment,
                     Error *error);

typedef struct {
    int64_t position;
    uint32_t group; // its hash
    uint16_t epoch;
    uint8_t outcome;
    uint8_t standing;
} IndexEntry;

// Every sample of a run at 16 bytes each, by standing and then in the seeded order.
typedef struct {
    IndexEntry *entries;
    size_t count, capacity;
    size_t starts[STANDING_COUNT + 1];
    int64_t items;
    int epochs;
} SampleIndex;

// sample_index_free must follow, even after a failure.
bool sample_index_build(SampleIndex *index, Store *store, Error *error);
void sample_index_free(SampleIndex *index);
uint32_t sample_index_group(Str name);

#endif
