// A spreadsheet turns a typed "50%", "007" or "2024-03-01" into a number and a format. This turns
// them back. Nothing is rounded away, and thousands are never grouped.
#ifndef ASSAY_DATA_XLSX_NUMBER_H
#define ASSAY_DATA_XLSX_NUMBER_H

#include "base/buffer.h"

// All zero is the general format.
typedef struct {
    bool has_date, has_time, is_percent;
    bool currency_is_last;
    char currency[4];
    uint8_t whole_digits, decimals; // at least so many
} NumberFormat;

NumberFormat number_format_builtin(int64_t id);
NumberFormat number_format_parse(Str code);

// `stored` is the cell's value as the file spells it. True if the result is a plain number.
bool number_format_apply(NumberFormat format, Str stored, bool counts_from_1904, Buffer *out);

#endif
