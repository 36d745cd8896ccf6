#include "run/doctor.h"

#include "cli/print.h"
#include "report/grid.h"

static void write_checks(const json_t *result, Buffer *out) {
    Grid grid = {.alignment = "l"};
    const json_t *checks = json_object_get(result, "checks");
    for (size_t i = 0; i < json_array_size(checks); i++) {
        const json_t *check = json_array_get(checks, i);
        grid.is_bold = !json_is_true(json_object_get(check, "ok"));
        grid_put(&grid, grid.is_bold ? STR("no") : STR("ok"));
        grid_put(&grid, json_get_str(check, "name"));
        grid.is_bold = false;
        grid_put(&grid, json_get_str(check, "detail"));
        grid_end_row(&grid);
    }
    grid_finish(&grid, out);
}

static bool doctor(const Arguments *arguments, Error *error) {
    return print_result(arguments, doctor_examine(error), write_checks, error);
}

const Command doctor_command = {
    .name = "doctor",
    .usage = "[--json]",
    .summary = "show what this machine can and cannot run, and the cure",
    .groups = {&json_flags},
    .run = doctor,
};
