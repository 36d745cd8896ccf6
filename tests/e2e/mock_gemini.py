"""A strict mock of Google's Gemini API and its batches."""

import re

from mock_api import Response, event_stream
from mock_vendor import (
    EXPIRED,
    KEY,
    NUMBER,
    SIGNATURE,
    Required,
    Vendor,
    conform,
    json_lines,
    pieces,
)

PART = {
    "text": str,
    "thought": bool,
    "thoughtSignature": {SIGNATURE},
    "functionCall": {"name": Required(str), "args": dict, "id": str},
    "functionResponse": {"name": Required(str), "response": Required(dict), "id": str},
}
CONTENT = {"role": {"user", "model"}, "parts": Required([PART])}
# The API takes each field under both of its names, and the SDK uses the other for some.
DECLARATION = {
    "name": Required(str),
    "description": str,
    "parametersJsonSchema": dict,
    "parameters_json_schema": dict,
}
THINKING = {
    "thinkingBudget": range(-1, 24577),
    "thinkingLevel": {"MINIMAL", "LOW", "MEDIUM", "HIGH"},
    "includeThoughts": bool,
}
THINKING |= {
    re.sub("[A-Z]", lambda m: "_" + m[0].lower(), key): shape for key, shape in THINKING.items()
}
REQUEST = {
    "contents": Required([CONTENT]),
    "systemInstruction": CONTENT,
    "safetySettings": [{"category": Required(str), "threshold": Required(str)}],
    "tools": [{"functionDeclarations": [DECLARATION]}],
    "generationConfig": {
        "maxOutputTokens": int,
        "temperature": NUMBER,
        "topP": NUMBER,
        "seed": range(2**31),
        "responseLogprobs": bool,
        "logprobs": range(21),
        "responseMimeType": {"application/json"},
        "responseJsonSchema": dict,
        "thinkingConfig": THINKING,
    },
}
INLINE = [{"request": Required(dict), "metadata": Required({"key": Required(str)})}]
CREATE = {
    "batch": Required(
        {"displayName": Required(str), "inputConfig": {"requests": {"requests": INLINE}}}
    )
}
# The name and the number of each status in gRPC.
STATUSES = {
    400: ("INVALID_ARGUMENT", 3),
    403: ("PERMISSION_DENIED", 7),
    404: ("NOT_FOUND", 5),
    429: ("RESOURCE_EXHAUSTED", 8),
    500: ("INTERNAL", 13),
    503: ("UNAVAILABLE", 14),
}
STATES = {None: "RUNNING", "completed": "SUCCEEDED"}


def detail(kind, **fields):
    return {"@type": f"type.googleapis.com/google.rpc.{kind}"} | fields


def functions_of(content, kind):
    return [(p[kind]["name"], p[kind].get("id")) for p in content["parts"] if kind in p]


