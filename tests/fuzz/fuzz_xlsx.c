// Workbooks. Checksums would stop nearly every change to an archive, so an input is the XML parts
// with form feeds between them, and is zipped here. One that starts with "PK" is read as it is.
#include <zlib.h>

#include "base/buffer.h"
#include "tables.h"

static const struct {
    const char *name;
    const char *fallback;
} parts[] = {
    {"xl/1.xml", "<worksheet/>"},
    {"xl/texts.xml", "<sst/>"},
    {"xl/styles.xml", "<styleSheet/>"},
    {"xl/workbook.xml", "<workbook><sheet name='One' r:id='1'/></workbook>"},
    {"xl/_rels/workbook.xml.rels", "<r><Relationship Id='1' Type='/worksheet' Target='1.xml'/>"
                                   "<Relationship Type='/sharedStrings' Target='texts.xml'/>"
                                   "<Relationship Type='/styles' Target='/xl/styles.xml'/></r>"},
    {"_rels/.rels", "<r/>"},
};

static void put(Buffer *out, size_t value, size_t size) {
    for (size_t i = 0; i < size; i++, value >>= 8U) {
        buffer_append_char(out, (char)value);
    }
}

// The fields that an entry's two headers share, for content that is not compressed.
static void put_description(Buffer *out, const char *name, Str content) {
    put(out, 10, 10);
    put(out, crc32_z(0, (const Bytef *)content.ptr, content.len), 4);
    put(out, content.len, 4);
    put(out, content.len, 4);
    put(out, strlen(name), 4);
}

static void zip_parts(Str rest, Buffer *zip) {
    Buffer listing = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        Str content = str_from(parts[i].fallback);
        str_split(&rest, '\f', &content);
        buffer_append(&listing, STR("PK\1\2\12\0"));
        put_description(&listing, parts[i].name, content);
        put(&listing, 0, 10);
        put(&listing, zip->len, 4);
        buffer_append_text(&listing, parts[i].name);
        buffer_append(zip, STR("PK\3\4"));
        put_description(zip, parts[i].name, content);
        buffer_append_text(zip, parts[i].name);
        buffer_append(zip, content);
    }
    size_t start = zip->len;
    buffer_append(zip, buffer_str(&listing));
    buffer_append(zip, STR("PK\5\6\0\0\0\0"));
    put(zip, COUNT_OF(parts), 2);
    put(zip, COUNT_OF(parts), 2);
    put(zip, listing.len, 4);
    put(zip, start, 6);
    buffer_free(&listing);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Str content = {(const char *)data, size};
    Buffer zip = {0};
    if (!str_starts_with(content, "PK")) {
        zip_parts(content, &zip);
        content = buffer_str(&zip);
    }
    fuzz_questions(content, "xlsx");
    buffer_free(&zip);
    return 0;
}
