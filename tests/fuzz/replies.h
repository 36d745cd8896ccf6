#ifndef ASSAY_TESTS_FUZZ_REPLIES_H
#define ASSAY_TESTS_FUZZ_REPLIES_H

#include "support.h"

// Gives a response to the dialect of every provider, whole and in pieces, which must agree.
void fuzz_response(int status, Str content_type, Str body);

#endif
