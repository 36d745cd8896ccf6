// The flags of every command that reads a table.
#ifndef ASSAY_CLI_TABLE_FLAGS_H
#define ASSAY_CLI_TABLE_FLAGS_H

#include "cli/arguments.h"
#include "data/table.h"

extern const FlagGroup table_flags;

bool table_flags_read(const Arguments *arguments, TableOptions *options, Error *error);

#endif
