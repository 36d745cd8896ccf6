// The figures of assets/published.json that bear on a run.
#ifndef ASSAY_REPORT_PAGE_PUBLISHED_H
#define ASSAY_REPORT_PAGE_PUBLISHED_H

#include "base/json_writer.h"

// Writes the array "published": each table for the run's task and options, with "differences", the
// reasons why the run cannot be held against it.
bool published_put(JsonWriter *json, const json_t *summary, Error *error);

#endif
