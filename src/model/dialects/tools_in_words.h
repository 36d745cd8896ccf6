// Tool calling for a local model whose chat template has none. The server would drop the tools
// without a word, so they are described in the system prompt, and a grammar holds each reply to a
// call or to a last message.
#ifndef ASSAY_MODEL_DIALECTS_TOOLS_IN_WORDS_H
#define ASSAY_MODEL_DIALECTS_TOOLS_IN_WORDS_H

#include "model/dialect.h"

// Makes the target call tools in this way.
bool tools_in_words_adopt(Target *target, Error *error);
bool tools_in_words_apply(const Exchange *exchange);

// In place of chat_encode, and after chat_decode.
void tools_in_words_encode(const Exchange *exchange, JsonWriter *json);
void tools_in_words_decode(Exchange *exchange);

#endif
