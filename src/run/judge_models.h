// For src/run only: the models among a session's judges.
#ifndef ASSAY_RUN_JUDGE_MODELS_H
#define ASSAY_RUN_JUDGE_MODELS_H

#include "run/session.h"

// Opens the models that --judge names.
bool judge_models_open(Session *session, Error *error);

// Whether the judges are those of a run that is scored again, and not the command's own.
bool judge_models_are_kept(const Session *session);

// The judge with this number, from 1. A kept judge is opened only now, as its stored verdicts are
// often all that is needed. NULL, with the reason, if that cannot be done.
Model *judge_model(Session *session, int number, const char **reason);

#endif
