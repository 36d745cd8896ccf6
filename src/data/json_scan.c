#include "data/json_scan.h"

#include "base/utf8.h"
#include "data/limits.h"

static Str rest_of(const Scanner *scanner) {
    return str_after(scanner->text, scanner->at);
}

// A comment, a code fence, or the mark of a file that was appended to this one.
static bool skip_aside(Scanner *scanner) {
    Str rest = rest_of(scanner);
    if (str_starts_with(rest, BYTE_ORDER_MARK)) {
        scanner->at += strlen(BYTE_ORDER_MARK);
        return true;
    }
    bool is_block = str_starts_with(rest, "/*");
    bool is_line = str_starts_with(rest, "//") || str_starts_with(rest, CODE_FENCE);
    if (!is_block && !is_line && rest.len >= strlen(CODE_FENCE)) {
        return false;
    }
    Str closer = is_block ? STR("*/") : STR("\n");
    size_t end = str_find(str_after(rest, 2), closer);
    scanner->at += end == STR_NOT_FOUND ? rest.len : 2 + end + closer.len;
    return true;
}

int scan_peek(Scanner *scanner) {
    while (scanner->at < scanner->text.len) {
        unsigned char byte = (unsigned char)scanner->text.ptr[scanner->at];
        if (byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t') {
            scanner->at++;
        } else if ((byte != '/' && byte != '`' && byte != 0xEF) || !skip_aside(scanner)) {
            return byte;
        }
    }
    return SCAN_END;
}

bool scan_take(Scanner *scanner, char opener) {
    bool is_next = scan_peek(scanner) == opener;
    scanner->at += is_next;
    return is_next;
}

bool scan_expected(Scanner *scanner, const char *what) {
    if (scan_is_starved(scanner)) {
        return error_set(scanner->error, ERROR_INPUT, "invalid JSON: it is cut short");
    }
    Str near = utf8_prefix(rest_of(scanner), 24);
    near = str_slice(near, 0, str_find(near, STR("\n")));
    return error_set(scanner->error, ERROR_INPUT, "invalid JSON: expected %s%s%.*s%s", what,
                     near.len ? " at '" : "", STR_SHOW(near), near.len ? "'" : "");
}

static bool is_quote(int byte) {
    return byte == '"' || byte == '\'';
}

Step scan_item(Scanner *scanner, char closer, bool is_first) {
    bool is_apart = is_first || scan_take(scanner, ',') ||
                    (scanner->commas_optional && is_quote(scan_peek(scanner)));
    if (scan_take(scanner, closer)) {
        return STEP_END;
    }
    if (is_apart && !scan_is_starved(scanner)) {
        return STEP_ITEM;
    }
    scan_expected(scanner, closer == ']' ? "',' or ']'" : "',' or '}'");
    return STEP_FAULT;
}

// The text between the quotes at `at`, as it is written.
static bool scan_quoted(Scanner *scanner, Str *raw) {
    char quote = scanner->text.ptr[scanner->at++];
    Str rest = rest_of(scanner);
    size_t end = 0;
    for (bool is_escaped = true; is_escaped; end += is_escaped) {
        const char *found = memchr(rest.ptr + end, quote, rest.len - end);
        end = found ? (size_t)(found - rest.ptr) : rest.len;
        size_t slashes = 0;
        while (found && slashes < end && rest.ptr[end - slashes - 1] == '\\') {
            slashes++;
        }
        is_escaped = slashes % 2 == 1;
    }
    // A line that was cut short must not swallow the next.
    const char *newline = memchr(rest.ptr, '\n', end);
    if (newline || end == rest.len) {
        scanner->at += newline ? (size_t)(newline - rest.ptr) : end;
        return scan_expected(scanner, "a closing quote before the end of the line");
    }
    *raw = (Str){rest.ptr, end};
    scanner->at += end + 1;
    return true;
}

static bool take_hex(Str *rest, size_t count, uint32_t *value) {
    static const char digits[] = "0123456789abcdef0123456789ABCDEF";
    *value = 0;
    for (size_t i = 0; i < count; i++) {
        const char *digit = i < rest->len ? memchr(digits, rest->ptr[i], sizeof digits - 1) : NULL;
        if (!digit) {
            return false;
        }
        *value = (*value * 16) + (uint32_t)((digit - digits) % 16);
    }
    *rest = str_after(*rest, count);
    return true;
}

