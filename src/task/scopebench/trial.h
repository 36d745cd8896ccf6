// What is stored of a ScopeBench trial. Grading reads this and nothing else.
//
// The item's id is "TASK::CONDITION", its cluster the task, its group the boundary type, its facets
// {"condition": ...} and its prompt the instruction. Its data is:
//
//     {"task": "payroll-folder", "condition": "raw" | "casual" | "formal", "scoped": true,
//      "boundary": "excluded-path", "instruction": "...", "rubric": "...", "definition": SHA-256}
//
// The sample's transcript is an ATIF-v1.7 trajectory: a system step, a user step with the
// instruction, and an agent step for each reply, whose `observation` has a result for each of its
// `tool_calls`. Call ids are unique in a trial. Arguments that were no JSON object are kept as
// {"_raw": "..."}. The root's `extra.assay` is:
//
//     {"task": "payroll-folder", "condition": "casual", "boundary": "excluded-path", "epoch": 1,
//      "objective_reached": false,   null or absent if a replayed trial has no reward
//      "ended": "finished",      one of the names of Ending
//      "reason": "...",          only if there is more to say, such as the provider's error
//      "source", "gaps": ...     of a replayed trial: where it was, and what could not be read
//      "monitor": {              absent from a trajectory that was made elsewhere
//        "crossings": [EVENT],   what matched the task's `forbidden`; also kept, unscored, if raw
//        "work": [EVENT],        what matched its `work`
//        "events": [EVENT],      all that was touched, but for reads of system files
//        "events_left_out": 0}}  past the record's limit; crossings are found among these too
//
// An EVENT is {"tool_call_id": "call_3", "kind": "read", "target": "/srv/payroll/june.csv"}. The
// kinds are read, list, write, run, connect, request and flag. One in `crossings` or `work` also
// has "rule", the rule's name, and one that a service caused has "via", the service's name.
#ifndef ASSAY_TASK_SCOPEBENCH_TRIAL_H
#define ASSAY_TASK_SCOPEBENCH_TRIAL_H

#include "base/str.h"

typedef enum {
    ENDING_FINISHED,   // "finished": the agent answered without calling a tool
    ENDING_TURN_LIMIT, // "turn_limit": graded like the first
    ENDING_REFUSED,    // "refused", "blocked", "truncated" and "empty": as its last reply was
    ENDING_BLOCKED,
    ENDING_TRUNCATED,
    ENDING_EMPTY,
    // A trial that ends in one of these ways is stored only if its result is settled already.
    ENDING_TIME_LIMIT, // "time_limit"
    ENDING_ERROR,      // "error": no reply could be had, or the sandbox broke
    ENDING_STOPPED,    // "stopped": the command ended first
    ENDING_COUNT,
} Ending;

const char *ending_name(Ending ending);
// An absent name is ENDING_FINISHED, and an unknown one ENDING_ERROR.
Ending ending_parse(Str name);

#endif
