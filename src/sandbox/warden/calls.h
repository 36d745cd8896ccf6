#ifndef ASSAY_SANDBOX_WARDEN_CALLS_H
#define ASSAY_SANDBOX_WARDEN_CALLS_H

#include "sandbox/warden/warden.h"

void calls_prepare(const Warden *warden);

// Shows the monitor one system call that waits on the listener, and lets it go on. This only
// records: the namespaces are the barrier, as arguments can change after they were read.
void calls_answer(Warden *warden);

#endif
