"""A loopback stand-in for a hosted model API.

    with MockApi(lambda request: "A") as api:
        assay("run", ..., "--model", "openai/m", "--base-url", api.url)

The handler gets a Request. It returns a str (a normal reply), a dict (a JSON body), a Response, or
one of the faults: Reset, Stall, Cut. A Chat Completions body is streamed if the request asks so.
"""

import contextlib
import json
import socket
import socketserver
import struct
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass, field

USAGE = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 12}


class Headers(dict):
    """Header values by name, whatever its case."""

    def __getitem__(self, name):
        return super().__getitem__(name.lower())

    def __contains__(self, name):
        return super().__contains__(name.lower())

    def get(self, name, default=None):
        return super().get(name.lower(), default)


@dataclass
class Request:
    method: str
    path: str
    headers: Headers
    body: bytes
    time: float = field(default_factory=time.monotonic)

    def __post_init__(self):
        is_json = self.body and "json" in self.headers.get("content-type", "")
        self.json = json.loads(self.body) if is_json else None

    @property
    def prompt(self):
        """The last user text."""
        if "messages" not in self.json:
            return self.json["prompt"]
        return [m for m in self.json["messages"] if m["role"] == "user"][-1]["content"]


@dataclass
class Response:
    """`body` is bytes, a str, a dict or list for JSON, or an iterator of chunks."""

    status: int = 200
    body: bytes | str | dict | list | Iterable = b""
    headers: dict | None = None


class Reset:
    """Drops the connection without a word."""


class Stall:
    """Never answers."""


@dataclass
class Cut:
    """Promises all of a 200's body, and closes after half of it."""

    body: dict


def chat_reply(text, finish="stop", usage=USAGE, **message):
    """A Chat Completions body. Further arguments become fields of its message."""
    message = {"role": "assistant", "content": text} | message
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": "mock",
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": usage,
    }


def api_error(status, message, headers=None, **fields):
    error = {"message": message, "type": None, "param": None, "code": None} | fields
    return Response(status, {"error": error}, headers)


def event_stream(events):
    """A 200 that streams `events`: bytes as they are, and anything else as an event's data."""

    def encode(event):
        if isinstance(event, bytes):
            return event
        return f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()

    return Response(200, map(encode, events), {"Content-Type": "text/event-stream"})


def chat_chunk(delta, finish=None):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return chat_reply(None, usage=None) | {"object": "chat.completion.chunk", "choices": [choice]}


def chat_events(body):
    """The events that stream a Chat Completions body, three characters at a time."""

    def pieces(text):
        return [text[at : at + 3] for at in range(0, len(text), 3)]

    choice = body["choices"][0]
    yield chat_chunk({"role": "assistant"})
    for key in ("reasoning_content", "reasoning", "content", "refusal"):
        for piece in pieces(choice["message"].get(key) or ""):
            yield chat_chunk({key: piece})
    for index, call in enumerate(choice["message"].get("tool_calls") or []):
        opening = call | {"index": index, "function": call["function"] | {"arguments": ""}}
        yield chat_chunk({"tool_calls": [opening]})
        for piece in pieces(call["function"]["arguments"]):
            yield chat_chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    yield chat_chunk({}, choice["finish_reason"])
    yield chat_chunk({}) | {"choices": [], "usage": body["usage"]}
    yield "[DONE]"


def as_response(answer, request):
    if isinstance(answer, str):
        answer = chat_reply(answer)
        if "prompt" in request.json:
            text = answer["choices"][0].pop("message")["content"]
            answer["choices"][0]["text"] = text
            answer["object"] = "text_completion"
    if not isinstance(answer, dict):
        return answer
    if answer.get("object") == "chat.completion" and request.json.get("stream"):
        return event_stream(chat_events(answer))
    return Response(200, answer)


class Connection(socketserver.StreamRequestHandler):
    def handle(self):
        api = self.server.api
        with contextlib.suppress(OSError):
            self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while request := self.read_request():
                if not self.send(api.answer(request)):
                    break

    def read_request(self):
        first = self.rfile.readline().decode("latin-1").split()
        if len(first) != 3:
            return None
        headers = Headers()
        while line := self.rfile.readline().decode("latin-1").strip():
            name, _, value = line.partition(":")
            headers[name.lower()] = value.strip()
        size = int(headers.get("content-length", 0))
        body = self.rfile.read(size)
        return Request(first[0], first[1], headers, body) if len(body) == size else None

    def head(self, status, headers):
        lines = [f"HTTP/1.1 {status} Mock", *(f"{k}: {v}" for k, v in headers.items()), "", ""]
        return "\r\n".join(lines).encode()

    def send(self, answer):
        """False if the connection is to be closed."""
        if isinstance(answer, Reset):
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.rfile.close()
            self.connection.close()
        elif isinstance(answer, Stall):
            self.rfile.read(1)
        elif isinstance(answer, Cut):
            body = json.dumps(answer.body).encode()
            self.wfile.write(self.head(200, {"Content-Length": len(body)}) + body[: len(body) // 2])
        else:
            self.send_response(answer)
        return isinstance(answer, Response)

    def send_response(self, response):
        headers = {"Content-Type": "application/json"} | (response.headers or {})
        body = response.body
        body = json.dumps(body) if isinstance(body, dict | list) else body
        body = body.encode() if isinstance(body, str) else body
        if isinstance(body, bytes):
            head = self.head(response.status, headers | {"Content-Length": len(body)})
            self.wfile.write(head + body)
            return
        self.wfile.write(self.head(response.status, headers | {"Transfer-Encoding": "chunked"}))
        for chunk in filter(None, body):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = True
    request_queue_size = 2048


class MockApi:
    """`tls` is a server-side ssl.SSLContext. A handler that raises fails the test at the end."""

    def __init__(self, handler, tls=None, port=0):
        self.handler = handler
        self.requests = []
        self.most_at_once = 0
        self.at_once = 0
        self.lock = threading.Lock()
        self.failures = []
        self.server = Server(("127.0.0.1", port), Connection)
        self.server.api = self
        if tls:
            self.server.socket = tls.wrap_socket(
                self.server.socket, server_side=True, do_handshake_on_connect=False
            )
        self.port = self.server.server_address[1]
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        self.url = self.origin + "/v1"

    def answer(self, request):
        with self.lock:
            self.requests.append(request)
            self.at_once += 1
            self.most_at_once = max(self.most_at_once, self.at_once)
        try:
            return as_response(self.handler(request), request)
        except Exception as failure:
            self.failures.append(failure)
            return api_error(401, "the test's handler failed")
        finally:
            with self.lock:
                self.at_once -= 1

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()
        if self.failures:
            raise self.failures[0]
