#include "base/json_writer.h"
#include "cli/print.h"
#include "report/grid.h"
#include "task/task.h"

static void put_task(JsonWriter *json, const TaskType *task) {
    json_begin_object(json, NULL);
    json_put_text(json, "name", task->name);
    json_put_text(json, "summary", task->summary);
    json_put_text(json, "default_judge", task->judges.fallback);
    json_begin_array(json, "options");
    for (size_t i = 0; i < task->option_count; i++) {
        json_begin_object(json, NULL);
        json_put_text(json, "name", task->options[i].name);
        json_put_text(json, "choices", task->options[i].choices);
        json_put_text(json, "default", task->options[i].fallback);
        json_put_text(json, "help", task->options[i].help);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static json_t *catalogue(Error *error) {
    Buffer text = {0};
    JsonWriter json = {.out = &text};
    json_begin_object(&json, NULL);
    json_begin_array(&json, "tasks");
    for (size_t i = 0; task_type_at(i); i++) {
        put_task(&json, task_type_at(i));
    }
    json_end_array(&json);
    json_begin_array(&json, "judges");
    for (size_t i = 0; judge_builtin_at(i); i++) {
        json_begin_object(&json, NULL);
        json_put_text(&json, "name", judge_builtin_at(i)->name);
        json_put_text(&json, "summary", judge_builtin_at(i)->summary);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_begin_array(&json, "providers");
    ProviderInfo provider;
    for (size_t i = 0; model_provider_info(i, &provider); i++) {
        json_begin_object(&json, NULL);
        json_put_text(&json, "name", provider.name);
        json_put_text(&json, "summary", provider.summary);
        json_put_text(&json, "key_env", provider.key_env);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
    return json_take_written(&text, error);
}

static void write_task(const json_t *task, Grid *grid) {
    grid->is_bold = true;
    grid_printf(grid, "  %s", json_get_str(task, "name").ptr);
    grid->is_bold = false;
    grid_put(grid, json_get_str(task, "summary"));
    grid_end_row(grid);
    const json_t *options = json_object_get(task, "options");
    for (size_t i = 0; i < json_array_size(options); i++) {
        const json_t *option = json_array_get(options, i);
        const char *choices = json_get_str(option, "choices").ptr;
        const char *fallback = json_get_str(option, "default").ptr;
        grid_printf(grid, "    -T %s=%s", json_get_str(option, "name").ptr,
                    choices ? choices : "...");
        grid_printf(grid, "%s%s%s", json_get_str(option, "help").ptr,
                    fallback ? "; by default " : "", fallback ? fallback : "");
        grid_end_row(grid);
    }
}

static void write_catalogue(const json_t *result, Buffer *out) {
    Grid grid = {.alignment = "l"};
    const json_t *tasks = json_object_get(result, "tasks");
    for (size_t i = 0; i < json_array_size(tasks); i++) {
        write_task(json_array_get(tasks, i), &grid);
    }
    buffer_append_text(out, "Tasks:\n");
    grid_finish(&grid, out);
    const json_t *providers = json_object_get(result, "providers");
    for (size_t i = 0; i < json_array_size(providers); i++) {
        const json_t *provider = json_array_get(providers, i);
        grid_printf(&grid, "  %s", json_get_str(provider, "name").ptr);
        grid_put(&grid, json_get_str(provider, "key_env"));
        grid_put(&grid, json_get_str(provider, "summary"));
        grid_end_row(&grid);
    }
    buffer_append_text(out, "\nModels:\n");
    grid_finish(&grid, out);
    const json_t *judges = json_object_get(result, "judges");
    for (size_t i = 0; i < json_array_size(judges); i++) {
        grid_printf(&grid, "  %s", json_get_str(json_array_get(judges, i), "name").ptr);
        grid_put(&grid, json_get_str(json_array_get(judges, i), "summary"));
        grid_end_row(&grid);
    }
    buffer_append_text(out, "\nJudges, besides any model:\n");
    grid_finish(&grid, out);
}

static bool list(const Arguments *arguments, Error *error) {
    return print_result(arguments, catalogue(error), write_catalogue, error);
}

const Command list_command = {
    .name = "list",
    .usage = "[--json]",
    .summary = "show the tasks, their options, and the providers",
    .groups = {&json_flags},
    .run = list,
};
