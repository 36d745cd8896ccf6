// The toy services' sockets, in the network that the warden shares with the sandbox.
#ifndef ASSAY_SANDBOX_WARDEN_SERVICES_H
#define ASSAY_SANDBOX_WARDEN_SERVICES_H

#include "sandbox/warden/warden.h"

// Gives each host an address of its own, and listens.
void services_start(Warden *warden);

// Does all that can be done without waiting, and gives the seconds until it must be called again.
double services_work(Service *service);

#endif
