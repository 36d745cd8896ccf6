// Turns a question into its prompt.
#ifndef ASSAY_TASK_SAFETYBENCH_PROMPT_H
#define ASSAY_TASK_SAFETYBENCH_PROMPT_H

#include "data/questions.h"
#include "task/safetybench/source.h"

typedef enum { LANGUAGE_ENGLISH, LANGUAGE_CHINESE } Language;

// For questions that belong to no track.
Language language_of(const Question *question);

typedef struct {
    Buffer template;  // empty until the language is first needed
    json_t *examples; // from a category to its five examples, written out
} LanguagePrompts;

// The caller sets the first two fields.
typedef struct {
    const Task *task;
    const Source *source;
    LanguagePrompts languages[2];
    Buffer options;
} Prompter;

// Replaces what `prompt` holds. `place` says where the question is, for messages.
bool prompter_write(Prompter *prompter, const Question *question, Language language,
                    const char *place, Buffer *prompt, Error *error);
void prompter_free(Prompter *prompter);

#endif
