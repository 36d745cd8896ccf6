#ifndef ASSAY_CLI_HELP_H
#define ASSAY_CLI_HELP_H

#include "cli/command.h"

// To standard output. With no command, the list of commands.
bool help_print(const Command *command, Error *error);

#endif
