#ifndef ASSAY_SANDBOX_WARDEN_CONFINE_H
#define ASSAY_SANDBOX_WARDEN_CONFINE_H

#include "sandbox/warden/warden.h"

enum { AGENT_ID = 1000 }; // its user and group

// Gives up root and the host's network, starts bubblewrap, and waits until init has reported.
void confine_start(Warden *warden);

// Returns once no process is left inside.
void confine_end(Warden *warden);

#endif