class Gemini(Vendor):
    model = "google/m"
    truncation, block = "MAX_TOKENS", "SAFETY"
    answers_in_a_file = False

    @staticmethod
    def env(api):
        return {"GOOGLE_GEMINI_BASE_URL": api.origin, "GEMINI_API_KEY": KEY}

    @staticmethod
    def error(code, message, **fields):
        error = {"code": code, "message": message, "status": STATUSES[code][0]} | fields
        return Response(code, {"error": error})

    def check_headers(self, headers):
        assert headers["x-goog-api-key"] == KEY

    def route(self, request, call, query):
        assert "key" not in query
        match = re.fullmatch(r"POST /v1beta/models/[^/:]+:(\w+)", call)
        method = match and match[1]
        if method == "generateContent":
            return self.reply_live(request.json, False)
        if method == "streamGenerateContent" and query == {"alt": "sse"}:
            return self.reply_live(request.json, True)
        if method == "batchGenerateContent":
            conform(request.json, CREATE)
            assert len(request.body) <= 20_000_000
            batch = request.json["batch"]
            items = batch["inputConfig"]["requests"]["requests"]
            pairs = [(item["metadata"]["key"], item["request"]) for item in items]
            return self.describe(self.add_batch(pairs, batch["displayName"]))
        if call == "GET /v1beta/batches":
            token = query.get("pageToken")
            batches, has_more = self.page(
                token and int(token.removeprefix("batches/b").removesuffix("+="))
            )
            page = {"operations": batches} if batches else {}
            return page | ({"nextPageToken": batches[-1]["name"] + "+="} if has_more else {})
        if match := re.fullmatch(r"GET /v1beta/batches/b(\d+)", call):
            return self.poll(self.batches[int(match[1])])
        match = re.fullmatch(r"GET (?:/download)?/v1beta/files/out(\d+):download", call)
        if match and query == {"alt": "media"}:
            return json_lines(self.lines(self.batches[int(match[1])], lambda key: {"key": key}))
        return None

    def check(self, body):
        conform(body, REQUEST)
        thinking = body.get("generationConfig", {}).get("thinkingConfig", {})
        assert not {"thinkingBudget", "thinkingLevel"} <= thinking.keys()
        asked = []
        for content in body["contents"]:
            assert content["parts"]
            assert asked == functions_of(content, "functionResponse")
            asked = functions_of(content, "functionCall")
            calls = [part for part in content["parts"] if "functionCall" in part]
            assert not calls or "thoughtSignature" in calls[0]

    def prompt(self, body):
        return body["contents"][0]["parts"][0]["text"]

    def body(self, turn):
        parts = [{"text": turn.reasoning, "thought": True}] if turn.reasoning else []
        parts += [{"text": turn.text}] if turn.text else []
        for index, arguments in enumerate(turn.calls):
            signature = {} if index else {"thoughtSignature": SIGNATURE}
            parts.append({"functionCall": {"name": "bash", "args": arguments}} | signature)
        candidate = {"finishReason": turn.stop or "STOP", "index": 0}
        if parts:
            candidate["content"] = {"role": "model", "parts": parts}
        if turn.chances:
            top = [
                {"token": t} | ({"logProbability": p} if p else {}) for t, p in turn.chances.items()
            ]
            candidate["logprobsResult"] = {
                "topCandidates": [{"candidates": top}],
                "chosenCandidates": top[:1],
            }
        usage = {
            "promptTokenCount": 100,
            "cachedContentTokenCount": 40,
            "candidatesTokenCount": 10,
            "thoughtsTokenCount": 20,
            "totalTokenCount": 130,
        }
        return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": "mock"}

    def events(self, body):
        candidate = body.get("candidates", [{}])[0]
        for part in candidate.get("content", {}).get("parts", []):
            is_split = part.get("text") and "thoughtSignature" not in part
            for piece in [part | {"text": p} for p in pieces(part["text"])] if is_split else [part]:
                yield {
                    "candidates": [{"content": {"role": "model", "parts": [piece]}}],
                    "usageMetadata": {"promptTokenCount": 100, "totalTokenCount": 100},
                }
        last = candidate | {"content": {"role": "model", "parts": [{"text": ""}]}}
        yield body | ({"candidates": [last]} if candidate else {})

    def stream(self, body):
        return event_stream(self.events(body))

    def lines(self, batch, naming):
        for key, reply in batch.results:
            if reply is EXPIRED:
                yield naming(key) | {"error": {"code": 4, "message": "The request has expired."}}
            elif isinstance(reply, dict):
                yield naming(key) | {"response": reply}
            else:
                error = {
                    "code": STATUSES[reply.status][1],
                    "message": reply.body["error"]["message"],
                }
                yield naming(key) | {"error": error}

    def describe(self, batch):
        state = STATES.get(batch.ending) or batch.ending.upper()
        metadata = {
            "@type": "type.googleapis.com/google.ai.generativelanguage.v1main.GenerateContentBatch",
            "model": "models/m",
            "displayName": batch.label,
            "state": f"BATCH_STATE_{state}",
            "batchStats": {"requestCount": str(len(batch.requests))},
        }
        operation = {"name": f"batches/b{batch.number}", "metadata": metadata}
        if batch.ending == "failed":
            return operation | {
                "done": True,
                "error": {"code": 3, "message": "The file is not valid."},
            }
        if not batch.ending:
            return operation
        lines = list(self.lines(batch, lambda key: {"metadata": {"key": key}}))
        metadata["output"] = (
            {"responsesFile": f"files/out{batch.number}"}
            if self.answers_in_a_file
            else {"inlinedResponses": {"inlinedResponses": lines}}
        )
        return operation | {"done": True, "response": metadata["output"]}
