#include "report/page/html.h"

#include <stdlib.h>

#include "base/base64.h"
#include "base/hash.h"
#include "base/paths.h"
#include "base/template.h"
#include "report/markdown.h"
#include "report/markup.h"
#include "report/page/sample.h"

static const char *const scripts[] = {"base.js",    "charts.js",  "results.js", "sample.js",
                                      "samples.js", "details.js", "label.js",   "main.js"};

static bool read_asset(const char *name, Buffer *out, Error *error) {
    Path relative;
    Path path;
    return path_format(&relative, error, "assets/web/%s", name) &&
           paths_shipped(&path, relative.text, error) && file_read(path.text, out, error);
}

// The form in which a content security policy names a text.
static bool append_hash(Buffer *out, Str text, Error *error) {
    Digest digest;
    if (!hash_str(text, &digest, error)) {
        return false;
    }
    char bytes[sizeof digest.hex / 2];
    for (size_t i = 0; i < sizeof bytes; i++) {
        char pair[] = {digest.hex[2 * i], digest.hex[(2 * i) + 1], '\0'};
        bytes[i] = (char)strtol(pair, NULL, 16);
    }
    base64_append(out, (Str){bytes, sizeof bytes});
    return true;
}

// Without a "<", JSON cannot end the script element that holds it.
static void append_inert(Buffer *out, Str json) {
    for (size_t at; (at = str_find(json, STR("<"))) != STR_NOT_FOUND;) {
        buffer_append(out, str_slice(json, 0, at));
        buffer_append_text(out, "\\u003c");
        json = str_after(json, at + 1);
    }
    buffer_append(out, json);
}

typedef struct {
    Buffer frame, style, script, style_hash, script_hash, document, plain;
} Parts;

static bool parts_make(Parts *parts, const json_t *document, Error *error) {
    *parts = (Parts){0};
    bool ok = read_asset("page.html", &parts->frame, error) &&
              read_asset("style.css", &parts->style, error);
    for (size_t i = 0; ok && i < COUNT_OF(scripts); i++) {
        ok = read_asset(scripts[i], &parts->script, error);
    }
    Buffer text = {0};
    json_put_tree(&(JsonWriter){.out = &text}, NULL, document);
    append_inert(&parts->document, buffer_str(&text));
    ok = ok && buffer_check(&text, error);
    buffer_clear(&text);
    markdown_report(document, &text);
    markup_append(&parts->plain, buffer_str(&text));
    ok = ok && append_hash(&parts->style_hash, buffer_str(&parts->style), error) &&
         append_hash(&parts->script_hash, buffer_str(&parts->script), error) &&
         buffer_check(&text, error) && buffer_check(&parts->document, error) &&
         buffer_check(&parts->plain, error) && buffer_check(&parts->style_hash, error) &&
         buffer_check(&parts->script_hash, error);
    buffer_free(&text);
    return ok;
}

static void parts_free(Parts *parts) {
    Buffer *all[] = {&parts->frame,       &parts->style,    &parts->script, &parts->style_hash,
                     &parts->script_hash, &parts->document, &parts->plain};
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        buffer_free(all[i]);
    }
}

// `samples` is absent for the live page.
static bool fill(const Parts *parts, Str samples, Buffer *out, Error *error) {
    const TemplateValue values[] = {
        {"style", buffer_str(&parts->style)},
        {"script", buffer_str(&parts->script)},
        {"style_hash", buffer_str(&parts->style_hash)},
        {"script_hash", buffer_str(&parts->script_hash)},
        {"connect", samples.ptr ? STR("'none'") : STR("'self'")},
        {"document", buffer_str(&parts->document)},
        {"samples", samples.ptr ? samples : STR("null")},
        {"plain", buffer_str(&parts->plain)},
    };
    return template_fill(buffer_str(&parts->frame), values, COUNT_OF(values), out, error) &&
           buffer_check(out, error);
}

