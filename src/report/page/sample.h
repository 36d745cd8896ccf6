// One sample, as the pages' scripts read it.
#ifndef ASSAY_REPORT_PAGE_SAMPLE_H
#define ASSAY_REPORT_PAGE_SAMPLE_H

#include "base/json_writer.h"
#include "report/page/standing.h"

typedef enum {
    FORM_REDACTED, // its id, group, outcome and scores
    FORM_ROW,      // also the start of its prompt
    FORM_CLIPPED,  // everything, with long texts cut
    FORM_WHOLE,
} SampleForm;

bool page_put_sample(JsonWriter *json, ScoreReader *reader, const SampleRecord *sample,
                     SampleForm form, Error *error);

// What was asked and answered, and nothing that tells how it was graded.
bool page_put_blind_sample(JsonWriter *json, const char *key, const SampleRecord *sample,
                           Error *error);

#endif
