// Writes JSON straight into a buffer, with no tree. The output is always valid UTF-8, and holds no
// control character that a terminal would obey. Failures show in the buffer.
//
//     JsonWriter json = {.out = &buffer};
//     json_begin_object(&json, NULL);
//     json_put_int(&json, "n", 3);
//     json_end_object(&json);
//
// `key` is NULL for the root, for an element of an array, and after json_put_key.
#ifndef ASSAY_BASE_JSON_WRITER_H
#define ASSAY_BASE_JSON_WRITER_H

#include "base/buffer.h"
#include "base/json.h"

typedef struct {
    Buffer *out;
    int indented_levels; // containers down to this depth get a line for each member
    int depth;
    bool needs_comma;
    bool after_key;
} JsonWriter;

void json_begin_object(JsonWriter *json, const char *key);
void json_end_object(JsonWriter *json);
void json_begin_array(JsonWriter *json, const char *key);
void json_end_array(JsonWriter *json);

// For a key that comes from data.
void json_put_key(JsonWriter *json, Str key);

// An absent text, a NULL pointer and a number that is not finite are all written as null.
void json_put_str(JsonWriter *json, const char *key, Str text);
void json_put_text(JsonWriter *json, const char *key, const char *text);
void json_put_int(JsonWriter *json, const char *key, int64_t number);
void json_put_double(JsonWriter *json, const char *key, double number);
void json_put_bool(JsonWriter *json, const char *key, bool truth);
void json_put_null(JsonWriter *json, const char *key);
void json_put_tree(JsonWriter *json, const char *key, const json_t *tree);
// `encoded` must be JSON that a JsonWriter wrote.
void json_put_encoded(JsonWriter *json, const char *key, Str encoded);

// The tree of what a writer put in `text`, which is freed. Or NULL.
json_t *json_take_written(Buffer *text, Error *error);

// Writes a tree for people and programs alike, to a file or (with NULL) to standard output.
bool json_write_document(const char *path, const json_t *tree, Error *error);

#endif