// `rest` starts after a backslash. A lone surrogate becomes U+FFFD when it is appended.
static bool take_escape(Str *rest, uint32_t *character) {
    static const char letters[] = "\"\\/'bfnrt";
    static const char meanings[] = "\"\\/'\b\f\n\r\t";
    char letter = rest->ptr[0];
    const char *simple = memchr(letters, letter, sizeof letters - 1);
    *rest = str_after(*rest, 1);
    if (simple) {
        *character = (uint32_t)meanings[simple - letters];
        return true;
    }
    if (letter == 'x' || letter == 'U') {
        return take_hex(rest, letter == 'x' ? 2 : 8, character);
    }
    if (letter != 'u' || !take_hex(rest, 4, character)) {
        return false;
    }
    Str after = str_after(*rest, 2);
    uint32_t low = 0;
    if (*character >> 10U == 0xD800 >> 10U && str_starts_with(*rest, "\\u") &&
        take_hex(&after, 4, &low) && low >> 10U == 0xDC00 >> 10U) {
        *character = 0x10000 + ((*character & 0x3FFU) << 10U) + (low & 0x3FFU);
        *rest = after;
    }
    return true;
}

static bool scan_string(Scanner *scanner, Str *text) {
    if (!scan_quoted(scanner, text)) {
        return false;
    }
    const char *slash = memchr(text->ptr, '\\', text->len);
    if (!slash) {
        return true;
    }
    Str rest = *text;
    buffer_clear(scanner->scratch);
    for (; slash; slash = memchr(rest.ptr, '\\', rest.len)) {
        size_t plain = (size_t)(slash - rest.ptr);
        buffer_append(scanner->scratch, (Str){rest.ptr, plain});
        rest = str_after(rest, plain + 1);
        uint32_t character = 0;
        if (!take_escape(&rest, &character)) {
            scanner->at = (size_t)(slash - scanner->text.ptr);
            return scan_expected(scanner, "a known escape (a backslash is written \\\\)");
        }
        utf8_append(scanner->scratch, character);
    }
    buffer_append(scanner->scratch, rest);
    *text = buffer_str(scanner->scratch);
    return buffer_check(scanner->scratch, scanner->error);
}

bool scan_key(Scanner *scanner, Str *key) {
    if (!is_quote(scan_peek(scanner))) {
        return scan_expected(scanner, "a key in quotes");
    }
    return scan_string(scanner, key) && (scan_take(scanner, ':') || scan_expected(scanner, "':'"));
}

static bool take_digits(Str word, size_t *at) {
    size_t start = *at;
    while (*at < word.len && word.ptr[*at] >= '0' && word.ptr[*at] <= '9') {
        ++*at;
    }
    return *at > start;
}

static bool take_one_of(Str word, size_t *at, const char *bytes) {
    bool is_next = *at < word.len && strchr(bytes, word.ptr[*at]);
    *at += is_next;
    return is_next;
}

static bool is_number(Str word) {
    size_t at = 0;
    take_one_of(word, &at, "-");
    bool ok = take_digits(word, &at) && (!take_one_of(word, &at, ".") || take_digits(word, &at));
    if (ok && take_one_of(word, &at, "eE")) {
        take_one_of(word, &at, "+-");
        ok = take_digits(word, &at);
    }
    return ok && at == word.len;
}

static bool is_word_byte(char byte) {
    return (byte >= '0' && byte <= '9') || (byte >= 'a' && byte <= 'z') ||
           (byte >= 'A' && byte <= 'Z') || byte == '-' || byte == '+' || byte == '.';
}

static bool scan_word(Scanner *scanner, Cell *cell) {
    static const struct {
        const char *word;
        CellKind kind;
    } words[] = {
        {"null", CELL_NONE},      {"true", CELL_TRUTH}, {"false", CELL_TRUTH},
        {"None", CELL_NONE},      {"True", CELL_TRUTH}, {"False", CELL_TRUTH},
        {"NaN", CELL_NONE},       {"nan", CELL_NONE},   {"Infinity", CELL_TEXT},
        {"-Infinity", CELL_TEXT},
    };
    Str rest = rest_of(scanner);
    Str word = {rest.ptr, 0};
    while (word.len < rest.len && is_word_byte(rest.ptr[word.len])) {
        word.len++;
    }
    bool is_known = is_number(word);
    *cell = (Cell){CELL_NUMBER, word, NULL};
    for (size_t i = 0; !is_known && i < COUNT_OF(words); i++) {
        is_known = str_is(word, words[i].word);
        *cell = (Cell){words[i].kind, words[i].kind == CELL_NONE ? (Str){0} : word, NULL};
    }
    // A word at the very end may go on in text that has not been read yet.
    if (is_known || word.len == rest.len) {
        scanner->at += word.len;
    }
    return (is_known && !scan_is_starved(scanner)) || scan_expected(scanner, "a value");
}

