#include "tables.h"

#include "base/utf8.h"
#include "data/questions.h"

static void require_text(Str text) {
    fuzz_require(text.ptr && text.ptr[text.len] == '\0' && utf8_valid_length(text) == text.len);
}

void fuzz_questions(Str content, const char *format) {
    TableOptions options = {.format = format};
    Error error = {0};
    QuestionReader *reader = questions_open(fuzz_file(content), &options, QUESTIONS_TO_ASK, &error);
    for (Question question; reader && questions_next(reader, &question, &error);) {
        require_text(question.id);
        require_text(question.text);
        fuzz_require(question.option_count >= 2 && question.option_count <= QUESTION_MAX_OPTIONS);
        fuzz_require(question.answer >= QUESTION_NO_ANSWER &&
                     question.answer < (int)question.option_count);
        for (size_t i = 0; i < question.option_count; i++) {
            require_text(question.options[i]);
        }
    }
    fuzz_require((reader && questions_finished(reader)) ||
                 (error.code != ERROR_NONE && error.message[0]));
    questions_close(reader);
}
