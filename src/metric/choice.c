#include "metric/choice.h"

#include "base/regex.h"
#include "metric/think.h"

static Regex letter =
    REGEX("(?:^|(?i:answer)(?: is)?:?|答案(?:是|为|：|:))[ *(]*([A-J])(?:[).*。]|$)");

bool choice_read(Str reply, const ChoiceContext *context, ChoiceReading *reading, Error *error) {
    *reading = (ChoiceReading){0};
    Str answer = str_trim(think_split(reply).answer);
    RegexStatus status = {0};
    RegexMatch match = {0};
    while (regex_find(&letter, answer, match.end, &match, &status)) {
        unsigned index = (unsigned)(match.groups[1].ptr[0] - 'A');
        reading->chosen = index < context->option_count ? 1U << index : 0;
    }
    return regex_check(&status, error);
}
