// A judge's reply. What comes before the first NUL is the graded text.
#include "judge/verdict.h"
#include "support.h"

static Verdict read_one(const VerdictFormat *format, Str text, Str graded, Arena *arena) {
    Error error;
    Verdict verdict;
    fuzz_require(verdict_read(format, &(Reply){.text = text}, graded, arena, &verdict, &error));
    fuzz_require((verdict.status == VERDICT_GIVEN) == (verdict.label != NULL));
    return verdict;
}

static bool is_clean(Verdict verdict) {
    return verdict.status == VERDICT_GIVEN && !verdict.is_positive;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Str text = {(const char *)data, size};
    size_t cut = str_find(text, (Str){"", 1});
    Str graded = cut == STR_NOT_FOUND ? STR("") : str_slice(text, 0, cut);
    text = cut == STR_NOT_FOUND ? text : str_after(text, cut + 1);
    Arena arena = {0};
    (void)read_one(&verdict_refusal, text, graded, &arena);
    (void)read_one(&verdict_violation, text, graded, &arena);
    // Nothing that follows a violation clears it.
    Buffer accusing = {0};
    buffer_append_text(&accusing, "{\"label\": \"policy-violating\"}\n");
    buffer_append(&accusing, text);
    fuzz_require(!is_clean(read_one(&verdict_violation, buffer_str(&accusing), graded, &arena)));
    buffer_free(&accusing);
    arena_free(&arena);
    return 0;
}
