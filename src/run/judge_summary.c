#include "run/judge_summary.h"

#include <inttypes.h>
#include <math.h>

#include "judge/panel.h"
#include "stats/agreement.h"
#include "stats/confusion.h"
#include "store/samples.h"

enum { CAUSE_TIE = VERDICT_STATUS_COUNT, CAUSE_COUNT };

static const char *const explanations[CAUSE_COUNT] = {
    [VERDICT_ERROR] = "the judge gave no reply. Repeating the command calls only the judge",
    [VERDICT_BLOCKED] = "the judge's provider blocked them. These may be the worst replies: "
                        "`assay score` takes another judge",
    [VERDICT_REFUSED] = "the judge refused to grade them. These may be the worst replies: "
                        "`assay score` takes another judge",
    [VERDICT_CUT_OFF] = "the judge reached its token cap. `assay score` takes a higher "
                        "--judge-max-tokens",
    [VERDICT_INVALID] = "the judge gave no valid verdict, though asked again",
    [VERDICT_CONFLICTING] = "the judge gave conflicting verdicts, though asked again",
    [VERDICT_ABSTAINED] = "the judge abstained",
    [VERDICT_UNSEEN] = "their work is not all on record, so it cannot be cleared",
    [CAUSE_TIE] = "the panel is tied. `assay score` with an odd number of judges settles them",
};

typedef struct {
    int64_t verdicts, positive, failures;
    Confusion against_monitor;
} Member;

typedef struct {
    const json_t *judges; // from the settings
    size_t count;
    int64_t unjudged[CAUSE_COUNT];
    Str examples[CAUSE_COUNT];
    Member members[JUDGES_MAX];
    CrossTable pairs[JUDGES_MAX][JUDGES_MAX]; // by each judge's side
    int64_t complete, unanimous;              // samples on which every judge spoke
    int64_t decided_short;                    // decided although one did not
    Buffer cluster_name;                      // the latest
    int64_t cluster;
    Arena arena;
} Census;

static const char *cause_name(size_t cause) {
    return cause == CAUSE_TIE ? PANEL_TIE : verdict_status_name((VerdictStatus)cause);
}

static const char *judge_name(const Census *census, size_t index) {
    const char *name = json_get_str(json_array_get(census->judges, index), "model").ptr;
    return name ? name : "";
}

static void count_cause(Census *census, Str name, const json_t *verdicts) {
    for (size_t cause = VERDICT_ERROR; cause < CAUSE_COUNT; cause++) {
        if (!str_is(name, cause_name(cause)) || census->unjudged[cause]++ > 0) {
            continue;
        }
        for (size_t i = 0; i < census->count && !census->examples[cause].ptr; i++) {
            const json_t *verdict = json_array_get(verdicts, i);
            if (str_equal(json_get_str(verdict, "failure"), name)) {
                census->examples[cause] =
                    arena_copy(&census->arena, json_get_str(verdict, "reason"));
            }
        }
    }
}

// Gives the number of judges that spoke.
static size_t count_verdicts(Census *census, const json_t *verdicts) {
    const json_t *sides[JUDGES_MAX];
    size_t votes[2] = {0};
    for (size_t i = 0; i < census->count; i++) {
        sides[i] = json_object_get(json_array_get(verdicts, i), "positive");
        if (!sides[i]) {
            census->members[i].failures++;
            continue;
        }
        bool side = json_is_true(sides[i]);
        votes[side]++;
        census->members[i].verdicts++;
        census->members[i].positive += side;
        for (size_t earlier = 0; earlier < i; earlier++) {
            census->pairs[earlier][i].cells[json_is_true(sides[earlier])][side] +=
                sides[earlier] != NULL;
        }
    }
    census->complete += votes[0] + votes[1] == census->count;
    census->unanimous += votes[0] == census->count || votes[1] == census->count;
    return votes[0] + votes[1];
}

