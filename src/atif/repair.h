// For import only: the parts of a trajectory, each brought into its valid form. Every result is a
// new reference, or NULL for lack of memory.
#ifndef ASSAY_ATIF_REPAIR_H
#define ASSAY_ATIF_REPAIR_H

#include "base/json.h"

// The root, with no steps yet.
json_t *repair_root(const json_t *root);
// A result's `subagent_trajectory_ref` is left as it was, in a list.
json_t *repair_step(const json_t *step, size_t step_id);
// A list as it is, and anything else as its one element.
json_t *repair_list(json_t *value);

#endif
