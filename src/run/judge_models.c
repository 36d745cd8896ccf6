#include "run/judge_models.h"

#include <math.h>

static Model *open_judge(Session *session, size_t number, ModelOptions given, Error *error) {
    ModelOptions *options = &session->model_options[number];
    *options = given;
    options->name = session->task->judges.names[number - 1];
    options->budget = &session->budget;
    options->is_dry_run = session->options.model.is_dry_run;
    options->outlasts_outages = true;
    return model_open(options, session->loop, error);
}

bool judge_models_open(Session *session, Error *error) {
    const Task *task = session->task;
    for (size_t i = 0; i < task->config.judges.count; i++) {
        ModelOptions options = session->options.judges[i];
        options.sampling = sampling_with_defaults(options.sampling, &task->judge_sampling);
        if (!judge_is_builtin(task->judges.names[i]) &&
            !(session->models[i + 1] = open_judge(session, i + 1, options, error))) {
            return error_prefix(error, "--judge");
        }
    }
    return true;
}

bool judge_models_are_kept(const Session *session) {
    const TaskConfig *config = &session->task->config;
    return config->judges.count == 0 && json_object_get(config->stored, "judges");
}

// A run's folder may have come from anyone, so an address in it is never sent the user's key.
static Model *reopen(Session *session, size_t number, Error *error) {
    const json_t *stored = json_array_get(json_object_get(session->settings, "judges"), number - 1);
    ModelOptions options = session->options.model;
    options.sampling = (Sampling){
        .temperature = json_get_double(stored, "temperature", NAN),
        .top_p = json_get_double(stored, "top_p", NAN),
        .max_tokens = json_get_int(stored, "max_tokens", 0),
        .seed = -1,
        .reasoning_effort = json_get_str(stored, "reasoning_effort").ptr,
    };
    Model *model = open_judge(session, number, options, error);
    Str endpoint = json_get_str(stored, "endpoint");
    if (model && str_is(endpoint, model_endpoint(model))) {
        return model;
    }
    model_close(model);
    error_format(error, ERROR_INPUT,
                 "the run's judge (%s at %.*s) is called again only if --judge names it",
                 session->task->judges.names[number - 1], STR_SHOW(endpoint));
    return NULL;
}

Model *judge_model(Session *session, int number, const char **reason) {
    Error error;
    if (!session->models[number] && !session->absences[number] &&
        !(session->models[number] = reopen(session, (size_t)number, &error))) {
        session->absences[number] = arena_printf(&session->task->arena, "%s", error.message).ptr;
    }
    *reason = session->absences[number];
    return session->models[number];
}
