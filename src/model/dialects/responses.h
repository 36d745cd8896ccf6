// The reading half of OpenAI's Responses API.
#ifndef ASSAY_MODEL_DIALECTS_RESPONSES_H
#define ASSAY_MODEL_DIALECTS_RESPONSES_H

#include "model/dialects/common.h"

void responses_decode(Exchange *exchange, json_t *root);
void responses_absorb(Assembly *assembly, const SseEvent *event, json_t *data);

#endif
