// Lenient import: whatever can be read as a trajectory becomes one valid, self-contained
// ATIF-v1.7 object. Continuations are appended, subagents embedded and media named in the text. No
// call is dropped for its form.
#ifndef ASSAY_ATIF_IMPORT_H
#define ASSAY_ATIF_IMPORT_H

#include "atif/file.h"

#define ATIF_VERSION "ATIF-v1.7"

// `AtifImport i = {0}` is ready for atif_import, and atif_import_free must follow that.
typedef struct {
    json_t *trajectory;
    json_t *gaps;  // a sentence for each part of the work that could not be read
    json_t *files; // its keys are the real paths of those that were read, the first included
} AtifImport;

// Whether it is an object with a list of steps.
bool atif_is_trajectory(const json_t *root);

// ERROR_INPUT if the document is no trajectory. Without its `path`, no reference is followed.
bool atif_import(const AtifDocument *document, AtifImport *import, Error *error);
void atif_import_free(AtifImport *import);

#endif
