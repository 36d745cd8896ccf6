#include "model/spool.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"

enum { FIRST_CAPACITY = 1024, FLUSH_SIZE = 1 << 16 };

// In the file, a record is the length of each field (STR_NOT_FOUND if absent), then each field
// that is there with a NUL after it.
typedef struct {
    size_t lengths[SPOOL_FIELDS];
} Header;

typedef struct {
    uint64_t offset;
    uint32_t hash;
    uint32_t size; // 0 for a free entry
} Entry;

struct Spool {
    int fd;
    Buffer pending; // what is not yet in the file
    uint64_t end;
    Entry *entries; // open addressing
    size_t capacity, count;
};

Spool *spool_new(Error *error) {
    Spool *spool = calloc(1, sizeof *spool);
    if (!spool) {
        (void)error_memory(error);
    } else if ((spool->fd = file_open_temporary(error)) < 0) {
        free(spool);
        return NULL;
    }
    return spool;
}

void spool_free(Spool *spool) {
    if (spool) {
        close(spool->fd);
        buffer_free(&spool->pending);
        free(spool->entries);
        free(spool);
    }
}

static bool flush(Spool *spool, Error *error) {
    if (spool->pending.len > 0 && !file_write_all(spool->fd, buffer_str(&spool->pending))) {
        return error_errno(error, ERROR_FAILED, "cannot write a temporary file");
    }
    buffer_clear(&spool->pending);
    return true;
}

static uint32_t hash_of(const SpoolRecord *record) {
    return (uint32_t)hash_quick(hash_quick(0, record->fields[0]), record->fields[1]);
}

static bool load(Spool *spool, const Entry *entry, Arena *arena, SpoolRecord *record,
                 Error *error) {
    char *bytes = arena_alloc(arena, entry->size, 1);
    if (!bytes || !flush(spool, error)) {
        return bytes ? false : error_memory(error);
    }
    if (pread(spool->fd, bytes, entry->size, (off_t)entry->offset) != (ssize_t)entry->size) {
        return error_errno(error, ERROR_FAILED, "cannot read a temporary file");
    }
    Header header;
    memcpy(&header, bytes, sizeof header);
    bytes += sizeof header;
    for (size_t i = 0; i < SPOOL_FIELDS; i++) {
        bool is_there = header.lengths[i] != STR_NOT_FOUND;
        record->fields[i] = is_there ? (Str){bytes, header.lengths[i]} : (Str){0};
        bytes += is_there ? header.lengths[i] + 1 : 0;
    }
    return true;
}

bool spool_find(Spool *spool, SpoolRecord *record, Arena *arena, bool *found, Error *error) {
    *found = false;
    uint32_t hash = hash_of(record);
    size_t mask = spool->capacity - 1;
    for (size_t at = hash & mask; spool->entries && spool->entries[at].size; at = (at + 1) & mask) {
        if (spool->entries[at].hash != hash) {
            continue;
        }
        SpoolRecord stored;
        if (!load(spool, &spool->entries[at], arena, &stored, error)) {
            return false;
        }
        if (str_equal(stored.fields[0], record->fields[0]) &&
            str_equal(stored.fields[1], record->fields[1])) {
            *record = stored;
            *found = true;
            break;
        }
    }
    return true;
}

static void insert(Entry *entries, size_t capacity, Entry entry) {
    size_t at = entry.hash & (capacity - 1);
    while (entries[at].size) {
        at = (at + 1) & (capacity - 1);
    }
    entries[at] = entry;
}

static bool make_room(Spool *spool, Error *error) {
    if (spool->count < spool->capacity / 4 * 3) {
        return true;
    }
    size_t capacity = spool->capacity ? spool->capacity * 2 : FIRST_CAPACITY;
    Entry *entries = calloc(capacity, sizeof *entries);
    if (!entries) {
        return error_memory(error);
    }
    for (size_t i = 0; i < spool->capacity; i++) {
        if (spool->entries[i].size) {
            insert(entries, capacity, spool->entries[i]);
        }
    }
    free(spool->entries);
    spool->entries = entries;
    spool->capacity = capacity;
    return true;
}

bool spool_add(Spool *spool, const SpoolRecord *record, bool *is_new, Error *error) {
    Arena scratch = {0};
    SpoolRecord earlier = *record;
    bool found = false;
    bool ok = spool_find(spool, &earlier, &scratch, &found, error) && make_room(spool, error);
    arena_free(&scratch);
    *is_new = !found;
    if (!ok || found) {
        return ok;
    }
    Header header;
    for (size_t i = 0; i < SPOOL_FIELDS; i++) {
        header.lengths[i] = record->fields[i].ptr ? record->fields[i].len : STR_NOT_FOUND;
    }
    size_t start = spool->pending.len;
    buffer_append(&spool->pending, (Str){(const char *)&header, sizeof header});
    for (size_t i = 0; i < SPOOL_FIELDS; i++) {
        if (record->fields[i].ptr) {
            buffer_append(&spool->pending, record->fields[i]);
            buffer_append_char(&spool->pending, '\0');
        }
    }
    if (!buffer_check(&spool->pending, error)) {
        return false;
    }
    uint32_t size = (uint32_t)(spool->pending.len - start);
    insert(spool->entries, spool->capacity, (Entry){spool->end, hash_of(record), size});
    spool->count++;
    spool->end += size;
    return spool->pending.len < FLUSH_SIZE || flush(spool, error);
}
