#include "report/export.h"

#include "base/suggest.h"

static const struct {
    const char *name;
    Exporter *write;
} formats[] = {
    {"jsonl", export_jsonl},
    {"csv", export_csv},
    {"safetybench", export_safetybench},
};

static Exporter *find_format(const char *name, Error *error) {
    Suggestion suggestion = {.typed = str_from(name)};
    Buffer names = {0};
    Exporter *found = NULL;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        found = strcmp(formats[i].name, name) == 0 ? formats[i].write : found;
        suggest_consider(&suggestion, formats[i].name);
        buffer_printf(&names, "%s%s", i ? ", " : "", formats[i].name);
    }
    if (!found) {
        error_set(error, ERROR_INPUT, "unknown --format '%s'%s; the formats are %s", name,
                  suggest_hint(&suggestion), buffer_text(&names));
    }
    buffer_free(&names);
    return found;
}

bool export_run(const char *folder, const char *format, const char *out, Error *error) {
    Exporter *write = find_format(format, error);
    Store *store = write ? store_open(folder, STORE_READ, error) : NULL;
    bool ok = store && store_check_output(out, error) && write(store, out, error);
    store_close(store);
    return ok;
}
