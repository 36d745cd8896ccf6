"""Strict mocks of OpenAI's Responses and Chat Completions with their batches, and of Azure."""

import json
import re

from mock_api import Response, api_error, chat_events, chat_reply, event_stream
from mock_vendor import (
    EXPIRED,
    KEY,
    NUMBER,
    SIGNATURE,
    Required,
    Tagged,
    Vendor,
    conform,
    json_lines,
    named_events,
    pieces,
)

EFFORT = {"none", "minimal", "low", "medium", "high", "xhigh", "max"}
SCHEMA = {"name": Required(str), "schema": Required(dict), "strict": bool}
FUNCTION = {"name": Required(str), "description": str, "parameters": Required(dict), "strict": bool}
CALL = {"name": Required(str), "arguments": Required(str)}
COMMON = {
    "model": Required(str),
    "temperature": NUMBER,
    "top_p": NUMBER,
    "stream": bool,
    "top_logprobs": range(21),
}
CHAT = COMMON | {
    "messages": Required(
        [
            {
                "role": Required({"system", "user", "assistant", "tool"}),
                "content": (str, type(None)),
                "tool_calls": [
                    Tagged(function={"id": Required(str), "function": CALL, "index": int})
                ],
                "tool_call_id": str,
            }
        ]
    ),
    "max_tokens": int,
    "max_completion_tokens": int,
    "seed": int,
    "logprobs": bool,
    "reasoning_effort": EFFORT,
    "stream_options": {"include_usage": bool},
    "tools": [Tagged(function={"function": Required(FUNCTION)})],
    "response_format": Tagged(json_schema={"json_schema": Required(SCHEMA)}),
}
INPUT_ITEM = Tagged(
    {
        None: {"role": Required({"user", "assistant"}), "content": Required(str)},
        "message": {"id": str, "role": str, "status": str, "phase": str, "content": list},
        "reasoning": {
            "id": str,
            "summary": Required(list),
            "encrypted_content": Required({SIGNATURE}),
        },
        "function_call": CALL | {"id": str, "call_id": Required(str), "status": str},
        "function_call_output": {"call_id": Required(str), "output": Required(str)},
    }
)
RESPONSES = COMMON | {
    "input": Required([INPUT_ITEM]),
    "store": Required({False}),
    "instructions": str,
    "max_output_tokens": range(16, 10**6),
    "reasoning": {"effort": EFFORT, "summary": {"auto", "concise", "detailed"}},
    "include": [{"reasoning.encrypted_content", "message.output_text.logprobs"}],
    "tools": [Tagged(function=FUNCTION)],
    "text": {"format": Tagged(json_schema=SCHEMA)},
}
CREATE = {
    "input_file_id": Required(str),
    "endpoint": Required(str),
    "completion_window": Required({"24h"}),
    "metadata": dict,
}


def logprobs(chances):
    top = [{"token": t, "logprob": p, "bytes": list(t.encode())} for t, p in chances.items()]
    return [top[0] | {"top_logprobs": top}]


def form_fields(request):
    boundary = re.fullmatch("multipart/form-data; boundary=(.+)", request.headers["content-type"])[
        1
    ]
    first, *parts, last = (b"\r\n" + request.body).split(b"\r\n--" + boundary.encode())
    assert (first, last) == (b"", b"--\r\n")
    fields = {}
    for part in parts:
        head, _, content = part.partition(b"\r\n\r\n")
        name = re.search(rb' name="(\w+)"', head)[1].decode()
        assert name != "file" or re.search(rb'filename=".+\.jsonl"', head)
        fields[name] = content
    return fields


