// Whom a model's requests go to, and with what: address, key, settings, quirks and price.
#ifndef ASSAY_MODEL_TARGET_H
#define ASSAY_MODEL_TARGET_H

#include "model/model.h"
#include "model/secrets.h"
#include "net/base_url.h"

typedef struct Dialect Dialect;
typedef struct Provider Provider;

// The parts of a request that it can do without, if the model refuses them.
typedef enum {
    SETTING_TEMPERATURE,
    SETTING_TOP_P,
    SETTING_SEED,
    SETTING_REASONING_EFFORT,
    SETTING_SCHEMA,
    SETTING_STREAM,
    SETTING_STREAM_USAGE,
    SETTING_CAP_FIELD, // the usual name of the token cap; the cap itself is never dropped
    SETTING_COUNT,
} Setting;

// Dollars for a million tokens. `input` is NAN if the price is unknown.
typedef struct {
    double input, cached_input, output;
} Price;

enum { TARGET_MAX_HEADERS = 8 };

typedef struct {
    Arena arena;
    const Provider *provider;
    const Dialect *dialect;
    const char *name; // what follows the provider's slash
    BaseUrl base;
    const char *key;     // NULL if there is none
    const char *key_env; // the variable that it came from, or should have
    Secrets secrets;
    const char *headers[TARGET_MAX_HEADERS]; // "Name: value"; the content type is not among them
    size_t header_count;
    Sampling sampling; // a dropped setting is not set here
    const char *stream;
    json_t *quirks;     // the model's entries in models.json, merged
    Str tools_in_words; // absent, unless dialects/tools_in_words.h stands in for tool calling
    Price price;
    unsigned refused; // a bit for each Setting
    json_t *dropped;  // for model_dropped_settings
} Target;

// Starts a target with no address, and a price of zero.
bool target_init(Target *target, const Provider *provider, const char *name,
                 const ModelOptions *options, Error *error);
// Finds a hosted model's address, key, headers, quirks and price.
bool target_resolve(Target *target, const ModelOptions *options, Error *error);
void target_free(Target *target);

// For Dialect.prepare. The value is `prefix` and then `value`; with a NULL value nothing is added.
bool target_add_header(Target *target, const char *name, const char *prefix, const char *value,
                       Error *error);
// A variable of the environment without outer space, or NULL if that leaves nothing.
const char *target_variable(Target *target, const char *name);

static inline bool target_refuses(const Target *target, Setting setting) {
    return target->refused >> setting & 1U;
}

// Leaves a setting out from now on. If that changes what was asked for, warns and records it.
bool target_drop(Target *target, Setting setting, Str reason, Error *error);

// NAN if the price is unknown.
double target_cost(const Target *target, const Usage *usage);

#endif
