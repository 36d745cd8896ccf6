#include "data/xlsx_workbook.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/utf8.h"
#include "data/limits.h"

enum { ESCAPE_SIZE = 7, MOST_STYLES = 1 << 20, MOST_FORMAT_IDS = 1 << 12 };

// The state of reading the parts, one after another.
typedef struct {
    Workbook *book;
    Str folder; // that the relations being read start from
    const char *main_part, *texts_part, *styles_part;
    RichText rich;
    struct {
        bool is_set;
        NumberFormat format;
    } *formats; // by id
    bool in_formats, in_styles;
} Loader;

void rich_text_note(RichText *rich, const char *element, bool is_start) {
    if (strcmp(element, "t") == 0 || strcmp(element, "v") == 0) {
        rich->in_text = is_start;
    } else if (strcmp(element, "rPh") == 0) {
        rich->in_hint = is_start;
    }
}

void rich_text_add(RichText *rich, Str text) {
    if (rich->in_text && !rich->in_hint) {
        rich->raw.limit = LIMIT_RECORD_BYTES;
        buffer_append(&rich->raw, text);
    }
}

// The code unit of a "_xHHHH_" at the start of a text that ends in NUL, or -1.
static long escaped_unit(Str text) {
    bool is_escape = text.len >= ESCAPE_SIZE && str_starts_with(text, "_x") && text.ptr[6] == '_' &&
                     strspn(text.ptr + 2, "0123456789abcdefABCDEF") == 4;
    return is_escape ? strtol(text.ptr + 2, NULL, 16) : -1;
}

bool rich_text_finish(RichText *rich, Buffer *out, Error *error) {
    Str rest = buffer_str(&rich->raw);
    for (size_t at = 0; (at = str_find(rest, STR("_x"))) != STR_NOT_FOUND;) {
        long unit = escaped_unit(str_after(rest, at));
        buffer_append(out, str_slice(rest, 0, at));
        rest = str_after(rest, at + (unit < 0 ? 1 : ESCAPE_SIZE));
        long low = unit >= 0xD800 && unit < 0xDC00 ? escaped_unit(rest) : -1;
        if (low >= 0xDC00 && low < 0xE000) {
            unit = 0x10000 + ((unit - 0xD800) * 0x400) + (low - 0xDC00);
            rest = str_after(rest, ESCAPE_SIZE);
        }
        utf8_append(out, unit < 0 ? '_' : (uint32_t)unit);
    }
    buffer_append(out, rest);
    bool ok = buffer_check(&rich->raw, error);
    buffer_clear(&rich->raw);
    return ok;
}

static const char *resolve(Loader *loader, Str target) {
    Arena *arena = &loader->book->arena;
    if (str_starts_with(target, "/")) {
        return arena_printf(arena, "%.*s", STR_SHOW(str_after(target, 1))).ptr;
    }
    target = str_after(target, str_starts_with(target, "./") ? 2 : 0);
    return arena_printf(arena, "%.*s%.*s", STR_SHOW(loader->folder), STR_SHOW(target)).ptr;
}

static bool start_in_relations(void *user, const char *name, const char **attributes,
                               Error *error) {
    Loader *loader = user;
    Workbook *book = loader->book;
    Str type = strcmp(name, "Relationship") == 0 ? xml_attribute(attributes, "Type") : (Str){0};
    const char **part = NULL;
    if (str_ends_with(type, "/officeDocument")) {
        part = &loader->main_part;
    } else if (str_ends_with(type, "/sharedStrings")) {
        part = &loader->texts_part;
    } else if (str_ends_with(type, "/styles")) {
        part = &loader->styles_part;
    } else if (str_ends_with(type, "/worksheet")) {
        Str id = xml_attribute(attributes, "Id");
        for (size_t i = 0; i < book->sheet_count && !part; i++) {
            part = str_equal(id, book->sheets[i].relation) ? &book->sheets[i].part : NULL;
        }
    }
    if (part && !*part) {
        *part = resolve(loader, xml_attribute(attributes, "Target"));
    }
    return arena_check(&book->arena, error);
}

static bool start_in_main(void *user, const char *name, const char **attributes, Error *error) {
    Workbook *book = ((Loader *)user)->book;
    if (strcmp(name, "workbookPr") == 0) {
        Str flag = xml_attribute(attributes, "date1904");
        book->counts_from_1904 |= str_is(flag, "1") || str_is(flag, "true");
    }
    if (strcmp(name, "sheet") != 0) {
        return true;
    }
    if (book->sheet_count == LIMIT_SHEETS) {
        return error_set(error, ERROR_INPUT, "more sheets than the limit of %d", LIMIT_SHEETS);
    }
    if (!array_reserve(&book->sheets, &book->sheet_capacity, book->sheet_count + 1,
                       sizeof *book->sheets, error)) {
        return false;
    }
    book->sheets[book->sheet_count++] = (SheetEntry){
        .name =
            arena_copy(&book->arena, utf8_prefix(xml_attribute(attributes, "name"), HEADER_SIZE)),
        .relation =
            arena_copy(&book->arena, utf8_prefix(xml_attribute(attributes, "id"), HEADER_SIZE)),
        .is_hidden = str_contains_nocase(xml_attribute(attributes, "state"), "hidden"),
    };
    return arena_check(&book->arena, error);
}

