// Strict validation of ATIF 1.0 to 1.8. An error is what Harbor's validator refuses; a warning is
// what it lets through, though the format does not mean it.
#ifndef ASSAY_ATIF_VALIDATE_H
#define ASSAY_ATIF_VALIDATE_H

#include "atif/file.h"

enum { ATIF_MAX_FINDINGS = 100 };

// {"file", "line", "valid", "schema_version", "errors", "warnings", "error_count",
// "warning_count"}. A finding is {"path", "message"}, and each list holds the first
// ATIF_MAX_FINDINGS. Without the document's `path`, no other file is looked for.
json_t *atif_validate(const AtifDocument *document, Error *error);

// {"valid": bool, "files": [...]} with one of those for each trajectory. A file that cannot be read
// is invalid.
json_t *atif_validate_files(const char *const *paths, size_t count, Error *error);

#endif
