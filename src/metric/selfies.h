// SELFIES (Krenn and others, 2020), version 2 with its default valences, read into SMILES.
#ifndef ASSAY_METRIC_SELFIES_H
#define ASSAY_METRIC_SELFIES_H

#include "base/buffer.h"

enum { SELFIES_MAX_LENGTH = 50000 };

// Appends the string that the `selfies` package gives, which is empty if there is no atom. False
// if the text is malformed or too long; lack of memory also shows in the buffer.
bool selfies_decode(Str text, Buffer *smiles);

// Whether a text of unknown notation is better read as SELFIES than as SMILES: it is several
// symbols in brackets, and one is a branch, a ring, has a bond, or is a bare atom such as [C].
bool selfies_is_likely(Str text);

#endif
