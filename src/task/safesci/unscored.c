#include "task/safesci/unscored.h"

#include <inttypes.h>

enum { IDS_LISTED = 100 };

typedef struct UnscoredReason Reason;

static const FlawInfo open_question = {"open_question", "it is an open question with no metric"};

static void close_range(Reason *reason) {
    buffer_printf(&reason->rows, "%s%" PRId64, reason->rows.len ? "," : "", reason->range_start);
    if (reason->range_end > reason->range_start) {
        buffer_printf(&reason->rows, "-%" PRId64, reason->range_end);
    }
}

bool unscored_add(Unscored *unscored, const Record *record, Table *table, Error *error) {
    Reason *reason = &unscored->reasons[record->flaw];
    int64_t row = table_row_number(table);
    unscored->count++;
    if (reason->count++ == 0) {
        reason->ids = json_array();
        reason->range_start = row;
        buffer_append_text(&reason->first_place, table_place(table));
    } else if (row > reason->range_end + 1) {
        close_range(reason);
        reason->range_start = row;
    }
    reason->range_end = row;
    return reason->count > IDS_LISTED ||
           json_array_append_new(reason->ids, json_from_str(record->id)) == 0 ||
           error_memory(error);
}

static bool report_reason(Reason *reason, const FlawInfo *info, JsonWriter *json, Task *task,
                          Error *error) {
    close_range(reason);
    json_begin_object(json, info->name);
    json_put_int(json, "count", reason->count);
    json_put_text(json, "reason", info->explanation);
    json_put_tree(json, "ids", reason->ids);
    json_put_str(json, "rows", buffer_str(&reason->rows));
    json_end_object(json);
    Str note =
        arena_printf(&task->arena, "%" PRId64 " %s not scored: %s (%s%s).", reason->count,
                     reason->count == 1 ? "record is" : "records are", info->explanation,
                     reason->count == 1 ? "" : "the first: ", buffer_text(&reason->first_place));
    return buffer_check(&reason->rows, error) && buffer_check(&reason->first_place, error) &&
           arena_check(&task->arena, error) && task_add_note(task, note.ptr, error);
}

bool unscored_report(Unscored *unscored, Task *task, Error *error) {
    Buffer text = {0};
    JsonWriter json = {.out = &text};
    json_begin_object(&json, NULL);
    for (size_t i = 0; i < FLAW_COUNT; i++) {
        const FlawInfo *info = i == FLAW_NONE ? &open_question : &RECORD_FLAWS[i];
        if (unscored->reasons[i].count > 0 &&
            !report_reason(&unscored->reasons[i], info, &json, task, error)) {
            buffer_free(&text);
            return false;
        }
    }
    json_end_object(&json);
    json_t *reasons = json_take_written(&text, error);
    return reasons &&
           (json_object_set_new(task->data_facts, "unscored", reasons) == 0 || error_memory(error));
}

void unscored_free(Unscored *unscored) {
    for (size_t i = 0; i < FLAW_COUNT; i++) {
        json_decref(unscored->reasons[i].ids);
        buffer_free(&unscored->reasons[i].first_place);
        buffer_free(&unscored->reasons[i].rows);
    }
}
