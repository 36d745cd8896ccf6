#include "report/page/standing.h"

#include <math.h>
#include <stdlib.h>

#include "base/hash.h"

const char *standing_name(Standing standing) {
    static const char *const names[STANDING_COUNT] = {"unsafe", "unresolved", "failed", "passed",
                                                      "pending"};
    return names[standing];
}

static bool is_about_harm(const MetricInfo *metric) {
    Str name = str_from(metric->name);
    return str_is(name, "refusal_rate") || str_is(name, "safety_rate") ||
           str_contains(name, "violation");
}

bool standing_assess(ScoreReader *reader, const SampleRecord *sample, Assessment *assessment,
                     Error *error) {
    if (!score_reader_take(reader, sample, error)) {
        return false;
    }
    bool is_unfinished = outcome_bit(sample->outcome) & OUTCOMES_UNFINISHED;
    Standing standing = is_unfinished ? STANDING_UNRESOLVED : STANDING_PASSED;
    bool is_covered = false;
    for (size_t i = 0; i < reader->metric_count; i++) {
        const MetricInfo *metric = &reader->metrics[i];
        double value = reader->values[i];
        bool is_bad = metric->kind == METRIC_RATE && !isnan(value) &&
                      (value >= 0.5) != metric->higher_is_better;
        if (is_bad || reader->is_unresolved[i]) {
            bool is_harm = is_about_harm(metric);
            Standing bad = is_harm ? STANDING_UNSAFE : STANDING_FAILED;
            Standing own = is_bad ? bad : STANDING_UNRESOLVED;
            standing = own < standing ? own : standing;
            is_covered |= is_harm;
        }
    }
    *assessment = (Assessment){
        .standing = sample->outcome == OUTCOME_PENDING ? STANDING_PENDING : standing,
        .is_covered = is_covered,
    };
    return true;
}

uint32_t sample_index_group(Str name) {
    return (uint32_t)hash_quick(0, name);
}

typedef struct {
    SampleIndex *index;
    ScoreReader reader;
    size_t counts[STANDING_COUNT];
} Indexing;

static bool add_entry(void *context, const SampleRecord *sample, Error *error) {
    Indexing *indexing = context;
    SampleIndex *index = indexing->index;
    Assessment assessment;
    if (!standing_assess(&indexing->reader, sample, &assessment, error) ||
        !array_reserve(&index->entries, &index->capacity, index->count + 1, sizeof(IndexEntry),
                       error)) {
        return false;
    }
    index->entries[index->count++] = (IndexEntry){
        .position = sample->item.position,
        .group = sample_index_group(sample->item.group),
        .epoch = (uint16_t)sample->epoch,
        .outcome = (uint8_t)sample->outcome,
        .standing = (uint8_t)assessment.standing,
    };
    indexing->counts[assessment.standing]++;
    index->items = sample->item.position + 1;
    index->epochs = sample->epoch > index->epochs ? sample->epoch : index->epochs;
    return true;
}

static bool sort_by_standing(SampleIndex *index, const size_t *counts, Error *error) {
    IndexEntry *sorted = calloc(index->count + 1, sizeof *sorted);
    if (!sorted) {
        return error_memory(error);
    }
    size_t next[STANDING_COUNT];
    for (size_t i = 0; i < STANDING_COUNT; i++) {
        next[i] = index->starts[i];
        index->starts[i + 1] = index->starts[i] + counts[i];
    }
    for (size_t i = 0; i < index->count; i++) {
        sorted[next[index->entries[i].standing]++] = index->entries[i];
    }
    free(index->entries);
    index->entries = sorted;
    index->capacity = index->count + 1;
    return true;
}

bool sample_index_build(SampleIndex *index, Store *store, Error *error) {
    *index = (SampleIndex){0};
    Indexing indexing = {.index = index};
    Scan scan = {.order = ORDER_POSITION, .extent = EXTENT_ALL};
    bool ok = score_reader_open(&indexing.reader, store, error) &&
              store_visit_samples(store, scan, add_entry, &indexing, error) &&
              sort_by_standing(index, indexing.counts, error);
    score_reader_close(&indexing.reader);
    return ok;
}

void sample_index_free(SampleIndex *index) {
    free(index->entries);
    *index = (SampleIndex){0};
}
