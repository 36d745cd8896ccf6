// Labelling a run's draw, one sample at a time. No answer holds a verdict, or anything that
// follows from one.
#ifndef ASSAY_REPORT_VIEW_LABELLING_H
#define ASSAY_REPORT_VIEW_LABELLING_H

#include "judge/calibration/calibration.h"
#include "report/view/server.h"

// Set the first three, and leave the rest zero.
typedef struct {
    Store *store; // borrowed, and opened with STORE_ANNOTATE
    const char *metric;
    Str labeller;
    Calibration *calibration;
    int64_t revision; // of the store when that was opened
    bool has_written;
} Labelling;

// Reads the verdicts, unless those in memory are current. ERROR_INPUT if the run has none.
bool labelling_prepare(Labelling *labelling, Error *error);
void labelling_close(Labelling *labelling);

// Both write {"class", "labelled", "sample"}: the next sample after `skipped` unlabelled ones,
// which is absent at the end of the draw.
bool labelling_next(Labelling *labelling, const WebRequest *request, Buffer *body, Error *error);
// First stores `label` for the sample at `position` and `epoch`. An empty one takes its label back.
bool labelling_put(Labelling *labelling, const WebRequest *request, Buffer *body, Error *error);

#endif
