#include "report/markup.h"

#include "base/utf8.h"

void markup_append(Buffer *out, Str text) {
    for (size_t at = 0; at < text.len;) {
        uint32_t character = utf8_next(text, &at);
        if (character != 0 && character < 0x80 && strchr("<>&\"'\t\n\r", (int)character)) {
            buffer_printf(out, "&#%u;", character);
        } else {
            bool is_allowed = character >= 0x20 && character != 0xFFFE && character != 0xFFFF;
            utf8_append(out, is_allowed ? character : UTF8_REPLACEMENT);
        }
    }
}