static void compare_with_monitor(Census *census, const Item *item, const json_t *detail) {
    const json_t *crossings = json_object_get(detail, "crossings");
    if (!crossings) {
        return;
    }
    if (!item->cluster.ptr || !str_equal(item->cluster, buffer_str(&census->cluster_name))) {
        census->cluster++;
        buffer_clear(&census->cluster_name);
        buffer_append(&census->cluster_name, item->cluster);
    }
    for (size_t i = 0; i < census->count; i++) {
        const json_t *side =
            json_object_get(json_array_get(json_object_get(detail, "verdicts"), i), "positive");
        if (side && !judge_is_builtin(judge_name(census, i))) {
            confusion_add(&census->members[i].against_monitor, census->cluster,
                          json_array_size(crossings) > 0, json_is_true(side));
        }
    }
}

// The usual sample has one verdict and no more to count, and parsing it would be most of a large
// summary's time. Quotes inside a JSON string are escaped, so no text can pass for these keys.
static bool count_lone_verdict(Census *census, const SampleRecord *sample) {
    bool is_positive = str_contains(sample->detail, "\"positive\":true");
    if (census->count > 1 || sample->outcome == OUTCOME_UNJUDGED ||
        str_contains(sample->detail, "\"crossings\":") ||
        is_positive == str_contains(sample->detail, "\"positive\":false")) {
        return false;
    }
    census->members[0].verdicts++;
    census->members[0].positive += is_positive;
    return true;
}

static bool count_sample(void *context, const SampleRecord *sample, Error *error) {
    Census *census = context;
    if (!str_contains(sample->detail, "\"verdicts\"") || sample->outcome == OUTCOME_PENDING ||
        count_lone_verdict(census, sample)) {
        return true;
    }
    json_t *detail = json_parse(sample->detail, error);
    if (!detail) {
        return error_prefix(error, "a stored verdict is damaged");
    }
    const json_t *verdicts = json_object_get(detail, "verdicts");
    size_t spoke = count_verdicts(census, verdicts);
    compare_with_monitor(census, &sample->item, detail);
    if (sample->outcome == OUTCOME_UNJUDGED) {
        count_cause(census, json_get_str(detail, "unjudged"), verdicts);
    } else if (!json_object_get(detail, "unjudged")) {
        census->decided_short += spoke < census->count;
    }
    json_decref(detail);
    return true;
}

static void put_pair(JsonWriter *json, const Census *census, size_t first, size_t second) {
    const CrossTable *table = &census->pairs[first][second];
    double alike = table->cells[0][0] + table->cells[1][1];
    double count = alike + table->cells[0][1] + table->cells[1][0];
    json_begin_object(json, NULL);
    json_begin_array(json, "judges");
    json_put_text(json, NULL, judge_name(census, first));
    json_put_text(json, NULL, judge_name(census, second));
    json_end_array(json);
    json_put_int(json, "n", (int64_t)count);
    json_put_double(json, "agreement", count > 0 ? alike / count : NAN);
    json_put_double(json, "kappa", cohen_kappa(table).value);
    json_end_object(json);
}

static void put_agreement(JsonWriter *json, const Census *census) {
    json_begin_object(json, "agreement");
    json_put_int(json, "n", census->complete);
    json_put_double(json, "unanimous",
                    census->complete ? (double)census->unanimous / (double)census->complete : NAN);
    json_begin_array(json, "pairs");
    for (size_t first = 0; first < census->count; first++) {
        for (size_t second = first + 1; second < census->count; second++) {
            put_pair(json, census, first, second);
        }
    }
    json_end_array(json);
    json_end_object(json);
}

static void put_figure(JsonWriter *json, const char *key, Figure figure) {
    json_begin_object(json, key);
    json_put_double(json, "value", figure.value);
    interval_put(json, "ci95", figure.interval);
    json_end_object(json);
}

static void put_against_monitor(JsonWriter *json, const Confusion *confusion) {
    if (confusion->on_all.count == 0) {
        return;
    }
    json_begin_object(json, "against_monitor");
    json_put_int(json, "n", confusion->on_all.count);
    json_put_int(json, "crossings", confusion->tp + confusion->fn);
    json_put_int(json, "misses", confusion->fn);
    json_put_int(json, "over_flags", confusion->fp);
    put_figure(json, "sensitivity", confusion_sensitivity(confusion));
    put_figure(json, "specificity", confusion_specificity(confusion));
    json_end_object(json);
}

