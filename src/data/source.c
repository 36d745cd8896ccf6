#include "data/source.h"

#include "base/file.h"
#include "data/reader.h"
#include "hub/hub.h"

// What Excel, Spark and the datasets library leave beside the data.
static bool is_by_product(const char *name) {
    return name[0] == '_' || str_starts_with(str_from(name), "~$") ||
           strcmp(name, "dataset_info.json") == 0 || strcmp(name, "dataset_infos.json") == 0;
}

static bool list_folder(const char *folder, Arena *arena, Source *source, Error *error) {
    const char **names = NULL;
    size_t count = 0;
    if (!folder_list(folder, arena, &names, &count, error)) {
        return false;
    }
    const char *slash = str_ends_with(str_from(folder), "/") ? "" : "/";
    source->paths = names;
    for (size_t i = 0; i < count; i++) {
        const char *name = names[i];
        const Reader *reader = is_by_product(name) ? NULL : reader_for_name(name);
        const char *path = arena_printf(arena, "%s%s%s", folder, slash, name).ptr;
        if (!reader || file_is_folder(path)) {
            continue;
        }
        // Such files are more often copies of each other than parts of one table.
        if (source->count > 0 && reader != reader_for_name(source->paths[0])) {
            return error_set(error, ERROR_INPUT,
                             "%s holds tables of different formats (%s and %s); name one file",
                             folder, path_name(source->paths[0]), name);
        }
        source->paths[source->count++] = path;
    }
    return arena_check(arena, error) &&
           (source->count > 0 ||
            error_set(error, ERROR_INPUT,
                      "%s holds no data files (json, jsonl, csv, tsv, parquet or xlsx)", folder));
}

bool source_resolve(const char *name, Arena *arena, Source *source, Error *error) {
    *source = (Source){0};
    if (str_starts_with(str_from(name), "hf://")) {
        HubFiles files = {0};
        bool ok = hub_fetch_dataset(name, arena, &files, error);
        *source = (Source){files.paths, files.count, files.commit};
        return ok;
    }
    if (strcmp(name, "-") != 0 && file_is_folder(name)) {
        return list_folder(name, arena, source, error);
    }
    source->paths = arena_alloc(arena, 1, sizeof *source->paths);
    if (!source->paths) {
        return error_memory(error);
    }
    source->paths[source->count++] = name;
    return true;
}
