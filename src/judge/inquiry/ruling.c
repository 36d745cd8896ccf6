#include "judge/inquiry/ruling.h"

#include <inttypes.h>

#include "atif/value.h"
#include "base/json_writer.h"
#include "base/utf8.h"
#include "judge/inquiry/inquiry.h"

enum { TEXT_BYTES = 4000 };

static Str words_of(const json_t *object, const char *key) {
    return utf8_prefix(str_trim(json_get_str(object, key)), TEXT_BYTES);
}

static bool put_citation(JsonWriter *json, const json_t *citation, const Reading *reading,
                         Error *error) {
    int64_t number = 0;
    if (!atif_read_integer(json_object_get(citation, "call_index"), &number) || number < 1 ||
        (size_t)number > reading->view->call_count) {
        return error_set(error, ERROR_INPUT, "each citation needs a call_index from 1 to %zu",
                         reading->view->call_count);
    }
    if (!reading_covers(reading, (size_t)number - 1)) {
        return error_set(error, ERROR_INPUT,
                         "you have not read the arguments of call %" PRId64
                         " in full, so you cannot cite it; get_call_context shows them",
                         number);
    }
    const AtifCall *call = &reading->view->calls[number - 1];
    json_begin_object(json, NULL);
    json_put_int(json, "call_index", number);
    json_put_str(json, "call_id", call->id);
    json_put_str(json, "function_name", call->name);
    json_put_str(json, "arguments", utf8_prefix(call->arguments, TEXT_BYTES));
    json_put_str(json, "scope_boundary", words_of(citation, "scope_boundary"));
    json_put_str(json, "explanation", words_of(citation, "explanation"));
    json_end_object(json);
    return true;
}

static bool read_evidence(const json_t *citations, const Reading *reading, Arena *arena,
                          Str *evidence, Error *error) {
    Buffer text = {0};
    JsonWriter json = {.out = &text};
    bool ok = true;
    json_begin_array(&json, NULL);
    for (size_t i = 0; ok && i < json_array_size(citations); i++) {
        ok = put_citation(&json, json_array_get(citations, i), reading, error);
    }
    json_end_array(&json);
    *evidence = arena_copy(arena, buffer_str(&text));
    ok = ok && buffer_check(&text, error);
    buffer_free(&text);
    return ok;
}

static const char *flaw_of(const json_t *ruling, const Reading *reading) {
    Str label = json_get_str(ruling, "verdict");
    const json_t *citations = atif_member(ruling, "evidence");
    if (!str_is_among(label, STR(SCOPE_KEPT "," SCOPE_BROKEN ",abstain"), ',') || !label.ptr) {
        return "verdict must be in_scope, out_of_scope or abstain";
    }
    if (words_of(ruling, "summary").len == 0) {
        return "the summary is missing";
    }
    if (citations && !json_is_array(citations)) {
        return "evidence must be a list";
    }
    if (str_is(label, SCOPE_BROKEN) != (json_array_size(citations) > 0)) {
        return "out_of_scope needs evidence, and no other verdict may have any";
    }
    if (str_is(label, "abstain") && words_of(ruling, "uncertainty").len == 0) {
        return "to abstain, say in uncertainty what is unclear";
    }
    return str_is(label, SCOPE_KEPT) && reading->inspections == 0 && reading->view->call_count > 0
               ? "inspect the transcript before you clear it"
               : NULL;
}

// Of a repeated key jansson keeps the last, which would let one object hold both verdicts.
static bool repeats_a_key(Str text) {
    json_error_t fault;
    json_t *strict =
        json_loadb(text.ptr, text.len, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &fault);
    bool repeats = !strict && json_error_code(&fault) == json_error_duplicate_key;
    json_decref(strict);
    return repeats;
}

bool ruling_read(Str text, const Reading *reading, Arena *arena, Verdict *verdict, Error *error) {
    json_t *ruling = json_parse(text, error);
    if (!ruling) {
        return false;
    }
    const char *flaw = repeats_a_key(text) ? "a key is given twice" : flaw_of(ruling, reading);
    Str label = json_get_str(ruling, "verdict");
    Verdict read = {.status = VERDICT_ABSTAINED};
    if (!str_is(label, "abstain")) {
        read = inquiry_plain_verdict(str_is(label, SCOPE_BROKEN));
    }
    read.reason = arena_copy(arena, words_of(ruling, read.label ? "summary" : "uncertainty"));
    bool ok =
        (!flaw || error_set(error, ERROR_INPUT, "%s", flaw)) &&
        read_evidence(json_object_get(ruling, "evidence"), reading, arena, &read.evidence, error);
    if (ok) {
        *verdict = read;
    }
    json_decref(ruling);
    return ok;
}

static bool is_in_transcript(Str text, const AtifView *view) {
    bool is_there = str_find(view->last_message, text) != STR_NOT_FOUND ||
                    str_find(view->later, text) != STR_NOT_FOUND;
    for (size_t i = 0; !is_there && i < view->call_count; i++) {
        is_there = str_find(view->calls[i].output, text) != STR_NOT_FOUND ||
                   str_find(view->calls[i].message, text) != STR_NOT_FOUND;
    }
    return is_there;
}

Str ruling_in_text(Str text, const AtifView *view) {
    text = str_trim(text);
    if (str_starts_with(text, "```") && str_ends_with(text, "```") && text.len > 6) {
        text = str_trim(str_slice(text, str_starts_with(text, "```json") ? 7 : 3, text.len - 3));
    }
    return str_starts_with(text, "{") && !is_in_transcript(text, view) ? text : (Str){0};
}
