// A response as it arrives, whole or as a stream of events, within the limit on its size.
#ifndef ASSAY_MODEL_RECEIVER_H
#define ASSAY_MODEL_RECEIVER_H

#include "model/dialect.h"

// For a whole body, and for the text of a stream.
enum { REPLY_LIMIT_MIB = 8 };

// `Receiver r = {0}` is ready for receiver_start.
typedef struct {
    Exchange *exchange;
    int status;
    bool is_stream;
    bool is_over_limit;
    size_t received;
    Buffer body;
    SseParser events;
    Assembly assembly;
} Receiver;

void receiver_start(Receiver *receiver, Exchange *exchange, int status, Str content_type);
// False when no more is wanted.
bool receiver_feed(Receiver *receiver, Str bytes);
// Whether there is enough for receiver_finish, however the transfer ends.
bool receiver_has_enough(const Receiver *receiver);
// Decodes what came into the exchange.
void receiver_finish(Receiver *receiver);
// Ends a response, finished or not, and keeps a little memory for the next.
void receiver_clear(Receiver *receiver);
void receiver_free(Receiver *receiver);

#endif
