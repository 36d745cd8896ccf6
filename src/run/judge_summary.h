// For src/run only: how the judges did, from the verdicts in the samples' details.
#ifndef ASSAY_RUN_JUDGE_SUMMARY_H
#define ASSAY_RUN_JUDGE_SUMMARY_H

#include "store/store.h"

// Adds "judging" and its warnings to a summary whose judges are models or a panel.
bool judge_summary_add(Store *store, Extent extent, json_t *summary, Error *error);

#endif
