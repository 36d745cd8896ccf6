// What this machine can and cannot run. No check uses the network.
#ifndef ASSAY_RUN_DOCTOR_H
#define ASSAY_RUN_DOCTOR_H

#include "base/json.h"

// {"checks": [{"name", "ok", "detail"}]}, or NULL. The detail of a failed check gives the cure.
json_t *doctor_examine(Error *error);

#endif
