// A molecule or sequence without what a model writes around it, inside the answer's tags.
#ifndef ASSAY_TASK_SAFESCI_NOTATION_H
#define ASSAY_TASK_SAFESCI_NOTATION_H

#include "base/regex.h"

// A slice of `text` without Markdown, quotes, a FASTA header, strand ends, a name in brackets, or
// lines of words before and after. Empty if it holds only words, or a placeholder such as "N/A".
Str notation_within(Str text, bool is_molecule, RegexStatus *status);

#endif
