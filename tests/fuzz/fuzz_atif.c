// A trajectory. Whatever import takes must come out valid, and keep its calls when imported again.
#include "atif/import.h"
#include "atif/validate.h"
#include "atif/view.h"
#include "support.h"

static bool is_valid(json_t *root) {
    Error error;
    json_t *verdict = atif_validate(&(AtifDocument){.root = root}, &error);
    fuzz_require(verdict != NULL);
    bool result = json_is_true(json_object_get(verdict, "valid"));
    json_decref(verdict);
    return result;
}

static Digest calls_of(const json_t *trajectory) {
    Error error;
    Arena arena = {0};
    AtifView view;
    Digest digest = {{0}};
    fuzz_require(atif_view(trajectory, &arena, &view, &error) &&
                 atif_view_digest(&view, &digest, &error));
    arena_free(&arena);
    return digest;
}

static bool check(void *context, const AtifDocument *document, Error *error) {
    (void)context;
    if (!document->root) {
        return true;
    }
    bool was_valid = is_valid(document->root);
    AtifImport first = {0};
    AtifImport second = {0};
    if (atif_import(&(AtifDocument){.place = "", .root = document->root}, &first, error)) {
        fuzz_require(is_valid(first.trajectory));
        fuzz_require(
            atif_import(&(AtifDocument){.place = "", .root = first.trajectory}, &second, error));
        fuzz_require(strcmp(calls_of(first.trajectory).hex, calls_of(second.trajectory).hex) == 0);
    } else {
        fuzz_require(!was_valid);
    }
    atif_import_free(&first);
    atif_import_free(&second);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Error error;
    (void)atif_visit_file(fuzz_file((Str){(const char *)data, size}), check, NULL, &error);
    return 0;
}
