// Pages of a run's samples.
#ifndef ASSAY_REPORT_VIEW_BROWSE_H
#define ASSAY_REPORT_VIEW_BROWSE_H

#include "report/page/standing.h"
#include "report/view/server.h"

// Reads `standing`, `outcome`, `group`, `text`, `from` and `count`. Writes {"samples", "next",
// "total"}: `next` is the `from` of the following page, and absent at the end. A search for text
// gives up after a moment, so it may give few samples and still have a `next`; it has no total.
bool browse_page(Store *store, const SampleIndex *index, const WebRequest *request, Buffer *body,
                 Error *error);

// Visits the sample that the request's `position` and `epoch` name.
bool browse_visit(Store *store, const WebRequest *request, SampleVisitor *visit, void *context,
                  Error *error);
// Writes all of that sample.
bool browse_sample(Store *store, const WebRequest *request, Buffer *body, Error *error);

#endif