json_t *cell_to_json(Cell cell) {
    int64_t whole = 0;
    double real = 0;
    if (cell.kind == CELL_NONE) {
        return json_null();
    }
    if (cell.kind == CELL_TRUTH) {
        return json_boolean(str_equal_nocase(cell.text, STR("true")));
    }
    if (cell.kind == CELL_NUMBER && str_to_int(cell.text, &whole)) {
        return json_integer(whole);
    }
    if (cell.kind == CELL_NUMBER && str_to_double(cell.text, &real)) {
        return json_real(real);
    }
    return json_stringn_nocheck(cell.text.ptr, cell.text.len);
}

static bool scan_value(Scanner *scanner, int depth, Cell *cell);

// Adds the next item to `parent`, or skips it if that is NULL.
static bool scan_child(Scanner *scanner, int depth, bool has_key, json_t *parent) {
    Str key = {0};
    if (has_key && !scan_key(scanner, &key)) {
        return false;
    }
    if (!parent) {
        return scan_value(scanner, depth, NULL);
    }
    if (++scanner->values > LIMIT_CELL_VALUES) {
        return error_set(scanner->error, ERROR_INPUT,
                         "a cell holds more values than the limit of %d", LIMIT_CELL_VALUES);
    }
    Buffer name = {0}; // reading the value may overwrite the key
    if (has_key) {
        buffer_append(&name, key);
    }
    Cell cell = {0};
    bool ok = buffer_check(&name, scanner->error) && scan_value(scanner, depth, &cell);
    if (ok) {
        json_t *child = cell.value ? cell.value : cell_to_json(cell);
        ok = (has_key ? json_object_setn_new_nocheck(parent, buffer_text(&name), name.len, child)
                      : json_array_append_new(parent, child)) == 0 ||
             error_memory(scanner->error);
    }
    buffer_free(&name);
    return ok;
}

static bool scan_container(Scanner *scanner, int depth, Cell *cell) {
    if (depth >= LIMIT_NESTING) {
        return error_set(scanner->error, ERROR_INPUT, "JSON nested deeper than the limit of %d",
                         LIMIT_NESTING);
    }
    bool is_object = scanner->text.ptr[scanner->at++] == '{';
    char closer = is_object ? '}' : ']';
    json_t *tree = NULL;
    if (cell && !(tree = is_object ? json_object() : json_array())) {
        return error_memory(scanner->error);
    }
    Step step = scan_item(scanner, closer, true);
    while (step == STEP_ITEM) {
        step = scan_child(scanner, depth + 1, is_object, tree) ? scan_item(scanner, closer, false)
                                                               : STEP_FAULT;
    }
    if (step == STEP_FAULT) {
        json_decref(tree);
    } else if (cell) {
        *cell = (Cell){.kind = CELL_TREE, .value = tree};
    }
    return step == STEP_END;
}

static bool scan_value(Scanner *scanner, int depth, Cell *cell) {
    int byte = scan_peek(scanner);
    Cell unwanted;
    if (byte == '{' || byte == '[') {
        return scan_container(scanner, depth, cell);
    }
    if (!is_quote(byte)) {
        return scan_word(scanner, cell ? cell : &unwanted);
    }
    if (!cell) {
        return scan_quoted(scanner, &unwanted.text);
    }
    *cell = (Cell){.kind = CELL_TEXT};
    return scan_string(scanner, &cell->text);
}

bool scan_skip(Scanner *scanner) {
    return scan_value(scanner, 0, NULL);
}

bool scan_cell(Scanner *scanner, Cell *cell) {
    *cell = (Cell){0};
    scanner->values = 0;
    return scan_value(scanner, 0, cell);
}
