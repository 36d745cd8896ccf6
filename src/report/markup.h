// Text that stays text in XML and HTML, in an element or in a quoted attribute.
#ifndef ASSAY_REPORT_MARKUP_H
#define ASSAY_REPORT_MARKUP_H

#include "base/buffer.h"

// A character that XML cannot hold becomes U+FFFD.
void markup_append(Buffer *out, Str text);

// The same for Markdown, within a line or a table's cell. A line break becomes a space.
void markup_append_markdown(Buffer *out, Str text);

#endif
