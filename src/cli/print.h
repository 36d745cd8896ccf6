// Results, on standard output.
#ifndef ASSAY_CLI_PRINT_H
#define ASSAY_CLI_PRINT_H

#include "base/buffer.h"
#include "base/json.h"
#include "cli/arguments.h"

extern const FlagGroup json_flags;

// Frees `text`.
bool print_text(Buffer *text, Error *error);

typedef void TextForm(const json_t *result, Buffer *out);

// Prints the result as JSON if --json is given, and else in its text form. Its "warnings" go to
// standard error. Takes over the reference; NULL stands for a failure that `error` already holds.
bool print_result(const Arguments *arguments, json_t *result, TextForm *text_form, Error *error);

// For work that can fall short and still have a result: prints any result, and keeps the failure.
bool print_outcome(const Arguments *arguments, bool ok, json_t *result, TextForm *text_form,
                   Error *error);

// The same for a run's summary, after writing the run's report, which the text then names.
bool print_run(const Arguments *arguments, bool ok, json_t *summary, Error *error);

#endif
