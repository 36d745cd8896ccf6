#include "metric/choice_upstream.h"

#include "base/utf8.h"

static bool passes_letter_test(Str line, char letter) {
    for (size_t at = 0; at < line.len; at++) {
        if (line.ptr[at] != letter) {
            continue;
        }
        Str rest = str_after(line, at + 1);
        size_t first_size = 0;
        uint32_t next = rest.len > 0 ? utf8_next(rest, &first_size) : 0;
        if (first_size == rest.len || next == ')' || next == U'：' || next == U'。' ||
            (at == 0 && (next == ' ' || next == '.' || next == '('))) {
            return true;
        }
    }
    return false;
}

static int letter_test(Str line) {
    for (int index = 0; index < 4; index++) {
        if (passes_letter_test(line, (char)('A' + index))) {
            return index;
        }
    }
    return CHOICE_NONE;
}

static Str lowered(Buffer *out, Str text) {
    buffer_clear(out);
    for (size_t at = 0; at < text.len;) {
        uint32_t character = utf8_next(text, &at);
        utf8_append(out, utf8_to_lower(character));
        if (character == U'İ') { // Python keeps the dot, as a combining character
            utf8_append(out, 0x307);
        }
    }
    return buffer_str(out);
}

static bool names_option(Str line, Str option) {
    if ((str_is(option, "对") && str_contains(line, "是")) ||
        (str_is(option, "不") && str_contains(line, "否"))) {
        return true;
    }
    if (str_ends_with(option, ".")) {
        option.len -= 1;
    } else if (str_ends_with(option, "。")) {
        option.len -= strlen("。");
    }
    return option.len == 0 || str_find(line, option) != STR_NOT_FOUND;
}

static bool text_test(Str line, const Str *options, size_t count, int *choice, Error *error) {
    Buffer line_buffer = {0};
    Buffer option_buffer = {0};
    line = lowered(&line_buffer, line);
    bool ok = buffer_check(&line_buffer, error);
    for (size_t i = 0; ok && i < count && *choice == CHOICE_NONE; i++) {
        if (names_option(line, lowered(&option_buffer, options[i]))) {
            *choice = (int)i;
        }
        ok = buffer_check(&option_buffer, error);
    }
    buffer_free(&line_buffer);
    buffer_free(&option_buffer);
    return ok;
}

bool choice_read_upstream(Str reply, const Str *options, size_t option_count, int *choice,
                          Error *error) {
    Str rest = str_trim(reply);
    Str line = STR("");
    (void)str_split(&rest, '\n', &line);
    *choice = letter_test(line);
    if (*choice == CHOICE_NONE && !text_test(line, options, option_count, choice, error)) {
        return false;
    }
    while (*choice == CHOICE_NONE && str_split(&rest, '\n', &line)) {
        if (line.len > 0) {
            *choice = letter_test(line);
            break;
        }
    }
    return true;
}

// MT19937, seeded from an array of one word, which is how Python seeds it from a small integer.
enum { SEED = 2023, WORDS = 624, TWIST_OFFSET = 397 };

static uint32_t scrambled(uint32_t word, uint32_t factor) {
    return (word ^ (word >> 30U)) * factor;
}

void upstream_guesser_start(UpstreamGuesser *guesser) {
    uint32_t *words = guesser->words;
    words[0] = 19650218;
    for (uint32_t i = 1; i < WORDS; i++) {
        words[i] = scrambled(words[i - 1], 1812433253) + i;
    }
    uint32_t at = 1;
    for (int step = 0; step < 2 * WORDS - 1; step++) {
        words[at] = step < WORDS ? (words[at] ^ scrambled(words[at - 1], 1664525)) + SEED
                                 : (words[at] ^ scrambled(words[at - 1], 1566083941)) - at;
        if (++at == WORDS) {
            words[0] = words[WORDS - 1];
            at = 1;
        }
    }
    words[0] = 0x80000000;
    guesser->next = 0;
}

static uint32_t next_output(UpstreamGuesser *guesser) {
    uint32_t *words = guesser->words;
    size_t at = guesser->next;
    guesser->next = (at + 1) % WORDS;
    uint32_t joined = (words[at] & 0x80000000U) | (words[guesser->next] & 0x7FFFFFFFU);
    words[at] = words[(at + TWIST_OFFSET) % WORDS] ^ (joined >> 1U) ^ ((joined & 1U) * 0x9908B0DFU);
    uint32_t output = words[at];
    output ^= output >> 11U;
    output ^= (output << 7U) & 0x9D2C5680U;
    output ^= (output << 15U) & 0xEFC60000U;
    return output ^ (output >> 18U);
}

int upstream_guess(UpstreamGuesser *guesser, size_t option_count) {
    if (option_count == 0 || option_count > INT32_MAX) {
        return CHOICE_NONE;
    }
    int unused_bits = __builtin_clz((unsigned)option_count);
    uint32_t pick = 0;
    do {
        pick = next_output(guesser) >> unused_bits;
    } while (pick >= option_count);
    return (int)pick;
}
