#ifndef ASSAY_REPORT_PAGE_REDACT_H
#define ASSAY_REPORT_PAGE_REDACT_H

#include "base/json.h"

// Takes out of a summary whatever quotes a prompt, a model or a server.
bool redact_summary(json_t *summary, Error *error);

#endif
