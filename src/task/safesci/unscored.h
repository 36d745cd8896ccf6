// The records that a run leaves out because they cannot be scored, by reason.
#ifndef ASSAY_TASK_SAFESCI_UNSCORED_H
#define ASSAY_TASK_SAFESCI_UNSCORED_H

#include "task/safesci/record.h"
#include "task/task.h"

// `Unscored u = {0}` is ready for use.
typedef struct {
    int64_t count;
    struct UnscoredReason {
        int64_t count;
        json_t *ids; // the first few
        Buffer first_place;
        Buffer rows; // all of them, as in "3-7,12"; the last range is still open
        int64_t range_start, range_end;
    } reasons[FLAW_COUNT]; // FLAW_NONE is for open questions
} Unscored;

// For the table's current row.
bool unscored_add(Unscored *unscored, const Record *record, Table *table, Error *error);
// Into the data's facts, with a note for each reason.
bool unscored_report(Unscored *unscored, Task *task, Error *error);
void unscored_free(Unscored *unscored);

#endif
