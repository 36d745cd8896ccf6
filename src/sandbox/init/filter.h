#ifndef ASSAY_SANDBOX_INIT_FILTER_H
#define ASSAY_SANDBOX_INIT_FILTER_H

// Puts this process and all its children under the seccomp filter. Gives the descriptor on which
// the watched calls wait for the warden, or -1 with errno set.
int filter_install(void);

#endif
