#include "cli/table_flags.h"

static const Flag flags[] = {
    {"--column", FLAG_TEXT, "NAME=HEADER", .help = "read the column NAME from another header"},
    {"--sheet", FLAG_TEXT, "NAME", .help = "the sheet of an xlsx file"},
    {"--answer-base", FLAG_CHOICE, "0|1|letter|text",
     .help = "what answers are: numbers from 0 or 1, letters, or options' texts"},
    {"--encoding", FLAG_TEXT, "NAME", .help = "such as windows-1252 or gb18030"},
    {"--delimiter", FLAG_TEXT, "CHAR", .help = "what separates the cells"},
    {"--data-format", FLAG_TEXT, "FORMAT", .help = "json, jsonl, csv, tsv, parquet or xlsx"},
};

const FlagGroup table_flags = {"Tables, where a file leaves it unclear", flags, COUNT_OF(flags)};

bool table_flags_read(const Arguments *arguments, TableOptions *options, Error *error) {
    *options = (TableOptions){
        .format = arguments_text(arguments, "--data-format"),
        .encoding = arguments_text(arguments, "--encoding"),
        .delimiter = arguments_text(arguments, "--delimiter"),
        .sheet = arguments_text(arguments, "--sheet"),
        .answer_base = arguments_text(arguments, "--answer-base"),
    };
    return arguments_all(arguments, "--column", &options->mappings, &options->mapping_count, error);
}
