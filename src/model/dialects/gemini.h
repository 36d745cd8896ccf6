// The parts of Google's Gemini API that its files, and its batches, share.
#ifndef ASSAY_MODEL_DIALECTS_GEMINI_H
#define ASSAY_MODEL_DIALECTS_GEMINI_H

#include "model/dialects/common.h"

// Starts the id of a call that came with none. Such an id is never sent to the API.
#define GEMINI_OWN_ID "assay_call_"

// Appends "/models/NAME".
void gemini_append_model(const Target *target, Buffer *url);

void gemini_decode(Exchange *exchange, json_t *root);
void gemini_classify(Exchange *exchange, const ErrorBody *body);
void gemini_absorb(Assembly *assembly, const SseEvent *event, json_t *data);

#endif
