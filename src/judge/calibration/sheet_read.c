#include "base/interrupt.h"
#include "judge/calibration/calls.h"
#include "judge/calibration/frame.h"
#include "judge/calibration/sheet.h"

#define LABEL_ALIASES "human_label,final_label,gold_label,golden_label,human,annotation"
#define NUMBERED(n)                                                                                \
    {"label_" #n,                                                                                  \
     "labeller_" #n ",labeler_" #n ",annotator_" #n ",annotation_" #n ",rater_" #n                 \
     ",reviewer_" #n,                                                                              \
     false}

enum {
    COLUMN_ID,
    COLUMN_EPOCH,
    COLUMN_LABELLER,
    COLUMN_CALL_ID,
    COLUMN_CALL_INDEX,
    COLUMN_STEP,
    COLUMN_LABEL,
    COLUMN_FIRST_NUMBERED
};

static const Column COLUMNS[] = {
    {"id", "idx,sample_id,trajectory_id", true},
    {"epoch", NULL, false},
    {"labeller", "labeler,annotator,rater", false},
    {"tool_call_id", "call_id", false},
    {"call_index", NULL, false},
    {"step_id", NULL, false},
    {"label", LABEL_ALIASES, false},
    NUMBERED(1),
    NUMBERED(2),
    NUMBERED(3),
    NUMBERED(4),
    NUMBERED(5),
    NUMBERED(6),
    NUMBERED(7),
    NUMBERED(8),
    NUMBERED(9),
};

static bool read_cell(Table *table, size_t column, Str *text, Error *error) {
    if (!table_text(table, column, text, error)) {
        return false;
    }
    *text = str_trim(*text);
    return true;
}

static bool read_ordinal(Table *table, size_t column, int *ordinal, Error *error) {
    Str text;
    double number = 0;
    if (!read_cell(table, column, &text, error)) {
        return false;
    }
    if (text.len > 0 && !(str_to_double(text, &number) && number >= 1 && number <= INT32_MAX &&
                          number == (int)number)) {
        return error_set(error, ERROR_INPUT, "%s: the %s '%.*s' is not a whole number from 1",
                         table_place(table), COLUMNS[column].name, STR_SHOW(text));
    }
    *ordinal = (int)number;
    return true;
}

static bool read_call(Table *table, CallName *call, Error *error) {
    int index = 0;
    int step = 0;
    bool ok = read_cell(table, COLUMN_CALL_ID, &call->id, error) &&
              read_ordinal(table, COLUMN_CALL_INDEX, &index, error) &&
              (call->id.len == 0 || read_ordinal(table, COLUMN_STEP, &step, error));
    call->index = index;
    call->step_id = step;
    return ok;
}

// Beside a column for each labeller, `label` is what they settled on.
static Str labeller_of(const Table *table, size_t column, Str named, const char *source) {
    if (column != COLUMN_LABEL) {
        return str_from(COLUMNS[column].name);
    }
    if (table_has(table, COLUMN_FIRST_NUMBERED)) {
        return STR(LABELLER_FINAL);
    }
    return named.len > 0 ? named : str_from(source);
}

static bool read_row(Calibration *calibration, Table *table, const char *source, int64_t *count,
                     Error *error) {
    for (size_t column = COLUMN_LABEL; column < COUNT_OF(COLUMNS); column++) {
        Label label = {.from_file = true};
        Str named;
        CallName call = {0};
        if (!read_cell(table, column, &label.word, error)) {
            return false;
        }
        if (label.word.len == 0) {
            continue;
        }
        if (!read_cell(table, COLUMN_ID, &label.id, error)) {
            return false;
        }
        // A row's number will not do for its id, as a sheet is in no order of the data's.
        if (label.id.len == 0) {
            return error_set(error, ERROR_INPUT, "%s: the label has no id", table_place(table));
        }
        if (!table_id(table, COLUMN_ID, &label.id, error) ||
            !read_ordinal(table, COLUMN_EPOCH, &label.epoch, error) ||
            !read_call(table, &call, error) || !read_cell(table, COLUMN_LABELLER, &named, error)) {
            return false;
        }
        label.labeller = labeller_of(table, column, named, source);
        if (!(call.id.len > 0 || call.index > 0 ? calls_add(calibration, &label, call, error)
                                                : calibration_add(calibration, &label, error))) {
            return error_prefix(error, "%s", table_place(table));
        }
        ++*count;
    }
    return interrupt_check(error);
}

bool sheet_read(Calibration *calibration, const char *source, const TableOptions *options,
                Error *error) {
    if (scopejudge_is_file(source)) {
        return scopejudge_read(calibration, source, error);
    }
    Table *table = table_open(source, options, COLUMNS, COUNT_OF(COLUMNS), error);
    if (!table) {
        return false;
    }
    int64_t count = 0;
    while (table_next(table, error) && read_row(calibration, table, source, &count, error)) {
    }
    bool ok = table_finished(table);
    table_close(table);
    return ok && (calls_settle(calibration, false, error) || error_prefix(error, "%s", source)) &&
           (count > 0 ||
            error_set(error, ERROR_INPUT,
                      "%s holds no label; write %s in a column 'label', or name the column "
                      "with --column label=HEADER",
                      source, calibration_words(calibration)));
}

static bool count_pair(Table *table, Meaning meaning, Confusion *confusion, Error *error) {
    Str words[2];
    bool values[2] = {false, false};
    if (!read_cell(table, 0, &words[0], error) || !read_cell(table, 1, &words[1], error)) {
        return false;
    }
    if (words[0].len == 0 || words[1].len == 0) {
        return true;
    }
    if (!label_word_read(words[0], meaning, &values[0], error) ||
        !label_word_read(words[1], meaning, &values[1], error)) {
        return error_prefix(error, "%s", table_place(table));
    }
    confusion_add(confusion, table_row_number(table), values[0], values[1]);
    return interrupt_check(error);
}

bool sheet_read_elsewhere(const Calibration *calibration, const char *source,
                          const TableOptions *options, Confusion *confusion, Error *error) {
    static const Column columns[] = {{"label", LABEL_ALIASES, true},
                                     {"verdict", "judge_label,judge", true}};
    Table *table = table_open(source, options, columns, COUNT_OF(columns), error);
    if (!table) {
        return false;
    }
    Meaning meaning = meaning_of_metric(calibration->metrics[0]);
    while (table_next(table, error) && count_pair(table, meaning, confusion, error)) {
    }
    bool ok = table_finished(table);
    table_close(table);
    return ok &&
           (confusion->on_all.count > 0 ||
            error_set(error, ERROR_INPUT, "%s has no row with both a label and a verdict", source));
}
