// For src/run only: gets the replies of the model under test through its provider's batch API.
//
// A reply is stored as unjudged, and the engine then grades it as it would after any interruption.
// A batch is stored before it is sent, and a result is stored in one transaction with the note that
// it has come. So however a command ends, the next one neither pays nor stores anything twice.
#ifndef ASSAY_RUN_BATCHES_H
#define ASSAY_RUN_BATCHES_H

#include "run/session.h"

// Refuses --batch where it cannot work.
bool batches_check(const Session *session, Error *error);

// Collects the run's open batches, with --batch or without. With it, also sends all the samples
// that lack a reply. After ERROR_INCOMPLETE, there may be replies to grade.
bool batches_run(Session *session, Error *error);

#endif
