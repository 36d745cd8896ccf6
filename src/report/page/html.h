// The page of assets/web with its style, scripts and data inside it. Its policy lets nothing else
// run or load. The scripts build every element from the data, and never from markup.
#ifndef ASSAY_REPORT_PAGE_HTML_H
#define ASSAY_REPORT_PAGE_HTML_H

#include "report/page/document.h"

// What a file may hold. Samples are left out to keep to it.
typedef struct {
    size_t bytes;
    size_t samples;
} PageLimits;

// Both append to `out`.
bool html_report(const RunSet *set, const json_t *document, PageLimits limits, Buffer *out,
                 Error *error);
// With no samples: it asks its server for them.
bool html_live(const json_t *document, Buffer *out, Error *error);

#endif
