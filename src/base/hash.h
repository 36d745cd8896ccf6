#ifndef ASSAY_BASE_HASH_H
#define ASSAY_BASE_HASH_H

#include "base/error.h"
#include "base/str.h"

// SHA-1 is only for checking git blobs.
typedef enum { HASH_SHA256, HASH_SHA1 } HashKind;

typedef struct {
    char hex[65];
} Digest;

typedef struct Hasher Hasher;

Hasher *hasher_new(HashKind kind, Error *error);
void hasher_add(Hasher *hasher, Str bytes);
// Adds the length first, so that ("ab", "c") and ("a", "bc") differ.
void hasher_add_field(Hasher *hasher, Str bytes);
bool hasher_add_file(Hasher *hasher, const char *path, Error *error);
bool hasher_finish(Hasher *hasher, Digest *digest, Error *error);
void hasher_free(Hasher *hasher);

// SHA-256 in one step.
bool hash_str(Str bytes, Digest *digest, Error *error);
bool hash_file(const char *path, Digest *digest, Error *error);

// Fast, not cryptographic, and the same on every machine. Seeded orders rest on its values, so
// they must never change.
uint64_t hash_quick(uint64_t seed, Str bytes);

#endif
