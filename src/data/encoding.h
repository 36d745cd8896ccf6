// Tells a text's encoding from its bytes. The names are iconv's.
#ifndef ASSAY_DATA_ENCODING_H
#define ASSAY_DATA_ENCODING_H

#include "base/str.h"

#define ENCODING_UTF8 "UTF-8"

// By a byte-order mark, or by the zero bytes of UTF-16 that has none. Else NULL.
const char *encoding_from_start(Str start);

// UTF-8, Windows-1252 or GB18030, for a sample that is not all ASCII and may end inside a
// character. NULL unless exactly one of them gives ordinary text.
const char *encoding_guess(Str sample, bool is_whole);

#endif
