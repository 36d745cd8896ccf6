// Our own llama-server: its Chat Completions, and its native route for log-probabilities.
#include "model/dialects/chat.h"
#include "model/dialects/tools_in_words.h"

enum { NEXT_TOKENS = 100 };

static void route(const Exchange *exchange, Buffer *url) {
    buffer_append_text(url, exchange->request->wants_next_token ? "/completion"
                                                                : "/v1/chat/completions");
}

static void encode(const Exchange *exchange, JsonWriter *json) {
    if (tools_in_words_apply(exchange)) {
        tools_in_words_encode(exchange, json);
        return;
    }
    if (!exchange->request->wants_next_token) {
        chat_encode(exchange, json);
        return;
    }
    chat_put_plain_prompt(exchange, json);
    json_put_int(json, "n_predict", 1);
    json_put_int(json, "n_probs", NEXT_TOKENS);
    // The chances are those before sampling. The token itself is forced, because the server gives
    // none at all after a token that is half a character.
    json_put_text(json, "grammar", "root ::= \"A\"");
}

static void decode(Exchange *exchange, json_t *root) {
    if (!exchange->request->wants_next_token || json_object_get(root, "error")) {
        chat_decode(exchange, root);
        if (tools_in_words_apply(exchange)) {
            tools_in_words_decode(exchange);
        }
        return;
    }
    Reply *reply = &exchange->reply;
    reply->usage.input_tokens = exchange_count(root, "tokens_evaluated");
    reply->usage.output_tokens = exchange_count(root, "tokens_predicted");
    exchange->has_usage = true;
    chat_read_next_tokens(exchange, json_at(root, "completion_probabilities.0.top_logprobs"));
}

const Dialect llama_dialect = {
    .prepare = chat_prepare,
    .route = route,
    .encode = encode,
    .decode = decode,
    .absorb = chat_absorb,
    .gives_next_token = true,
    .takes_tools = true,
};
