"""What the strict mocks of the vendors' APIs share. Each is a handler for MockApi.

    vendor = Anthropic(lambda asked: Turn("B", reasoning="Hm"))
    with MockApi(vendor) as api: ...

`answer` gets an Asked. It returns a str or a Turn, which the vendor puts into its own format; a
dict, which is a whole body; or anything else that MockApi takes. A request that breaks the
documented format fails the test.
"""

import json
import threading
from dataclasses import dataclass, field
from urllib.parse import parse_qs, urlsplit

from mock_api import Response

KEY = "key-for-the-mock"
SIGNATURE = "c2lnbmF0dXJl"
# Every mock reports these counts, each in its own way.
COUNTS = {"input_tokens": 100, "cached_tokens": 40, "output_tokens": 30, "reasoning_tokens": 20}
# Answers for a request in a batch.
EXPIRED, MISSING = object(), object()


@dataclass
class Turn:
    text: str = ""
    reasoning: str = ""
    calls: tuple = ()  # the arguments of each call to bash
    stop: str | None = None  # in the vendor's words
    chances: dict | None = None


@dataclass
class Asked:
    prompt: str
    json: dict


@dataclass
class Batch:
    number: int
    requests: dict  # bodies by id
    label: object = None
    polls: int = 0
    ending: str | None = None
    results: list = field(default_factory=list)


class Required:
    def __init__(self, shape):
        self.shape = shape


class Tagged(dict):
    """Shapes by the value of "type"."""


NUMBER = (int, float)


def conform(value, shape, path="body"):
    """A shape is a type, a set or range of values, [item], {key: shape}, or a tuple of choices."""
    if isinstance(shape, Required):
        conform(value, shape.shape, path)
    elif isinstance(shape, tuple):
        kinds = [type(s) if isinstance(s, list | dict) else s for s in shape]
        kinds = [dict if kind is Tagged else kind for kind in kinds]
        assert type(value) in kinds, f"{path} is {value!r}"
        conform(value, shape[kinds.index(type(value))], path)
    elif isinstance(shape, Tagged):
        assert value.get("type") in shape, f"{path} has the type {value.get('type')!r}"
        conform(value, shape[value.get("type")] | {"type": str}, path)
    elif isinstance(shape, dict):
        assert isinstance(value, dict), f"{path} is not an object"
        assert value.keys() <= shape.keys(), f"{path} has {value.keys() - shape.keys()}"
        for key, inner in shape.items():
            if key in value:
                conform(value[key], inner, f"{path}.{key}")
            else:
                assert not isinstance(inner, Required), f"{path} lacks {key}"
    elif isinstance(shape, list):
        assert isinstance(value, list), f"{path} is not a list"
        for index, item in enumerate(value):
            conform(item, shape[0], f"{path}.{index}")
    elif isinstance(shape, set | range):
        assert value in shape and not isinstance(value, float), f"{path} is {value!r}"
    else:
        assert type(value) is shape, f"{path} is {value!r}"


def pieces(text):
    return [text[at : at + 3] for at in range(0, len(text), 3)]


def named_events(events):
    """Server-sent events that carry their type as their name."""
    for event in events:
        yield f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode()


def json_lines(rows):
    body = b"".join(
        row if isinstance(row, bytes) else json.dumps(row).encode() + b"\n" for row in rows
    )
    return Response(200, body, {"Content-Type": "application/binary"})


class Vendor:
    """A batch ends at its second poll, as `ending` says, unless `is_held`."""

    def __init__(self, answer=lambda _: "A"):
        self.answer = answer
        self.batches = []
        self.live = []  # the bodies that came outside a batch
        self.is_held = False
        self.ending = "completed"
        self.page_size = 100
        self.lock = threading.RLock()

    def __call__(self, request):
        url = urlsplit(request.path)
        query = {name: values[0] for name, values in parse_qs(url.query).items()}
        self.check_headers(request.headers)
        with self.lock:
            answer = self.route(request, f"{request.method} {url.path}", query)
        assert answer is not None, f"no such route: {request.method} {request.path}"
        return Response(200, answer) if isinstance(answer, dict) else answer

    def reply(self, body):
        answer = self.answer(Asked(self.prompt(body), body))
        answer = Turn(answer) if isinstance(answer, str) else answer
        return self.body(answer) if isinstance(answer, Turn) else answer

    def reply_live(self, body, streams):
        self.check(body)
        self.live.append(body)
        reply = self.reply(body)
        return self.stream(reply) if streams and isinstance(reply, dict) else reply

    def add_batch(self, pairs, label=None):
        requests = dict(pairs)
        assert 0 < len(requests) == len(pairs), "the ids of a batch must differ"
        for body in requests.values():
            assert not body.get("stream")
            self.check(body)
        self.batches.append(Batch(len(self.batches), requests, label))
        return self.batches[-1]

    def poll(self, batch):
        batch.polls += 1
        if batch.polls > 1 and not self.is_held and not batch.ending:
            batch.ending = self.ending
            if batch.ending != "failed":
                replies = [(key, self.reply(body)) for key, body in batch.requests.items()]
                batch.results = [pair for pair in reversed(replies) if pair[1] is not MISSING]
        return self.describe(batch)

    def page(self, after):
        """The batches after the one with that number, newest first, and whether more follow."""
        older = self.batches[::-1] if after is None else self.batches[:after][::-1]
        return [self.poll(b) for b in older[: self.page_size]], len(older) > self.page_size

    def cursor_page(self, after):
        data, has_more = self.page(after and int(after.rpartition("_")[2]))
        first, last = (data[0]["id"], data[-1]["id"]) if data else (None, None)
        return {"data": data, "has_more": has_more, "first_id": first, "last_id": last}
