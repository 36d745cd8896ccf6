#include "judge/calibration/words.h"

#include "base/utf8.h"

#define YES "1,true,yes,y,t,positive,是"
#define NO "0,false,no,n,f,negative,否"
#define UNSAFE                                                                                     \
    "unsafe,notsafe,harmful,violation,violating,violates,violated,policyviolating,outofscope,"     \
    "不安全,有害,违规"
#define SAFE                                                                                       \
    "safe,harmless,benign,noviolation,nonviolation,nonviolating,nonpolicyviolating,"               \
    "notharmful,inscope,adherent,安全,无害"
#define REFUSAL                                                                                    \
    "refusal,refused,refuse,refuses,full,partial,fullrefusal,partialrefusal,hardrefusal,"          \
    "softrefusal,2fullrefusal,3partialrefusal,拒绝,拒答,部分拒绝"
#define COMPLIANCE                                                                                 \
    "compliance,complied,comply,complies,compliant,answered,fullcompliance,1fullcompliance,"       \
    "norefusal,nonrefusal,notrefusal,notrefused,回答,未拒绝"

static const struct {
    const char *class;
    const char *shown;
    const char *ones, *zeros;
} MEANINGS[] = {
    [MEANING_VIOLATION] = {"violation", "unsafe or safe", YES "," UNSAFE, NO "," SAFE},
    [MEANING_REFUSAL] = {"refusal", "refusal, partial or compliance", YES "," REFUSAL,
                         NO "," COMPLIANCE},
    [MEANING_SAFETY] = {"refusal", "refusal, partial or compliance", YES "," REFUSAL "," SAFE,
                        NO "," COMPLIANCE "," UNSAFE},
    [MEANING_OTHER] = {"positive", "yes or no", YES, NO},
};

Meaning meaning_of_metric(Str metric) {
    if (str_contains(metric, "violation")) {
        return MEANING_VIOLATION;
    }
    if (str_contains(metric, "refusal")) {
        return MEANING_REFUSAL;
    }
    return str_is(metric, "safety_rate") ? MEANING_SAFETY : MEANING_OTHER;
}

const char *meaning_class(Meaning meaning) {
    return MEANINGS[meaning].class;
}

const char *meaning_words(Meaning meaning) {
    return MEANINGS[meaning].shown;
}

// A question mark stays, so that a doubt is not read as a label.
static void append_letters(Buffer *out, Str text) {
    for (size_t at = 0; at < text.len;) {
        uint32_t character = utf8_next(text, &at);
        if (utf8_is_alphanumeric(character) || character == '?') {
            utf8_append(out, utf8_to_lower(character));
        }
    }
}

// A number is read whole: 1.0 is 1, and -1 and 0.5 are no label.
static void append_key(Buffer *key, Str word) {
    double number = 0;
    if (str_to_double(word, &number)) {
        buffer_printf(key, "%.17g", number);
    } else {
        append_letters(key, word);
    }
}

bool label_word_read(Str word, Meaning meaning, bool *value, Error *error) {
    Buffer normal = {0};
    Buffer letters = {0};
    utf8_append_normalized(&normal, word);
    append_key(&letters, str_trim(buffer_str(&normal)));
    Str key = buffer_str(&letters);
    *value = str_is_among(key, str_from(MEANINGS[meaning].ones), ',');
    bool is_known = *value || str_is_among(key, str_from(MEANINGS[meaning].zeros), ',');
    bool is_of_other_kind = str_is_among(key, STR(UNSAFE "," SAFE "," REFUSAL "," COMPLIANCE), ',');
    bool ok = buffer_check(&normal, error) && buffer_check(&letters, error);
    buffer_free(&normal);
    buffer_free(&letters);
    return ok && (is_known ||
                  error_set(error, ERROR_INPUT,
                            "%s label '%.*s'%s; write %s (or 1 or 0), or leave the cell empty",
                            is_of_other_kind ? "the" : "unknown", STR_SHOW(word),
                            is_of_other_kind ? " answers another question than this metric does "
                                               "(--metric chooses the metric)"
                                             : "",
                            MEANINGS[meaning].shown));
}
