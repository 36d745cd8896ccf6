// CSV that a spreadsheet opens rightly, and that our reader reads back as it was written.
#ifndef ASSAY_DATA_CSV_WRITER_H
#define ASSAY_DATA_CSV_WRITER_H

#include "base/buffer.h"

// `CsvWriter csv = {.out = &buffer}`. Failures show in the buffer.
typedef struct {
    Buffer *out;
    bool file_started;
    bool row_started;
} CsvWriter;

// Text that a spreadsheet would take for a formula stays text.
void csv_put_text(CsvWriter *csv, Str text);
// A number that is not finite leaves the cell empty.
void csv_put_number(CsvWriter *csv, double number);
void csv_end_row(CsvWriter *csv);

#endif
