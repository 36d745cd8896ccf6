// YAML that people write, as a JSON tree that remembers its lines.
//
// Every scalar is a string, so "no" and "007" stay as typed; only an empty value, `~` and `null`
// are null. Tags, repeated keys and a second document are refused. Every fault is ERROR_INPUT and
// starts with the file and the line.
#ifndef ASSAY_BASE_YAML_H
#define ASSAY_BASE_YAML_H

#include "base/json.h"

// The size and the count of values also hold with every alias written out.
enum { YAML_MAX_BYTES = 8 << 20, YAML_MAX_VALUES = 250000, YAML_MAX_DEPTH = 32 };

typedef struct {
    const char *path; // borrowed
    json_t *root;     // an object
    json_t *lines;    // may be NULL, for a tree from elsewhere
} Yaml;

// yaml_close must follow either, even after a failure.
bool yaml_open(Yaml *yaml, const char *path, Error *error);
bool yaml_open_text(Yaml *yaml, const char *path, Str text, Error *error);
void yaml_close(Yaml *yaml);

// The line, from 1, of the member `key` of `node`. With a NULL or missing key, that of `node`
// itself, which is an object, a list or a string. 0 if it is not known.
size_t yaml_line(const Yaml *yaml, const json_t *node, const char *key);
// Puts that place before the error's message, and gives false.
bool yaml_blame(const Yaml *yaml, const json_t *node, const char *key, Error *error);
#define yaml_fail(yaml, node, key, error, ...)                                                     \
    (error_format(error, ERROR_INPUT, __VA_ARGS__), yaml_blame(yaml, node, key, error),            \
     error_result())

// Refuses a key that is not in `known`, which is joined by commas.
bool yaml_check_keys(const Yaml *yaml, const json_t *object, const char *known, Error *error);

// These leave the result as it is if the key is missing or null.
bool yaml_get_text(const Yaml *yaml, const json_t *object, const char *key, Str *text,
                   Error *error);
bool yaml_get_number(const Yaml *yaml, const json_t *object, const char *key, double min,
                     double max, double *number, Error *error);
bool yaml_get_integer(const Yaml *yaml, const json_t *object, const char *key, int64_t min,
                      int64_t max, int64_t *integer, Error *error);

#endif
