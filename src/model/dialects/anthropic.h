// The reading half of Anthropic's Messages API.
#ifndef ASSAY_MODEL_DIALECTS_ANTHROPIC_H
#define ASSAY_MODEL_DIALECTS_ANTHROPIC_H

#include "model/dialects/common.h"

void anthropic_decode(Exchange *exchange, json_t *root);
void anthropic_classify(Exchange *exchange, const ErrorBody *body);
void anthropic_absorb(Assembly *assembly, const SseEvent *event, json_t *data);

#endif
