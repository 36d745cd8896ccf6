// For validation only: the format as tables, and the state of a walk over them.
#ifndef ASSAY_ATIF_CHECK_H
#define ASSAY_ATIF_CHECK_H

#include "atif/file.h"

typedef enum { FINDING_ERROR, FINDING_WARNING } Severity;

typedef struct {
    Buffer path;        // of the value in hand
    const char *folder; // NULL if other files are not looked for
    json_t *findings[2];
    int64_t counts[2];
    int version;      // the minor one, of the trajectory in hand
    int depth;        // of that trajectory; the file's own has 1
    json_t *call_ids; // those seen in it
    json_t *embedded; // the ids of its subagents
    bool failed;      // for lack of memory
} Check;

typedef enum {
    TYPE_TEXT,
    TYPE_INTEGER,
    TYPE_NUMBER,
    TYPE_TRUTH,
    TYPE_TEXT_OR_NUMBER,
    TYPE_FREE_OBJECT,
    TYPE_CONTENT, // a text, or a list of `shape`
    TYPE_SHAPE,
    TYPE_TRAJECTORY,
} FieldType;

enum { FIELD_REQUIRED = 1, FIELD_LIST = 2, FIELD_NOT_NEGATIVE = 4 };

typedef struct Shape Shape;

typedef struct {
    const char *name;
    FieldType type;
    unsigned flags;
    int since; // the minor version that added it
    const Shape *shape;
    const char *choices; // joined by commas; may be NULL
} Field;

struct Shape {
    const Field *fields;
    size_t field_count;
    void (*rules)(Check *check, const json_t *object); // across fields; may be NULL
};

extern const Shape trajectory_shape;

// `below` continues the path, as in ".message"; it may be empty.
void check_report(Check *check, Severity severity, const char *below, const char *format, ...)
    PRINTF_LIKE(4);
// Adds a text to a set. True if it was there.
bool check_repeats(Check *check, json_t *set, Str text);

#endif
