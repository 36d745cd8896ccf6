// A model on a server that someone else runs.
#include <math.h>

#include "model/dispatcher.h"

enum { DEFAULT_CONNECTIONS = 32, DEFAULT_TIMEOUT = 600 };

static bool open_hosted(Model *model, Error *error) {
    if (!target_resolve(&model->target, &model->options, error)) {
        return false;
    }
    if (model->options.budget->max_cost_usd > 0 && isnan(model->target.price.input)) {
        return error_set(error, ERROR_INPUT,
                         "--max-cost cannot be kept, as the price of %s is unknown; use "
                         "--max-total-tokens, or set ASSAY_MODELS to a file that holds "
                         "{\"%s\": {\"price\": {\"input\": USD, \"output\": USD}}}, for a million "
                         "tokens",
                         model->name, model->name);
    }
    model->endpoint = model->target.base.plain.ptr;
    int given = model->options.max_connections;
    model->window = given > 0 ? given : DEFAULT_CONNECTIONS;
    return true;
}

static bool call_hosted(Model *model, Call *call, Error *error) {
    if (!model->state) {
        DispatcherOptions options = {.connections = model->window, .timeout = DEFAULT_TIMEOUT};
        model->state = dispatcher_new(model, &options, error);
    }
    return model->state && dispatcher_call(model->state, call, error);
}

static void close_hosted(Model *model) {
    dispatcher_free(model->state);
}

const Backend hosted_backend = {open_hosted, call_hosted, close_hosted};
