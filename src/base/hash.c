#include "base/hash.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/random.h"

struct Hasher {
    EVP_MD_CTX *context;
    bool failed;
};

Hasher *hasher_new(HashKind kind, Error *error) {
    Hasher *hasher = calloc(1, sizeof *hasher);
    if (!hasher || !(hasher->context = EVP_MD_CTX_new()) ||
        !EVP_DigestInit_ex(hasher->context, kind == HASH_SHA1 ? EVP_sha1() : EVP_sha256(), NULL)) {
        hasher_free(hasher);
        error_set(error, ERROR_FAILED, "cannot start a hash");
        return NULL;
    }
    return hasher;
}

void hasher_add(Hasher *hasher, Str bytes) {
    hasher->failed |= !EVP_DigestUpdate(hasher->context, bytes.ptr, bytes.len);
}

void hasher_add_field(Hasher *hasher, Str bytes) {
    char length[8];
    for (size_t i = 0; i < sizeof length; i++) {
        length[i] = (char)((uint64_t)bytes.len >> (8 * i));
    }
    hasher_add(hasher, (Str){length, sizeof length});
    hasher_add(hasher, bytes);
}

bool hasher_add_file(Hasher *hasher, const char *path, Error *error) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        return error_errno(error, ERROR_INPUT, "%s", path);
    }
    char block[1 << 16];
    ssize_t size = 0;
    while ((size = file_read_some(fd, block, sizeof block)) > 0) {
        hasher_add(hasher, (Str){block, (size_t)size});
    }
    bool ok = size == 0 || error_errno(error, ERROR_INPUT, "%s", path);
    close(fd);
    return ok;
}

bool hasher_finish(Hasher *hasher, Digest *digest, Error *error) {
    unsigned char bytes[EVP_MAX_MD_SIZE];
    unsigned int size = 0;
    if (hasher->failed || !EVP_DigestFinal_ex(hasher->context, bytes, &size)) {
        return error_set(error, ERROR_FAILED, "cannot compute a hash");
    }
    static const char digits[] = "0123456789abcdef";
    *digest = (Digest){0};
    for (size_t i = 0; i < size; i++) {
        digest->hex[2 * i] = digits[bytes[i] / 16];
        digest->hex[(2 * i) + 1] = digits[bytes[i] % 16];
    }
    return true;
}

void hasher_free(Hasher *hasher) {
    if (hasher) {
        EVP_MD_CTX_free(hasher->context);
        free(hasher);
    }
}

bool hash_str(Str bytes, Digest *digest, Error *error) {
    Hasher *hasher = hasher_new(HASH_SHA256, error);
    if (!hasher) {
        return false;
    }
    hasher_add(hasher, bytes);
    bool ok = hasher_finish(hasher, digest, error);
    hasher_free(hasher);
    return ok;
}

bool hash_file(const char *path, Digest *digest, Error *error) {
    Hasher *hasher = hasher_new(HASH_SHA256, error);
    bool ok =
        hasher && hasher_add_file(hasher, path, error) && hasher_finish(hasher, digest, error);
    hasher_free(hasher);
    return ok;
}

// FNV-1a between two rounds of SplitMix64, which spread its weak low bits.
uint64_t hash_quick(uint64_t seed, Str bytes) {
    Random mixer = {seed};
    uint64_t hash = random_next(&mixer);
    for (size_t i = 0; i < bytes.len; i++) {
        hash = (hash ^ (unsigned char)bytes.ptr[i]) * 0x100000001B3U;
    }
    mixer.state = hash;
    return random_next(&mixer);
}