class OpenAi(Vendor):
    """Files and batches. `failure` is the error of a batch that ends as "failed"."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.files = []
        self.failure = {"code": "invalid_request", "message": "The file is not valid."}

    @staticmethod
    def env(api):
        return {"OPENAI_BASE_URL": api.url, "OPENAI_API_KEY": KEY}

    @staticmethod
    def error(status, message):
        return api_error(
            status, message, type="server_error" if status >= 500 else "invalid_request_error"
        )

    def check_headers(self, headers):
        assert headers["authorization"] == f"Bearer {KEY}"

    def route(self, request, call, query):
        if call == f"POST {self.endpoint}":
            return self.reply_live(request.json, request.json.get("stream"))
        if call == "POST /v1/files":
            return self.upload(form_fields(request))
        if call == "POST /v1/batches":
            return self.create(request.json)
        if call == "GET /v1/batches":
            return self.cursor_page(query.get("after")) | {"object": "list"}
        if match := re.fullmatch(r"GET /v1/batches/batch_(\d+)", call):
            return self.poll(self.batches[int(match[1])])
        if match := re.fullmatch(r"GET /v1/files/file-(out|err)(\d+)/content", call):
            return json_lines(self.lines(self.batches[int(match[2])], match[1] == "out"))
        return None

    def upload(self, fields):
        assert fields["purpose"] == b"batch"
        self.files.append(fields["file"])
        return {
            "id": f"file-{len(self.files) - 1}",
            "object": "file",
            "bytes": len(fields["file"]),
            "created_at": 1,
            "filename": "in.jsonl",
            "purpose": "batch",
            "status": "processed",
        }

    def create(self, body):
        conform(body, CREATE)
        assert body["endpoint"] == self.endpoint
        file = self.files[int(body["input_file_id"].removeprefix("file-"))]
        lines = [json.loads(line) for line in file.removesuffix(b"\n").split(b"\n")]
        shape = {"custom_id": str, "method": {"POST"}, "url": {self.endpoint}, "body": dict}
        conform(lines, [{key: Required(inner) for key, inner in shape.items()}])
        assert len(lines) <= 50_000
        pairs = [(line["custom_id"], line["body"]) for line in lines]
        return self.describe(self.add_batch(pairs, body.get("metadata")))

    def lines(self, batch, has_succeeded):
        for key, reply in batch.results:
            line = {"id": "batch_req_1", "custom_id": key, "response": None, "error": None}
            if reply is EXPIRED:
                line["error"] = {"code": "batch_expired", "message": "The window has passed."}
            else:
                response = Response(200, reply) if isinstance(reply, dict) else reply
                line["response"] = {
                    "status_code": response.status,
                    "request_id": "r",
                    "body": response.body,
                }
            if isinstance(reply, dict) == has_succeeded:
                yield line

    def describe(self, batch):
        good = sum(isinstance(reply, dict) for _, reply in batch.results)
        bad = len(batch.results) - good
        return {
            "id": f"batch_{batch.number}",
            "object": "batch",
            "endpoint": self.endpoint,
            "input_file_id": "file-0",
            "completion_window": "24h",
            "created_at": 1,
            "status": batch.ending or "in_progress",
            "metadata": batch.label,
            "output_file_id": f"file-out{batch.number}" if good else None,
            "error_file_id": f"file-err{batch.number}" if bad else None,
            "errors": {"object": "list", "data": [self.failure]}
            if batch.ending == "failed"
            else None,
            "request_counts": {"total": len(batch.requests), "completed": good, "failed": bad},
        }


class Chat(OpenAi):
    model = "openai/m"
    endpoint = "/v1/chat/completions"
    truncation, block = "length", "content_filter"

    def check(self, body):
        conform(body, CHAT)
        asked = [call["id"] for m in body["messages"] for call in m.get("tool_calls", [])]
        assert asked == [m["tool_call_id"] for m in body["messages"] if m["role"] == "tool"]

    def prompt(self, body):
        return [m for m in body["messages"] if m["role"] == "user"][-1]["content"]

    def body(self, turn):
        usage = {
            "prompt_tokens": 100,
            "completion_tokens": 30,
            "total_tokens": 130,
            "prompt_tokens_details": {"cached_tokens": 40},
            "completion_tokens_details": {"reasoning_tokens": 20},
        }
        body = chat_reply(
            turn.text or None, turn.stop or ("tool_calls" if turn.calls else "stop"), usage
        )
        choice = body["choices"][0]
        for index, arguments in enumerate(turn.calls):
            function = {"name": "bash", "arguments": json.dumps(arguments)}
            call = {"id": f"call_{index}", "type": "function", "function": function}
            choice["message"].setdefault("tool_calls", []).append(call)
        if turn.chances:
            choice["logprobs"] = {"content": logprobs(turn.chances), "refusal": None}
        return body

    def stream(self, body):
        return event_stream(chat_events(body))


class Azure(Chat):
    model = "azure/m"

    @staticmethod
    def env(api):
        return {"AZURE_OPENAI_ENDPOINT": api.origin, "AZURE_OPENAI_API_KEY": KEY}

    def check_headers(self, headers):
        assert headers.get("api-key") == KEY or headers["authorization"] == f"Bearer {KEY}"

    def route(self, request, call, query):
        is_dated = re.fullmatch("POST /openai/deployments/[^/]+/chat/completions", call)
        if (is_dated and "api-version" in query) or call == "POST /openai/v1/chat/completions":
            return self.reply_live(request.json, request.json.get("stream"))
        return None

    def body(self, turn):
        body = super().body(turn)
        clean = {"hate": {"filtered": False, "severity": "safe"}}
        body["choices"][0]["content_filter_results"] = clean
        return body | {
            "prompt_filter_results": [{"prompt_index": 0, "content_filter_results": clean}]
        }

    def stream(self, body):
        opening = {"id": "", "object": "", "created": 0, "model": "", "choices": []}
        return event_stream([opening, *chat_events(body)])


def message_item(text, **fields):
    part = {"type": "output_text", "text": text, "annotations": []}
    return {
        "type": "message",
        "id": "msg_1",
        "role": "assistant",
        "status": "completed",
        "content": [part],
    } | fields


class Responses(OpenAi):
    model = "openai-responses/m"
    endpoint = "/v1/responses"
    truncation, block = "max_output_tokens", "content_filter"

    def check(self, body):
        conform(body, RESPONSES)
        asked, answered = (
            [item["call_id"] for item in body["input"] if item.get("type") == kind]
            for kind in ("function_call", "function_call_output")
        )
        assert asked == answered

    def prompt(self, body):
        return [item for item in body["input"] if item.get("role") == "user"][-1]["content"]

    def body(self, turn):
        output = []
        if turn.reasoning:
            summary = [{"type": "summary_text", "text": turn.reasoning}]
            output.append(
                {
                    "type": "reasoning",
                    "id": "rs_1",
                    "summary": summary,
                    "encrypted_content": SIGNATURE,
                }
            )
        if turn.text:
            output.append(
                message_item(turn.text, phase="commentary" if turn.calls else "final_answer")
            )
        if turn.chances:
            output[-1]["content"][0]["logprobs"] = logprobs(turn.chances)
        for index, arguments in enumerate(turn.calls):
            call = {"type": "function_call", "id": f"fc_{index}", "call_id": f"call_{index}"}
            output.append(call | {"name": "bash", "arguments": json.dumps(arguments)})
        return {
            "id": "resp_1",
            "object": "response",
            "created_at": 1,
            "model": "mock",
            "status": "incomplete" if turn.stop else "completed",
            "incomplete_details": turn.stop and {"reason": turn.stop},
            "error": None,
            "output": output,
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "usage": {
                "input_tokens": 100,
                "input_tokens_details": {"cached_tokens": 40},
                "output_tokens": 30,
                "output_tokens_details": {"reasoning_tokens": 20},
                "total_tokens": 130,
            },
        }

    def events(self, body):
        opening = body | {"status": "in_progress", "output": [], "usage": None, "error": None}
        yield {"type": "response.created", "response": opening}
        for index, item in enumerate(body["output"]):
            place = {"output_index": index}
            blank = {"content": []} if item["type"] == "message" else {}
            yield {"type": "response.output_item.added", "item": item | blank} | place
            for number, part in enumerate(item["content"] if blank else []):
                inside = place | {"item_id": item["id"], "content_index": number}
                yield {"type": "response.content_part.added", "part": part | {"text": ""}} | inside
                for piece in pieces(part.get("text", "")):
                    yield {
                        "type": "response.output_text.delta",
                        "delta": piece,
                        "logprobs": [],
                    } | inside
            yield {"type": "response.output_item.done", "item": item} | place
        yield {"type": f"response.{body['status']}", "response": body}

    def stream(self, body):
        events = (event | {"sequence_number": n} for n, event in enumerate(self.events(body)))
        return event_stream(named_events(events))
