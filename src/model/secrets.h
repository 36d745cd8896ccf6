// Keys and passwords that must not reach a message or the store, even when a server echoes them.
#ifndef ASSAY_MODEL_SECRETS_H
#define ASSAY_MODEL_SECRETS_H

#include "base/arena.h"

typedef struct {
    Str values[32]; // borrowed, the longest first
    size_t count;
} Secrets;

bool secrets_add(Secrets *secrets, Str value, Error *error);

// A server's message with "[redacted]" for each secret. It is `text` itself if that holds none.
Str secrets_redact(const Secrets *secrets, Str text, Arena *arena);
// The same for a model's words. A short placeholder key, such as "EMPTY", is left alone there.
Str secrets_redact_words(const Secrets *secrets, Str text, Arena *arena);

#endif