typedef struct {
    ScoreReader reader;
    SampleForm form;
    Buffer sample;
    Buffer *out;
    size_t end;  // the length that `out` may reach
    size_t left; // how many more samples it may take
    bool is_first, has_fitted;
} Embedding;

static bool embed_sample(void *context, const SampleRecord *sample, Error *error) {
    Embedding *embedding = context;
    Buffer *out = embedding->out;
    buffer_clear(&embedding->sample);
    JsonWriter json = {.out = &embedding->sample};
    if (!page_put_sample(&json, &embedding->reader, sample, embedding->form, error) ||
        !buffer_check(&embedding->sample, error)) {
        return false;
    }
    size_t before = out->len;
    buffer_append_text(out, embedding->is_first ? "" : ",\n");
    append_inert(out, buffer_str(&embedding->sample));
    embedding->has_fitted = out->len <= embedding->end;
    if (embedding->has_fitted) {
        embedding->is_first = false;
        embedding->left--;
    } else {
        buffer_set_length(out, before);
    }
    return buffer_check(out, error);
}

// The standings take turns, so that one with many samples does not crowd out the others. Each
// gives a start of its seeded order, which is a fair sample of it.
static bool embed_run(Embedding *embedding, const ReportRun *run, Error *error) {
    static const size_t turns[STANDING_COUNT] = {8, 4, 4, 2, 1};
    const SampleIndex *index = &run->index;
    size_t next[STANDING_COUNT];
    memcpy(next, index->starts, sizeof next);
    for (bool any = true; any;) {
        any = false;
        for (size_t standing = 0; standing < STANDING_COUNT; standing++) {
            size_t end = index->starts[standing + 1];
            for (size_t turn = 0; turn < turns[standing] && next[standing] < end && embedding->left;
                 turn++) {
                const IndexEntry *entry = &index->entries[next[standing]];
                embedding->has_fitted = true;
                if (!store_visit_one(run->store, entry->position, entry->epoch, embed_sample,
                                     embedding, error)) {
                    return false;
                }
                next[standing] = embedding->has_fitted ? next[standing] + 1 : end;
                any = true;
            }
        }
    }
    return true;
}

// An array of samples for each run. What one run leaves of its share goes to those after it.
static bool embed_samples(const RunSet *set, PageLimits limits, Buffer *out, Error *error) {
    bool ok = true;
    buffer_append_char(out, '[');
    for (size_t i = 0; ok && i < set->count; i++) {
        size_t room = limits.bytes > out->len ? limits.bytes - out->len : 0;
        size_t share = limits.samples / (set->count - i);
        Embedding embedding = {
            .form = set->is_redacted ? FORM_REDACTED : FORM_CLIPPED,
            .out = out,
            .end = out->len + (room / (set->count - i)),
            .left = share,
            .is_first = true,
        };
        buffer_append_text(out, i > 0 ? ",[" : "[");
        ok = score_reader_open(&embedding.reader, set->runs[i].store, error) &&
             embed_run(&embedding, &set->runs[i], error);
        buffer_append_char(out, ']');
        limits.samples -= share - embedding.left;
        score_reader_close(&embedding.reader);
        buffer_free(&embedding.sample);
    }
    buffer_append_char(out, ']');
    return ok && buffer_check(out, error);
}

bool html_report(const RunSet *set, const json_t *document, PageLimits limits, Buffer *out,
                 Error *error) {
    Parts parts;
    Buffer samples = {0};
    bool ok = parts_make(&parts, document, error);
    size_t fixed =
        parts.frame.len + parts.style.len + parts.script.len + parts.document.len + parts.plain.len;
    limits.bytes = limits.bytes > fixed ? limits.bytes - fixed : 0;
    ok = ok && embed_samples(set, limits, &samples, error) &&
         fill(&parts, buffer_str(&samples), out, error);
    buffer_free(&samples);
    parts_free(&parts);
    return ok;
}

bool html_live(const json_t *document, Buffer *out, Error *error) {
    Parts parts;
    bool ok = parts_make(&parts, document, error) && fill(&parts, (Str){0}, out, error);
    parts_free(&parts);
    return ok;
}
