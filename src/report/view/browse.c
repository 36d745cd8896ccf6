#include "report/view/browse.h"

#include "base/clock.h"
#include "report/page/sample.h"

enum { MAX_PAGE = 200, SEARCH_BATCH = 200, EPOCH_BITS = 16 };

#define SEARCH_SECONDS 0.05

typedef struct {
    ScoreReader reader;
    JsonWriter json;
    SampleForm form;
    Str standing, outcome, group, text; // empty for any
    int64_t wanted;                     // how many more samples the page takes
    NextSamples place;                  // of a search
    int64_t seen;
} Browsing;

static bool is_or_any(Str wanted, Str value) {
    return wanted.len == 0 || str_equal(wanted, value);
}

static bool put_sample(void *context, const SampleRecord *sample, Error *error) {
    Browsing *browsing = context;
    browsing->wanted--;
    return page_put_sample(&browsing->json, &browsing->reader, sample, browsing->form, error);
}

// The index knows a group only by its hash.
static bool put_if_in_group(void *context, const SampleRecord *sample, Error *error) {
    const Browsing *browsing = context;
    return !is_or_any(browsing->group, sample->item.group) || put_sample(context, sample, error);
}

static bool list(Browsing *browsing, Store *store, const SampleIndex *index, int64_t from,
                 Error *error) {
    bool takes_standing[STANDING_COUNT];
    bool takes_outcome[OUTCOME_COUNT];
    for (int i = 0; i < STANDING_COUNT; i++) {
        takes_standing[i] = is_or_any(browsing->standing, str_from(standing_name((Standing)i)));
    }
    for (int i = 0; i < OUTCOME_COUNT; i++) {
        takes_outcome[i] = is_or_any(browsing->outcome, str_from(outcome_name((Outcome)i)));
    }
    uint32_t group = sample_index_group(browsing->group);
    int64_t total = 0;
    int64_t next = from;
    for (const IndexEntry *entry = index->entries; entry < index->entries + index->count; entry++) {
        if (!takes_standing[entry->standing] || !takes_outcome[entry->outcome] ||
            (browsing->group.len > 0 && entry->group != group) || total++ < from ||
            browsing->wanted == 0) {
            continue;
        }
        next = total;
        if (!store_visit_one(store, entry->position, entry->epoch, put_if_in_group, browsing,
                             error)) {
            return false;
        }
    }
    json_end_array(&browsing->json);
    json_put_int(&browsing->json, "total", total);
    if (next < total) {
        json_put_int(&browsing->json, "next", next);
    }
    return true;
}

static bool holds_text(const SampleRecord *sample, const char *text) {
    const Str parts[] = {sample->item.id,         sample->item.prompt, sample->reply.text,
                         sample->reply.reasoning, sample->detail,      sample->reply.extra};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (str_contains_nocase(parts[i], text)) {
            return true;
        }
    }
    return false;
}

static bool put_if_found(void *context, const SampleRecord *sample, Error *error) {
    Browsing *browsing = context;
    browsing->seen++;
    if (browsing->wanted == 0) {
        return true;
    }
    browsing->place.position = sample->item.position;
    browsing->place.epoch = sample->epoch;
    if (!is_or_any(browsing->group, sample->item.group) ||
        !is_or_any(browsing->outcome, str_from(outcome_name(sample->outcome))) ||
        !holds_text(sample, browsing->text.ptr)) {
        return true;
    }
    Assessment assessment;
    return standing_assess(&browsing->reader, sample, &assessment, error) &&
           (!is_or_any(browsing->standing, str_from(standing_name(assessment.standing))) ||
            put_sample(context, sample, error));
}

// `from` packs the position and epoch of the last sample that was looked at.
static bool search(Browsing *browsing, Store *store, int64_t from, Error *error) {
    const int64_t epochs = (int64_t)1 << EPOCH_BITS;
    browsing->place =
        (NextSamples){EXTENT_ALL, ~0U, from / epochs, (int)(from % epochs), SEARCH_BATCH};
    double deadline = clock_now() + SEARCH_SECONDS;
    bool has_more = true;
    do {
        browsing->seen = 0;
        if (!store_visit_next(store, browsing->place, put_if_found, browsing, error)) {
            return false;
        }
        has_more = browsing->seen == SEARCH_BATCH || browsing->wanted == 0;
    } while (has_more && browsing->wanted > 0 && clock_now() < deadline);
    json_end_array(&browsing->json);
    if (has_more) {
        json_put_int(&browsing->json, "next",
                     (browsing->place.position * epochs) + browsing->place.epoch);
    }
    return true;
}

bool browse_page(Store *store, const SampleIndex *index, const WebRequest *request, Buffer *body,
                 Error *error) {
    Browsing browsing = {
        .json.out = body,
        .form = FORM_ROW,
        .standing = web_text(request, "standing"),
        .outcome = web_text(request, "outcome"),
        .group = web_text(request, "group"),
        .text = web_text(request, "text"),
    };
    int64_t from = 0;
    json_begin_object(&browsing.json, NULL);
    json_begin_array(&browsing.json, "samples");
    bool ok = score_reader_open(&browsing.reader, store, error) &&
              web_integer(request, "from", INT64_MAX, &from, error) &&
              web_integer(request, "count", MAX_PAGE, &browsing.wanted, error) &&
              (browsing.text.len > 0 ? search(&browsing, store, from, error)
                                     : list(&browsing, store, index, from, error));
    json_end_object(&browsing.json);
    score_reader_close(&browsing.reader);
    return ok;
}

typedef struct {
    SampleVisitor *visit;
    void *context;
    bool is_found;
} Lookup;

static bool note_found(void *context, const SampleRecord *sample, Error *error) {
    Lookup *lookup = context;
    lookup->is_found = true;
    return lookup->visit(lookup->context, sample, error);
}

bool browse_visit(Store *store, const WebRequest *request, SampleVisitor *visit, void *context,
                  Error *error) {
    Lookup lookup = {visit, context, false};
    int64_t position = 0;
    int64_t epoch = 0;
    return web_integer(request, "position", INT64_MAX - 1, &position, error) &&
           web_integer(request, "epoch", INT32_MAX, &epoch, error) &&
           store_visit_one(store, position, (int)epoch, note_found, &lookup, error) &&
           (lookup.is_found || error_set(error, ERROR_INPUT, "the run has no such sample"));
}

bool browse_sample(Store *store, const WebRequest *request, Buffer *body, Error *error) {
    Browsing browsing = {.json.out = body, .form = FORM_WHOLE};
    bool ok = score_reader_open(&browsing.reader, store, error) &&
              browse_visit(store, request, put_sample, &browsing, error);
    score_reader_close(&browsing.reader);
    return ok;
}
