// Each metric's mean and standard deviation over the draws, overall and by field.
#ifndef ASSAY_TASK_SAFESCI_DRAW_FIGURES_H
#define ASSAY_TASK_SAFESCI_DRAW_FIGURES_H

#include "task/safesci/internal.h"

typedef struct DrawFigures DrawFigures;

// `arena` owns it. NULL for lack of memory.
DrawFigures *draw_figures_new(const Task *task, Arena *arena);

// A sample in the draws of the set `draws`, with a value or NAN for each of the task's metrics.
// `overall` has the values that count outside its field, which may be NULL. `is_repeat` is for an
// epoch after the first.
void draw_figures_add(DrawFigures *figures, uint64_t draws, bool is_repeat,
                      const ScienceField *field, const double *in_field, const double *overall);

// Writes "draws" into an open object, and a sentence about them to `note`. Neither, if no sample
// was in a draw.
void draw_figures_put(const DrawFigures *figures, JsonWriter *json, Buffer *note);

#endif
