// Prompt templates. "{name}" stands for a value, and "{{name}}" for the text "{name}". Any other
// brace is text, so a template can show JSON. Values are never expanded again.
#ifndef ASSAY_BASE_TEMPLATE_H
#define ASSAY_BASE_TEMPLATE_H

#include "base/buffer.h"

typedef struct {
    const char *name;
    Str value;
} TemplateValue;

// Reads a template file, less the newline that editors put at the end.
bool template_read(const char *path, Buffer *text, Error *error);

// The next name after `*at`, which starts at 0 and moves on. False if there is none.
bool template_next_name(Str text, size_t *at, Str *name);
bool template_uses(Str text, const char *name);
// ERROR_INPUT, naming `path`, if the template does not use the name.
bool template_require(const char *path, Str text, const char *name, Error *error);

// Appends to `out`. A name that is not among the values is ERROR_INPUT, with its line.
bool template_fill(Str text, const TemplateValue *values, size_t count, Buffer *out, Error *error);

#endif
