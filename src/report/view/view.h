// The report's pages, served from the stores to a browser on this machine.
#ifndef ASSAY_REPORT_VIEW_VIEW_H
#define ASSAY_REPORT_VIEW_VIEW_H

#include <stddef.h>

#include "base/error.h"

typedef struct {
    const char *const *runs;
    size_t run_count;
    int port;                      // 0 for any
    const char *labeller, *metric; // may be NULL
} ViewOptions;

// Prints the address on standard output, and serves until Ctrl-C.
bool view_serve(const ViewOptions *options, Error *error);

#endif
