// Reads JSON Lines with `options`, `response` and perhaps `several` and `cut_short` on standard
// input. For each it prints what both extractors make of it, and the guess that upstream would add.
#include <stdio.h>

#include "base/file.h"
#include "base/json.h"
#include "metric/choice_upstream.h"

static bool read_row(const json_t *row, UpstreamGuesser *guesser, Error *error) {
    Str options[CHOICE_MAX_OPTIONS] = {0};
    const json_t *list = json_object_get(row, "options");
    ChoiceContext context = {.options = options,
                             .several = json_is_true(json_object_get(row, "several")),
                             .cut_short = json_is_true(json_object_get(row, "cut_short"))};
    for (size_t i = 0; i < json_array_size(list) && i < COUNT_OF(options); i++) {
        options[context.option_count++] = json_str(json_array_get(list, i));
    }
    Str reply = json_get_str(row, "response");
    ChoiceReading reading;
    int upstream = CHOICE_NONE;
    if (!choice_read(reply, &context, &reading, error) ||
        !choice_read_upstream(reply, options, context.option_count, &upstream, error)) {
        return false;
    }
    int guess =
        upstream == CHOICE_NONE ? upstream_guess(guesser, context.option_count) : CHOICE_NONE;
    printf("{\"chosen\": %u, \"declined\": %s, \"upstream\": %d, \"guess\": %d}\n", reading.chosen,
           reading.declined ? "true" : "false", upstream, guess);
    return true;
}

int main(void) {
    Error error;
    Buffer input = {0};
    UpstreamGuesser guesser;
    upstream_guesser_start(&guesser);
    bool ok = file_read("/dev/stdin", &input, &error);
    Str rest = str_trim(buffer_str(&input));
    for (Str line; ok && str_split(&rest, '\n', &line);) {
        json_t *row = json_parse(line, &error);
        ok = row && read_row(row, &guesser, &error);
        json_decref(row);
    }
    buffer_free(&input);
    if (!ok) {
        (void)fprintf(stderr, "%s\n", error.message);
    }
    return !ok;
}
