// A "part" is one split of one configuration: a data file's path without its ending and its shard
// number. So data/test-00000-of-00002.parquet is in "data/test", and en/test/0000.parquet in
// "en/test".
#include "hub/selection.h"

#include <ctype.h>
#include <fnmatch.h>

enum { MOST_CHOICES = 12 };

// A part that comes in several formats is read in the first of these.
static const char *const FORMATS[] = {".parquet", ".jsonl", ".ndjson", ".json",
                                      ".csv",     ".tsv",   ".xlsx"};
static const char *const PACKINGS[] = {"", ".gz", ".zst"};
static const char *const NOT_DATA[] = {"dataset_infos.json", "dataset_info.json",
                                       "dataset_dict.json",  "state.json",
                                       "config.json",        "croissant.json"};
static const char *const SPLITS[] = {"train", "test", "val", "dev"};

// The rank of the path's format, or -1. `stem` is the path without that ending.
static int format_of(const char *path, Str *stem) {
    Str whole = str_from(path);
    for (size_t f = 0; f < COUNT_OF(FORMATS); f++) {
        for (size_t p = 0; p < COUNT_OF(PACKINGS); p++) {
            size_t length = strlen(FORMATS[f]) + strlen(PACKINGS[p]);
            if (whole.len <= length || !str_ends_with(whole, PACKINGS[p])) {
                continue;
            }
            *stem = str_slice(whole, 0, whole.len - length);
            Str ending = str_slice(whole, stem->len, stem->len + strlen(FORMATS[f]));
            if (str_equal_nocase(ending, str_from(FORMATS[f]))) {
                return (int)(f * COUNT_OF(PACKINGS) + p);
            }
        }
    }
    *stem = whole;
    return -1;
}

bool hub_is_data_file(const char *path) {
    Str stem;
    return format_of(path, &stem) >= 0;
}

static bool holds_records(const char *path) {
    for (size_t i = 0; i < COUNT_OF(NOT_DATA); i++) {
        if (strcmp(path_name(path), NOT_DATA[i]) == 0) {
            return false;
        }
    }
    return path[0] != '.' && !strstr(path, "/.") && hub_is_data_file(path);
}

static Str part_of(const char *path) {
    Str stem;
    (void)format_of(path, &stem);
    const char *of = strstr(path_name(path), "-of-");
    bool is_counted = of && isdigit((unsigned char)of[4]);
    size_t end = is_counted ? (size_t)(of - path) : stem.len;
    size_t start = end;
    while (start > 0 && isdigit((unsigned char)path[start - 1])) {
        start--;
    }
    // A year or a version is no shard number: those are padded with zeros.
    bool is_shard = is_counted ? start < end : end - start >= 3 && path[start] == '0';
    if (!is_shard || (start > 0 && !strchr("-_./", path[start - 1]))) {
        return stem;
    }
    return str_slice(stem, 0, start > 0 ? start - 1 : 0);
}

static bool is_below(const char *file, const char *folder) {
    size_t length = strlen(folder);
    return length == 0 || (strncmp(file, folder, length) == 0 && file[length] == '/');
}

typedef enum { BY_NAME, BY_PATTERN, BY_PART, BY_FOLDER, BY_SPLIT, WAY_COUNT } Way;

static bool matches(const char *file, const char *path, Way way) {
    if (way == BY_NAME || !holds_records(file)) {
        return strcmp(file, path) == 0;
    }
    Str part = part_of(file);
    size_t length = strlen(path);
    switch (way) {
    case BY_PATTERN:
        return strpbrk(path, "*?[") && fnmatch(path, file, 0) == 0;
    case BY_PART:
        return length > 0 && str_is(part, path);
    case BY_FOLDER:
        return is_below(file, path);
    default:
        return part.len > length && str_ends_with(part, path) &&
               part.ptr[part.len - length - 1] == '/';
    }
}

// Keeps the best format of each part. A part's files are neighbours, as the entries are sorted.
static void drop_copies(const HubEntry *entries, size_t count, bool *chosen) {
    for (size_t first = 0, end = 0; first < count; first = end) {
        Str part = part_of(entries[first].path);
        Str stem;
        int best = INT32_MAX;
        for (end = first; end < count && (end == first || !chosen[end] ||
                                          str_equal(part, part_of(entries[end].path)));
             end++) {
            int rank = format_of(entries[end].path, &stem);
            best = chosen[end] && rank < best ? rank : best;
        }
        for (size_t i = first; i < end; i++) {
            chosen[i] = chosen[i] && format_of(entries[i].path, &stem) == best;
        }
    }
}

// Counts the parts among the chosen entries (or all data files), and lists the first few.
static size_t list_parts(Buffer *out, const HubEntry *entries, size_t count, const bool *chosen) {
    size_t parts = 0;
    Str last = {0};
    for (size_t i = 0; i < count; i++) {
        Str part = part_of(entries[i].path);
        if (!(chosen ? chosen[i] : holds_records(entries[i].path)) ||
            (parts && str_equal(part, last))) {
            continue;
        }
        last = part;
        if (++parts <= MOST_CHOICES) {
            Str shown = part.len ? part : STR("0*");
            buffer_printf(out, "%s%.*s", parts > 1 ? ", " : "", STR_SHOW(shown));
        }
    }
    if (parts > MOST_CHOICES) {
        buffer_printf(out, " and %zu more", parts - MOST_CHOICES);
    }
    return parts;
}

void hub_append_choices(Buffer *out, const HubEntry *entries, size_t count) {
    (void)list_parts(out, entries, count, NULL);
}

static bool names_split(const char *name) {
    for (size_t i = 0; i < COUNT_OF(SPLITS); i++) {
        if (str_contains_nocase(str_from(name), SPLITS[i])) {
            return true;
        }
    }
    return false;
}

// Whether the chosen files lie side by side in the named folder, in one format, and none is called
// like a split.
static bool is_plain_folder(const HubEntry *entries, size_t count, const bool *chosen,
                            const char *folder) {
    int format = -1;
    for (size_t i = 0; *folder && i < count; i++) {
        if (!chosen[i]) {
            continue;
        }
        const char *name = entries[i].path + strlen(folder) + 1;
        Str stem;
        int own = format_of(name, &stem);
        if (strchr(name, '/') || names_split(name) || (format >= 0 && own != format)) {
            return false;
        }
        format = own;
    }
    return *folder != '\0';
}

bool hub_select(const HubEntry *entries, size_t count, const char *path, bool *chosen,
                Error *error) {
    Way way = BY_NAME;
    for (; way < WAY_COUNT; way++) {
        bool any = false;
        for (size_t i = 0; i < count; i++) {
            chosen[i] = matches(entries[i].path, path, way);
            any = any || chosen[i];
        }
        if (any) {
            break;
        }
    }
    if (way == BY_NAME || way == WAY_COUNT) {
        return true;
    }
    drop_copies(entries, count, chosen);
    Buffer choices = {0};
    bool is_clear = way == BY_PATTERN || list_parts(&choices, entries, count, chosen) == 1 ||
                    (way == BY_FOLDER && is_plain_folder(entries, count, chosen, path));
    if (!is_clear) {
        error_set(error, ERROR_INPUT,
                  "it holds several splits or configurations. Put one after the repository's name, "
                  "as in hf://OWNER/NAME/PATH, or use * for several: %s",
                  buffer_text(&choices));
    }
    buffer_free(&choices);
    return is_clear;
}
