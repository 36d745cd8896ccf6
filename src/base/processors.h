#ifndef ASSAY_BASE_PROCESSORS_H
#define ASSAY_BASE_PROCESSORS_H

// How many processors this process may keep busy: fewer than the machine has under an affinity
// mask, as in a Slurm job, or under a container's quota. At least 1.
int processors_usable(void);

#endif
