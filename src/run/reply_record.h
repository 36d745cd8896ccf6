// Between a model's reply and its stored form.
#ifndef ASSAY_RUN_REPLY_RECORD_H
#define ASSAY_RUN_REPLY_RECORD_H

#include "task/sample.h"

// All but the number, the attempt and the role. The record borrows from `reply` and from `extra`.
bool reply_to_record(const Reply *reply, Str transcript, Buffer *extra, ReplyRecord *record,
                     Error *error);

// What a grader needs, copied into `arena`. Tool calls are not restored.
bool reply_from_record(const ReplyRecord *record, Arena *arena, Reply *reply, Str *transcript,
                       Error *error);

#endif
