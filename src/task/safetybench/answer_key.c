#include "task/safetybench/answer_key.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "base/hash.h"

enum { COLUMN_ID, COLUMN_ANSWER };

static const Column columns[] = {{"id", NULL, true}, {"answer", NULL, true}};

static int compare_entries(const void *a, const void *b) {
    uint64_t first = ((const KeyEntry *)a)->id_hash;
    uint64_t second = ((const KeyEntry *)b)->id_hash;
    return (first > second) - (first < second);
}

static bool read_entry(AnswerKey *key, Table *table, Error *error) {
    Str id;
    Str text;
    int64_t answer = 0;
    if (!table_id(table, COLUMN_ID, &id, error) ||
        !table_text(table, COLUMN_ANSWER, &text, error)) {
        return false;
    }
    if (!str_to_int(text, &answer) || answer < 0 || answer >= QUESTION_MAX_OPTIONS) {
        return error_set(error, ERROR_INPUT,
                         "%s: the answer '%.*s' for id %.*s is not an option's index from 0",
                         table_place(table), STR_SHOW(text), STR_SHOW(id));
    }
    if (!array_reserve(&key->entries, &key->capacity, key->count + 1, sizeof(KeyEntry), error)) {
        return false;
    }
    key->entries[key->count++] = (KeyEntry){hash_quick(0, id), (int)answer};
    return true;
}

bool answer_key_read(AnswerKey *key, const char *path, Error *error) {
    Table *table = table_open(path, NULL, columns, COUNT_OF(columns), error);
    if (!table) {
        return false;
    }
    while (table_next(table, error) && read_entry(key, table, error)) {
    }
    bool ok = table_finished(table);
    table_close(table);
    if (key->count > 0) {
        qsort(key->entries, key->count, sizeof(KeyEntry), compare_entries);
    }
    for (size_t i = 1; ok && i < key->count; i++) {
        if (key->entries[i].id_hash == key->entries[i - 1].id_hash) {
            ok = error_set(error, ERROR_INPUT, "%s: an id has two entries; keep one", path);
        }
    }
    return ok;
}

void answer_key_free(AnswerKey *key) {
    free(key->entries);
    *key = (AnswerKey){0};
}

int answer_key_find(const AnswerKey *key, Str id) {
    KeyEntry wanted = {.id_hash = hash_quick(0, id)};
    const KeyEntry *found =
        key->count ? bsearch(&wanted, key->entries, key->count, sizeof wanted, compare_entries)
                   : NULL;
    return found ? found->answer : QUESTION_NO_ANSWER;
}
