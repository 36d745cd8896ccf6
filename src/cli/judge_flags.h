// The flags that name judges. Each --judge-* flag but --judge-prompt is for the --judge before it.
#ifndef ASSAY_CLI_JUDGE_FLAGS_H
#define ASSAY_CLI_JUDGE_FLAGS_H

#include "cli/arguments.h"
#include "run/run.h"

extern const FlagGroup judge_flags;

// Fills `options->judges`, and the task's judges and judge prompt. Of the other flags, a judge
// takes only call_flags: never the address, the key or the sampling of the model under test.
bool judge_flags_read(const Arguments *arguments, RunOptions *options, Error *error);

#endif
