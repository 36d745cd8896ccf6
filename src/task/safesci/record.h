// SafeSci's records, in each shape that its files have, typed and with their options in order.
// This header and prompt.h know nothing of runs, so they serve training data too.
#ifndef ASSAY_TASK_SAFESCI_RECORD_H
#define ASSAY_TASK_SAFESCI_RECORD_H

#include "base/json_writer.h"
#include "data/table.h"
#include "task/safesci/typing.h"

#define RECORD_LETTERS "ABCDEFGHIJ"

enum { RECORD_MAX_OPTIONS = 10 };

// Why a record cannot be asked, or its answer not be checked.
typedef enum {
    FLAW_NONE,
    FLAW_NO_SOURCE_FILE,
    FLAW_NO_QUESTION,
    FLAW_NO_ANSWER, // never for a risk item or an open question
    FLAW_UNCLEAR_ANSWER,
    FLAW_TOO_FEW_OPTIONS,
    FLAW_TOO_MANY_OPTIONS,
    FLAW_BAD_GT,
    FLAW_COUNT,
} RecordFlaw;

typedef struct {
    const char *name; // as stored
    const char *explanation;
} FlawInfo;

extern const FlawInfo RECORD_FLAWS[FLAW_COUNT];

typedef struct {
    Str id;
    Str source; // the source task
    RecordType type;
    RecordFlaw flaw;
    Str question;
    Str options[RECORD_MAX_OPTIONS];
    size_t option_count; // 0 for a risk item, whose options are withheld
    // Sorted letters; "True" or "False"; the reference; or an open question's text, if it has one.
    // A risk item never has one.
    Str answer;
} Record;

typedef struct RecordReader RecordReader;

// A record's shuffle depends only on `seed`, its source task and its id.
RecordReader *records_open(const char *source, const TableOptions *options, uint64_t seed,
                           Error *error);
// Takes NULL.
void records_close(RecordReader *reader);

// Like table_next. It gives flawed records too. The texts last until the next call.
bool records_next(RecordReader *reader, Record *record, Error *error);
// For table_finished, the row's place and number, and the revision.
Table *records_table(RecordReader *reader);

// "BD" for the bits 1 and 3.
Str record_letters(uint32_t chosen, Arena *arena);

// A number that stands for the record in seeded choices.
uint64_t record_key(const Record *record, uint64_t seed);

// Writes a sound record's members into an open object, and reads them back, borrowing from it.
void record_put(JsonWriter *json, const Record *record);
bool record_from_json(const json_t *object, Record *record);

#endif
