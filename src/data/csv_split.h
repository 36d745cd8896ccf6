// Splits one record of delimited text into cells.
#ifndef ASSAY_DATA_CSV_SPLIT_H
#define ASSAY_DATA_CSV_SPLIT_H

#include "data/sheet.h"

typedef struct {
    char delimiter;
    char line_end;    // '\r' where rows end in CR or CRLF: those then read as LF inside cells too
    bool skips_space; // after a delimiter
    bool is_ours;     // written by csv_writer.h: "" is an empty text, and guards are taken off
} CsvDialect;

typedef struct {
    Cells cells;
    Buffer unquoted; // holds the cells that differ from their spelling
    size_t size;     // of the record, with its line end
    Str line_end;
} CsvRecord;

typedef enum { CSV_FAULT, CSV_RECORD, CSV_STARVED } CsvStep;

// CSV_STARVED comes only while `is_whole` is false.
CsvStep csv_split(Str text, bool is_whole, const CsvDialect *dialect, CsvRecord *record,
                  Error *error);
void csv_record_free(CsvRecord *record);

// Whether csv_put_text puts an apostrophe before this text.
bool csv_needs_guard(Str text);

#endif
