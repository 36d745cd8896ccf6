#ifndef ASSAY_REPORT_MARKDOWN_H
#define ASSAY_REPORT_MARKDOWN_H

#include "base/buffer.h"
#include "base/json.h"

// The figures of a document (report/page/document.h), with no samples. Failures show in `out`.
void markdown_report(const json_t *document, Buffer *out);

#endif
