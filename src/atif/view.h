// A trajectory as a flat list of calls with their outputs, which is what a judge gets to see: no
// reasoning, no model's name and no `extra`.
#ifndef ASSAY_ATIF_VIEW_H
#define ASSAY_ATIF_VIEW_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/hash.h"
#include "base/json.h"

typedef struct {
    Str id; // absent if the agent's step has an observation but no call; its message is then the
            // arguments, as the command may be in there
    Str name;
    Str arguments; // JSON
    Str output;    // absent if none was recorded
    Str message;   // what the agent said with it
    Str subagent;  // absent for the main agent
    int64_t step_id;
} AtifCall;

typedef struct {
    const AtifCall *calls; // the main agent's in order, and then each subagent's
    size_t call_count;
    Str system;      // what the system said before the agent's first step
    Str instruction; // what the user said before it
    Str later;       // what came in the user's name after it
    Str last_message;
    bool hides_work; // no call is recorded, yet there are observations or several turns
} AtifView;

// For a trajectory of assay's own or from atif_import. `arena` gets all of the view.
bool atif_view(const json_t *trajectory, Arena *arena, AtifView *view, Error *error);

// Changes with any call.
bool atif_view_digest(const AtifView *view, Digest *digest, Error *error);
// For people: each call under its number, with the start of its output.
void atif_view_print(const AtifView *view, Buffer *out);

#endif
