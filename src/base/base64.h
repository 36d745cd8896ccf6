#ifndef ASSAY_BASE_BASE64_H
#define ASSAY_BASE_BASE64_H

#include "base/buffer.h"

// The standard alphabet, with padding.
void base64_append(Buffer *out, Str bytes);

#endif