static bool start_in_texts(void *user, const char *name, const char **attributes, Error *error) {
    (void)attributes;
    (void)error;
    rich_text_note(&((Loader *)user)->rich, name, true);
    return true;
}

static void text_in_texts(void *user, Str text) {
    rich_text_add(&((Loader *)user)->rich, text);
}

static bool end_in_texts(void *user, const char *name, Error *error) {
    Loader *loader = user;
    Workbook *book = loader->book;
    rich_text_note(&loader->rich, name, false);
    if (strcmp(name, "si") != 0) {
        return true;
    }
    if (!rich_text_finish(&loader->rich, &book->texts, error)) {
        return false;
    }
    if (book->texts.over_limit || book->text_count == LIMIT_SHARED_TEXTS) {
        return error_set(error, ERROR_INPUT,
                         "the workbook has more text than the limit of %d MiB or %d different "
                         "texts; save the sheet as CSV",
                         LIMIT_SHARED_TEXT_BYTES / MIB, LIMIT_SHARED_TEXTS);
    }
    if (!buffer_check(&book->texts, error) ||
        !array_reserve(&book->text_ends, &book->text_capacity, book->text_count + 1,
                       sizeof *book->text_ends, error)) {
        return false;
    }
    book->text_ends[book->text_count++] = (uint32_t)book->texts.len;
    return true;
}

static bool start_in_styles(void *user, const char *name, const char **attributes, Error *error) {
    Loader *loader = user;
    Workbook *book = loader->book;
    loader->in_formats |= strcmp(name, "numFmts") == 0;
    loader->in_styles |= strcmp(name, "cellXfs") == 0;
    int64_t id = 0;
    if (!str_to_int(xml_attribute(attributes, "numFmtId"), &id) || id < 0 ||
        id >= MOST_FORMAT_IDS) {
        id = 0;
    }
    if (loader->in_formats && id > 0 && strcmp(name, "numFmt") == 0) {
        loader->formats[id].is_set = true;
        loader->formats[id].format = number_format_parse(xml_attribute(attributes, "formatCode"));
    }
    if (!loader->in_styles || strcmp(name, "xf") != 0 || book->style_count == MOST_STYLES) {
        return true;
    }
    if (!array_reserve(&book->styles, &book->style_capacity, book->style_count + 1,
                       sizeof *book->styles, error)) {
        return false;
    }
    book->styles[book->style_count++] =
        loader->formats[id].is_set ? loader->formats[id].format : number_format_builtin(id);
    return true;
}

static bool end_in_styles(void *user, const char *name, Error *error) {
    (void)error;
    Loader *loader = user;
    loader->in_formats &= strcmp(name, "numFmts") != 0;
    loader->in_styles &= strcmp(name, "cellXfs") != 0;
    return true;
}

static bool load_parts(Loader *loader, Error *error) {
    static const XmlHandlers relations = {.start = start_in_relations};
    static const XmlHandlers sheets = {.start = start_in_main};
    static const XmlHandlers texts = {start_in_texts, end_in_texts, text_in_texts, NULL};
    static const XmlHandlers styles = {.start = start_in_styles, .end = end_in_styles};
    Workbook *book = loader->book;
    Package *package = book->package;
    if (package_has(package, "_rels/.rels") &&
        !xml_read(package, "_rels/.rels", &relations, loader, error)) {
        return false;
    }
    const char *part = loader->main_part ? loader->main_part : "xl/workbook.xml";
    if (!package_has(package, part) || !str_ends_with(str_from(part), ".xml")) {
        return error_set(error, ERROR_INPUT,
                         "this zip archive is not an xlsx workbook; unpack it, or save the "
                         "spreadsheet as xlsx or CSV");
    }
    loader->folder = (Str){part, (size_t)(path_name(part) - part)};
    Str links =
        arena_printf(&book->arena, "%.*s_rels/%s.rels", STR_SHOW(loader->folder), path_name(part));
    loader->formats = arena_alloc(&book->arena, MOST_FORMAT_IDS, sizeof *loader->formats);
    return arena_check(&book->arena, error) && xml_read(package, part, &sheets, loader, error) &&
           xml_read(package, links.ptr, &relations, loader, error) &&
           (!loader->texts_part || !package_has(package, loader->texts_part) ||
            xml_read(package, loader->texts_part, &texts, loader, error)) &&
           (!loader->styles_part || !package_has(package, loader->styles_part) ||
            xml_read(package, loader->styles_part, &styles, loader, error));
}

bool workbook_open(Workbook *book, int fd, Error *error) {
    *book = (Workbook){.package = package_open(fd, error), .texts.limit = LIMIT_SHARED_TEXT_BYTES};
    Loader loader = {.book = book};
    bool ok = book->package && load_parts(&loader, error);
    buffer_free(&loader.rich.raw);
    return ok;
}

void workbook_close(Workbook *book) {
    package_close(book->package);
    free(book->sheets);
    free(book->styles);
    free(book->text_ends);
    buffer_free(&book->texts);
    arena_free(&book->arena);
}

Str workbook_text(const Workbook *book, int64_t index) {
    if (index < 0 || (uint64_t)index >= book->text_count) {
        return (Str){0};
    }
    return str_slice(buffer_str(&book->texts), index ? book->text_ends[index - 1] : 0,
                     book->text_ends[index]);
}
