// From an hf:// address to data files in the cache.
#include <stdlib.h>

#include "base/console.h"
#include "hub/selection.h"

static const char CONVERSION_BRANCH[] = "refs/convert/parquet";

typedef struct {
    const char *name;
    const char *revision;
    const char *path; // "" for none
} Address;

// Moves `parts` slash-separated parts off the front of `rest`.
static Str take_parts(Str *rest, int parts) {
    Str whole = *rest;
    size_t end = 0;
    for (; end < whole.len && (whole.ptr[end] != '/' || --parts > 0); end++) {
    }
    *rest = str_after(whole, end + 1);
    return str_slice(whole, 0, end);
}

static const char *decode_slashes(Str text, Arena *arena) {
    char *decoded = arena_alloc(arena, text.len + 1, 1);
    for (size_t at = 0, length = 0; decoded && at < text.len; length++) {
        bool is_slash = str_equal_nocase(str_slice(text, at, at + 3), STR("%2F"));
        decoded[length] = (char)(is_slash ? '/' : text.ptr[at]);
        at += is_slash ? 3 : 1;
    }
    return decoded ? decoded : "";
}

static bool parse_address(const char *text, Arena *arena, Address *address, Error *error) {
    Str rest = str_from(text);
    if (!str_starts_with(rest, "hf://")) {
        return error_set(error, ERROR_INPUT,
                         "an address has the form hf://OWNER/NAME[@REVISION][/PATH]");
    }
    // The longer form is the one that pandas and DuckDB take.
    rest = str_after(rest,
                     strlen(str_starts_with(rest, "hf://datasets/") ? "hf://datasets/" : "hf://"));
    while (str_ends_with(rest, "/")) {
        rest.len--;
    }
    Str whole = rest;
    Str name = take_parts(&rest, 2);
    Str revision = STR("main");
    size_t at = str_find(name, STR("@"));
    if (at != STR_NOT_FOUND) {
        name.len = at;
        rest = str_after(whole, at + 1);
        revision = take_parts(&rest, str_starts_with(rest, "refs/") ? 3 : 1);
    }
    if (rest.len && !hub_is_inner_path(rest)) {
        return error_set(error, ERROR_INPUT, "'%.*s' is not a path inside a repository",
                         STR_SHOW(rest));
    }
    *address = (Address){arena_copy(arena, name).ptr,
                         str_is(revision, "~parquet") ? CONVERSION_BRANCH
                                                      : decode_slashes(revision, arena),
                         rest.len ? arena_copy(arena, rest).ptr : ""};
    return arena_check(arena, error);
}

static bool fetch_entry(HubRepository *repository, const HubEntry *entry, Arena *arena,
                        HubFiles *files, Error *error) {
    Path local;
    if (!hub_repository_fetch(repository, entry, &local, error)) {
        return false;
    }
    files->paths[files->count++] = arena_copy(arena, str_from(local.text)).ptr;
    files->commit = arena_copy(arena, str_from(repository->commit)).ptr;
    return arena_check(arena, error);
}

// The Hub stops converting at 5 GB. A score on such a part must not pass for the whole set's.
static bool check_whole(const HubRepository *repository, const char *file, const char *path,
                        Error *error) {
    if (strcmp(repository->revision, CONVERSION_BRANCH) != 0 || !strstr(file, "/partial-") ||
        strstr(path, "partial-")) {
        return true;
    }
    return error_set(error, ERROR_INPUT,
                     "the Hub converted only the start of this data. To use that part, name "
                     "hf://%s@%s/%.*s",
                     repository->name, CONVERSION_BRANCH, (int)(path_name(file) - file - 1), file);
}

// Succeeds with no files if `path` means none.
static bool fetch_selected(HubRepository *repository, const char *path, Arena *arena,
                           HubFiles *files, Error *error) {
    bool *chosen = arena_alloc(&repository->arena, repository->count + 1, sizeof *chosen);
    files->paths = arena_alloc(arena, repository->count + 1, sizeof *files->paths);
    bool ok = chosen && files->paths
                  ? hub_select(repository->entries, repository->count, path, chosen, error)
                  : error_memory(error);
    for (size_t i = 0; ok && i < repository->count; i++) {
        const HubEntry *entry = &repository->entries[i];
        ok = !chosen[i] || (check_whole(repository, entry->path, path, error) &&
                            fetch_entry(repository, entry, arena, files, error));
    }
    return ok;
}

// For a repository whose data is made by a script, or whose configurations are not its folders.
static bool fetch_conversion(const Address *address, Buffer *choices, Arena *arena, HubFiles *files,
                             Error *error) {
    HubRepository converted;
    bool ok = hub_repository_open(&converted, HUB_DATASET, address->name, CONVERSION_BRANCH, error);
    if (ok && hub_repository_list(&converted, error)) {
        ok = fetch_selected(&converted, address->path, arena, files, error);
        if (choices->len == 0) {
            hub_append_choices(choices, converted.entries, converted.count);
        }
    } else if (ok) {
        ok = error->code == ERROR_INPUT || (choices->len && converted.client.unreachable);
    }
    if (ok && files->count) {
        console_note("Reading the Hub's Parquet conversion of %s, at its own commit %.12s",
                     address->name, converted.commit);
    }
    hub_repository_close(&converted);
    return ok;
}

static bool explain_no_data(const Address *address, const Buffer *choices, Error *error) {
    if (choices->len) {
        return error_set(error, ERROR_INPUT, "nothing matches '%s'. The repository has: %s",
                         address->path, choices->data);
    }
    return error_set(error, ERROR_INPUT,
                     "it has no data files (Parquet, JSON, CSV, TSV or xlsx), and no Parquet "
                     "conversion of this revision. assay never runs a loading script; export the "
                     "data and pass the file");
}

static bool fetch(HubRepository *repository, const Address *address, Arena *arena, HubFiles *files,
                  Error *error) {
    // One named file needs no list, which for a large repository takes many requests.
    if (hub_is_data_file(address->path) && !strpbrk(address->path, "*?[")) {
        files->paths = arena_alloc(arena, 1, sizeof *files->paths);
        return files->paths ? fetch_entry(repository, &(HubEntry){.path = address->path}, arena,
                                          files, error)
                            : error_memory(error);
    }
    if (!hub_repository_list(repository, error) ||
        !fetch_selected(repository, address->path, arena, files, error)) {
        return false;
    }
    if (files->count) {
        return true;
    }
    Buffer choices = {0};
    hub_append_choices(&choices, repository->entries, repository->count);
    // The conversion follows main, so it cannot stand for any other revision.
    bool ok = (strcmp(address->revision, "main") != 0 ||
               fetch_conversion(address, &choices, arena, files, error)) &&
              (files->count || explain_no_data(address, &choices, error));
    buffer_free(&choices);
    return ok;
}

bool hub_fetch_dataset(const char *address, Arena *arena, HubFiles *files, Error *error) {
    *files = (HubFiles){0};
    Address parts;
    HubRepository repository = {0};
    bool ok = parse_address(address, arena, &parts, error) &&
              hub_repository_open(&repository, HUB_DATASET, parts.name, parts.revision, error) &&
              fetch(&repository, &parts, arena, files, error);
    hub_repository_close(&repository);
    return ok || error_prefix(error, "%s", address);
}
