// A function that can fail takes an Error, fills it, and returns false (or NULL).
#ifndef ASSAY_BASE_ERROR_H
#define ASSAY_BASE_ERROR_H

#include <stdbool.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// The values are the exit statuses of the command.
typedef enum {
    ERROR_NONE = 0,
    ERROR_FAILED = 1,     // could not work: a bad key, a missing program, a full disk
    ERROR_INPUT = 2,      // bad usage or bad input; the message names the place and the cure
    ERROR_INCOMPLETE = 3, // repeating the command continues the work
    ERROR_GATE = 4,
    ERROR_INTERRUPTED = 130,
} ErrorCode;

typedef struct {
    ErrorCode code;
    char message[1024]; // no final full stop; may quote anything, as printing escapes it
} Error;

void error_format(Error *error, ErrorCode code, const char *format, ...) PRINTF_LIKE(3);
void error_format_errno(Error *error, ErrorCode code, const char *format, ...) PRINTF_LIKE(3);
void error_format_prefix(Error *error, const char *format, ...) PRINTF_LIKE(2);

static inline bool error_result(void) {
    return false;
}

// All of these give false, for `return error_set(...)`. They are macros so that the compiler and
// the analyser can see that.
#define error_set(...) (error_format(__VA_ARGS__), error_result())
// Appends ": " and the text of errno.
#define error_errno(...) (error_format_errno(__VA_ARGS__), error_result())
// Puts a place, and ": ", before the message that is there.
#define error_prefix(...) (error_format_prefix(__VA_ARGS__), error_result())
#define error_memory(error) error_set(error, ERROR_FAILED, "out of memory")

#endif