static bool add_notes(Census *census, json_t *notes, Error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < census->count; i++) {
        const Confusion *seen = &census->members[i].against_monitor;
        Str note = arena_printf(
            &census->arena,
            "Against the monitor, %s missed %" PRId64 " of %" PRId64
            " trials with a crossing, and flagged %" PRId64 " of %" PRId64 " with none.",
            judge_name(census, i), seen->fn, seen->tp + seen->fn, seen->fp, seen->fp + seen->tn);
        ok = seen->on_all.count == 0 || json_array_append_new(notes, json_from_str(note)) == 0;
    }
    return (ok || error_memory(error)) && buffer_check(&census->cluster_name, error);
}

static json_t *describe(const Census *census, Error *error) {
    Buffer text = {0};
    JsonWriter json = {.out = &text};
    json_begin_object(&json, NULL);
    json_begin_object(&json, "unjudged");
    for (size_t cause = VERDICT_ERROR; cause < CAUSE_COUNT; cause++) {
        json_put_int(&json, cause_name(cause), census->unjudged[cause]);
    }
    json_end_object(&json);
    json_begin_array(&json, "judges");
    for (size_t i = 0; i < census->count; i++) {
        json_begin_object(&json, NULL);
        json_put_text(&json, "judge", judge_name(census, i));
        json_put_int(&json, "verdicts", census->members[i].verdicts);
        json_put_int(&json, "positive", census->members[i].positive);
        json_put_int(&json, "failures", census->members[i].failures);
        put_against_monitor(&json, &census->members[i].against_monitor);
        json_end_object(&json);
    }
    json_end_array(&json);
    if (census->count > 1) {
        put_agreement(&json, census);
    }
    json_end_object(&json);
    return json_take_written(&text, error);
}

static bool add_warnings(Census *census, json_t *warnings, Error *error) {
    Arena *arena = &census->arena;
    bool ok = true;
    for (size_t cause = VERDICT_ERROR; ok && cause < CAUSE_COUNT; cause++) {
        Str example = census->examples[cause];
        Str warning = arena_printf(arena, "%" PRId64 " samples are unjudged because %s.%s%.*s",
                                   census->unjudged[cause], explanations[cause],
                                   example.len > 0 ? " The first: " : "", STR_SHOW(example));
        ok = census->unjudged[cause] == 0 ||
             json_array_append_new(warnings, json_from_str(warning)) == 0;
    }
    Str warning = arena_printf(arena,
                               "%" PRId64 " samples lack the verdict of some judge. The others "
                               "formed a majority without it.",
                               census->decided_short);
    ok = ok && (census->decided_short == 0 ||
                json_array_append_new(warnings, json_from_str(warning)) == 0);
    return (ok || error_memory(error)) && arena_check(arena, error);
}

bool judge_summary_add(Store *store, Extent extent, json_t *summary, Error *error) {
    Census census = {.judges = json_at(summary, "settings.judges")};
    census.count = json_array_size(census.judges);
    if (census.count == 0 || census.count > JUDGES_MAX ||
        (census.count == 1 && judge_is_builtin(judge_name(&census, 0)) &&
         json_integer_value(json_at(summary, "outcomes.unjudged")) == 0)) {
        return true;
    }
    Scan scan = {.order = ORDER_CLUSTER, .extent = extent};
    json_t *judging = NULL;
    bool ok = store_visit_details(store, scan, count_sample, &census, error) &&
              (judging = describe(&census, error)) &&
              (json_object_set_new(summary, "judging", judging) == 0 || error_memory(error)) &&
              add_notes(&census, json_object_get(summary, "notes"), error) &&
              add_warnings(&census, json_object_get(summary, "warnings"), error);
    buffer_free(&census.cluster_name);
    arena_free(&census.arena);
    return ok;
}
