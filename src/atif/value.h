// Scalars as Harbor's models read them: "1" and 1.0 are integers, and "yes" is true.
#ifndef ASSAY_ATIF_VALUE_H
#define ASSAY_ATIF_VALUE_H

#include "base/json.h"

// The member, or NULL if it is missing or null.
json_t *atif_member(const json_t *object, const char *key);

// False if the value cannot stand for one.
bool atif_read_integer(const json_t *value, int64_t *integer);
bool atif_read_number(const json_t *value, double *number);
bool atif_read_truth(const json_t *value, bool *truth);

// ISO 8601, as far as Python's datetime takes it.
bool atif_is_timestamp(Str text);

#endif
