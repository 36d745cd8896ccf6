#include "model/model.h"

#include <math.h>
#include <stdlib.h>

#include "model/provider.h"
#include "model/spending.h"

enum { MOST_CONNECTIONS = 100000 };

ModelOptions model_default_options(void) {
    return (ModelOptions){
        .sampling = {.temperature = NAN, .top_p = NAN, .seed = -1},
        .max_retries = -1,
    };
}

Sampling sampling_with_defaults(Sampling sampling, const Sampling *defaults) {
    sampling.temperature =
        isnan(sampling.temperature) ? defaults->temperature : sampling.temperature;
    sampling.top_p = isnan(sampling.top_p) ? defaults->top_p : sampling.top_p;
    sampling.max_tokens = sampling.max_tokens ? sampling.max_tokens : defaults->max_tokens;
    return sampling;
}

static bool check_options(const ModelOptions *options, Error *error) {
    const char *stream = options->stream;
    if (stream && strcmp(stream, "on") != 0 && strcmp(stream, "off") != 0) {
        return error_set(error, ERROR_INPUT, "--stream must be on or off, not '%s'", stream);
    }
    if (options->max_connections > MOST_CONNECTIONS) {
        return error_set(error, ERROR_INPUT, "--max-connections can be at most %d",
                         MOST_CONNECTIONS);
    }
    return true;
}

Model *model_open(const ModelOptions *options, Loop *loop, Error *error) {
    const char *name = NULL;
    const Provider *provider = provider_find(options->name, &name, error);
    if (!provider || !check_options(options, error)) {
        return NULL;
    }
    Model *model = malloc(sizeof *model);
    if (!model) {
        (void)error_memory(error);
        return NULL;
    }
    *model = (Model){.options = *options, .loop = loop, .name = options->name};
    if (!target_init(&model->target, provider, name, options, error) ||
        !provider->backend->open(model, error) || !arena_check(&model->target.arena, error)) {
        model_close(model);
        return NULL;
    }
    return model;
}

void model_close(Model *model) {
    if (model) {
        model->target.provider->backend->close(model);
        target_free(&model->target);
        free(model);
    }
}

const char *model_name(const Model *model) {
    return model->name;
}

const char *model_endpoint(const Model *model) {
    return model->endpoint;
}

int model_window(const Model *model) {
    return model->window;
}

const json_t *model_dropped_settings(const Model *model) {
    return model->target.dropped;
}

bool model_call(Model *model, Call *call, Error *error) {
    return model->stop.code != ERROR_NONE ||
           model->target.provider->backend->call(model, call, error);
}

bool model_check(const Model *model, Error *error) {
    if (model->stop.code != ERROR_NONE) {
        *error = model->stop;
    }
    return model->stop.code == ERROR_NONE;
}

void model_stop(Model *model, const Error *reason) {
    if (model->stop.code == ERROR_NONE) {
        model->stop = *reason;
    }
}

void model_halt(Model *model) {
    Error reason;
    error_format(&reason, ERROR_INCOMPLETE, "the calls to %s were stopped", model->name);
    model_stop(model, &reason);
}

Usage model_estimate(const Model *model, const Request *request) {
    return spending_estimate(&model->target, request);
}

double model_cost(const Model *model, const Usage *usage) {
    return target_cost(&model->target, usage);
}
