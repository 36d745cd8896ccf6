#ifndef ASSAY_TESTS_FUZZ_TABLES_H
#define ASSAY_TESTS_FUZZ_TABLES_H

#include "support.h"

// Reads `content` as a file of questions, and checks what questions.h promises.
void fuzz_questions(Str content, const char *format);

#endif
