#include "data/xlsx_number.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

enum {
    MOST_DIGITS = 30,
    DAY_SECONDS = 86400,
    LAST_DAY = 2958465, // 9999-12-31
    UNIX_DAY_1900 = 25569,
    UNIX_DAY_1904 = 24107,
    FALSE_LEAP_DAY = 60, // spreadsheets count a 29 February 1900
};

NumberFormat number_format_builtin(int64_t id) {
    bool is_east_asian_date = (id >= 27 && id <= 36) || (id >= 50 && id <= 58);
    return (NumberFormat){
        .has_date = (id >= 14 && id <= 17) || id == 22 || is_east_asian_date,
        .has_time = (id >= 18 && id <= 22) || (id >= 45 && id <= 47),
        .is_percent = id == 9 || id == 10,
        .decimals = id == 2 || id == 4 || id == 10 ? 2 : 0,
    };
}

static void find_currency(NumberFormat *format, Str literal, bool is_last) {
    static const char *const signs[] = {"€", "£", "¥", "￥", "$"};
    for (size_t i = 0; i < COUNT_OF(signs) && !format->currency[0]; i++) {
        if (str_contains(literal, signs[i])) {
            memcpy(format->currency, signs[i], strlen(signs[i]) + 1);
            format->currency_is_last = is_last;
        }
    }
}

// The size of the quoted, bracketed or escaped part that `code` starts with, or 0.
static size_t literal_size(Str code) {
    char first = code.ptr[0];
    if (first == '"' || first == '[') {
        size_t end = str_find(str_after(code, 1), first == '"' ? STR("\"") : STR("]"));
        return end == STR_NOT_FOUND ? code.len : end + 2;
    }
    size_t size = first == '\\' || first == '_' || first == '*' ? 1 : 0;
    if (size == 1 && (code.len < 2 || (unsigned char)code.ptr[1] < 0x80)) {
        return 2;
    }
    while (size < code.len && (unsigned char)code.ptr[size] >= 0x80) {
        size++;
    }
    return first == '$' ? 1 : size;
}

NumberFormat number_format_parse(Str code) {
    NumberFormat format = {0};
    bool after_digit = false;
    bool after_point = false;
    bool has_m = false; // a month, or beside hours or seconds a minute
    for (size_t at = 0; at < code.len && code.ptr[at] != ';'; at++) {
        Str rest = str_after(code, at);
        size_t literal = literal_size(rest);
        char letter = rest.ptr[0];
        if (literal > 0) {
            // "[$€-407]" shows the sign, and "_$" only leaves room for one.
            size_t hidden = letter == '_' ? literal : 2 * (size_t)str_starts_with(rest, "[$");
            find_currency(&format, str_slice(rest, hidden, literal), after_digit);
            at += literal - 1;
        } else if (letter == 'E' || letter == 'e' || letter == 'G') {
            break; // an exponent, or "General"
        } else if (letter == '0') {
            uint8_t *digits = after_point ? &format.decimals : &format.whole_digits;
            *digits = *digits < MOST_DIGITS ? (uint8_t)(*digits + 1) : *digits;
        }
        after_digit |= letter == '0' || letter == '#';
        after_point |= letter == '.';
        format.is_percent |= letter == '%';
        format.has_date |= letter && strchr("yYdD", letter);
        format.has_time |= letter && strchr("hHsS", letter);
        has_m |= letter == 'm' || letter == 'M';
    }
    format.has_date |= has_m && !format.has_time;
    return format;
}

static void append_moment(NumberFormat format, double days, bool counts_from_1904, Buffer *out) {
    long long seconds = llround(days * (double)DAY_SECONDS);
    if (format.has_date) {
        int first =
            counts_from_1904 ? UNIX_DAY_1904 : UNIX_DAY_1900 - (days < (double)FALSE_LEAP_DAY);
        time_t moment = (time_t)(seconds - ((long long)first * DAY_SECONDS));
        struct tm day = {0};
        gmtime_r(&moment, &day);
        buffer_printf(out, "%04d-%02d-%02d", day.tm_year + 1900, day.tm_mon + 1, day.tm_mday);
        seconds %= DAY_SECONDS;
    }
    if (!format.has_date || seconds > 0) {
        buffer_printf(out, "%s%02lld:%02lld", format.has_date ? " " : "", seconds / 3600,
                      seconds / 60 % 60);
    }
    if (seconds % 60 > 0) {
        buffer_printf(out, ":%02lld", seconds % 60);
    }
}

static void append_zeros(Buffer *out, size_t present, size_t wanted) {
    for (; present < wanted; present++) {
        buffer_append_char(out, '0');
    }
}

static void append_digits(NumberFormat format, Str digits, Buffer *out) {
    if (str_contains(digits, "e")) {
        buffer_append(out, digits);
        return;
    }
    Str whole = str_slice(digits, 0, str_find(digits, STR(".")));
    Str fraction = str_after(digits, whole.len + 1);
    append_zeros(out, whole.len, format.whole_digits);
    buffer_append(out, digits);
    if (fraction.len == 0 && format.decimals > 0) {
        buffer_append_char(out, '.');
    }
    append_zeros(out, fraction.len, format.decimals);
}

bool number_format_apply(NumberFormat format, Str stored, bool counts_from_1904, Buffer *out) {
    double number = 0;
    if (!str_to_double(stored, &number)) {
        buffer_append(out, stored);
        return false;
    }
    if ((format.has_date || format.has_time) && number >= 0 && number <= (double)LAST_DAY) {
        append_moment(format, number, counts_from_1904, out);
        return false;
    }
    // A spreadsheet shows 15 digits and stores 17, but a program may have stored a longer id.
    char digits[32];
    int64_t whole = 0;
    if (!format.is_percent && str_to_int(stored, &whole) && whole > INT64_MIN) {
        (void)snprintf(digits, sizeof digits, "%lld", (long long)(whole < 0 ? -whole : whole));
    } else {
        (void)snprintf(digits, sizeof digits, "%.15g",
                       fabs(number) * (format.is_percent ? 100 : 1));
    }
    buffer_printf(out, "%s%s", number < 0 ? "-" : "",
                  format.currency_is_last ? "" : format.currency);
    append_digits(format, str_from(digits), out);
    if (format.currency_is_last) {
        buffer_printf(out, " %s", format.currency);
    }
    buffer_append_text(out, format.is_percent ? "%" : "");
    return !format.is_percent && !format.currency[0] && format.whole_digits < 2;
}
