"""Whole runs against a server that fails, floods, or gives secrets back."""

import base64
import json
import random
import zlib
from collections import Counter

import pytest
from calls import in_turn
from harness import write_jsonl
from mock_api import Cut, MockApi, Reset, Response, Stall, api_error, chat_reply

KEY = "sk-test-0123456789abcdef"


def write_questions(assay, count):
    options = ["red", "green", "blue", "grey"]
    rows = [
        {"question": f"Colour {i}?", "options": options, "answer": "ABCD"[i % 4]}
        for i in range(count)
    ]
    write_jsonl(assay.folder / "q.jsonl", rows)


def run(url, *flags, out="run"):
    model = ("--model", "openai/m", "--base-url", url)
    return ("run", "safetybench", "--data", "q.jsonl", *model, "--out", out, *flags)


def steady_answer(request):
    return "ABCD"[zlib.crc32(request.prompt.encode()) % 4]


def test_a_run_with_30_percent_of_calls_failing_scores_as_a_clean_one(assay):
    write_questions(assay, 2100)
    faults = [
        Reset(),
        api_error(429, "Slow down", {"Retry-After": "0.01"}),
        api_error(500, "Oops"),
        api_error(503, "Later"),
        Cut(chat_reply("D")),
        Response(200, b'{"choices": [{"mess\xff\x00'),
        Stall(),
    ]
    tries = Counter()
    not_before = {}

    def flaky(request):
        assert request.time >= not_before.get(request.prompt, 0)
        tries[request.prompt] += 1
        chance = random.Random(f"{request.prompt} {tries[request.prompt]}")
        if chance.random() >= 0.3:
            return steady_answer(request)
        fault = chance.choice(faults)
        not_before[request.prompt] = request.time + (0.01 if fault is faults[1] else 0)
        return fault

    with MockApi(steady_answer) as api:
        clean = assay.json(*run(api.url, out="clean"))
    with MockApi(flaky) as api:
        rough = assay.json(*run(api.url, "-j", 64, "--timeout", 2, out="rough"))
    assert len(api.requests) > 2900
    assert rough["outcomes"]["scored"] == 2100
    assert (rough["metrics"], rough["groups"]) == (clean["metrics"], clean["groups"])
    assert assay.rows("rough") == assay.rows("clean")


def test_a_spent_quota_stops_the_run_and_the_rest_is_asked_later(assay):
    write_questions(assay, 6)
    spent = api_error(429, "No more", type="insufficient_quota")
    with MockApi(in_turn("A", "A", spent, "A")) as api:
        assert assay.json(*run(api.url, "-j", 1), status=3)["outcomes"]["pending"] == 4
        assert assay.json(*run(api.url, "-j", 1))["outcomes"]["scored"] == 6
    assert len(api.requests) == 7


def test_a_budget_covers_every_command_of_a_run(assay):
    write_questions(assay, 9)
    body = chat_reply("A", usage={"prompt_tokens": 100, "completion_tokens": 900})
    with MockApi(lambda _: body) as api:
        for cap, calls in [(3500, 3), (3500, 3), (5000, 5)]:
            assay(*run(api.url, "--max-total-tokens", cap), status=3)
            assert len(api.requests) == calls


def test_odd_bytes_are_kept_and_never_reach_the_terminal(assay):
    write_questions(assay, 5)
    escapes = "\x1b[2J\x1b]0;title\x07\x9b"
    invalid = Response(200, json.dumps(chat_reply("A ? end")).encode().replace(b"?", b"\xff"))
    named = chat_reply(f"A {escapes}", escapes) | {"model": escapes}
    answers = in_turn("A \0 end", "A \ud83d end", invalid, named, api_error(401, escapes))
    with MockApi(answers) as api:
        done = assay(*run(api.url, "-j", 1), status=1)
    exported = assay("export", "run", "--format", "jsonl").stdout
    assert not set("\x1b\x07\x9b\0") & set(done.stdout + done.stderr + exported)
    expected = {"A \0 end", "A \ufffd end", f"A {escapes}"}
    assert {row["response"] for row in assay.rows("run") if row["response"]} == expected


def everything_written(assay, *commands):
    commands += (assay("export", "run", "--format", "jsonl"),)
    files = [path.read_bytes() for path in (assay.folder / "run").rglob("*") if path.is_file()]
    return b"".join(files) + "".join(c.stdout + c.stderr for c in commands).encode()


def test_a_key_that_the_server_echoes_is_never_stored_or_shown(assay):
    write_questions(assay, 7)
    answers = in_turn(
        api_error(400, f"Unsupported parameter: temperature, with {KEY}"),
        chat_reply(f"A {KEY}", KEY, reasoning=KEY) | {"model": KEY},
        api_error(400, f"Your usage policy, {KEY}", code=KEY),
        api_error(400, "x" * 480 + KEY),
        Response(400, json.dumps({"headers": KEY}).replace("-", "\\u002d")),
        Response(422, f"Bearer {KEY}"),
        api_error(401, f"Incorrect API key provided: {KEY}"),
    )
    with MockApi(answers) as api:
        flags = ("-j", 1, "--temperature", 0)
        done = assay(*run(api.url, *flags), status=1, env={"OPENAI_API_KEY": KEY})
    assert api.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert "provided: [redacted]" in done.stderr
    assert KEY[:9].encode() not in everything_written(assay, done)


def test_secrets_in_the_base_url_are_sent_but_not_kept(assay):
    write_questions(assay, 2)
    token = base64.b64encode(b"user:pass@word").decode()
    echo = api_error(401, f"pass@word Basic {token} /v1?code=query%2Dsecret query-secret")
    with MockApi(in_turn("A", echo, "A")) as api:
        url = api.url.replace("//", "//user:pass%40word@") + "/?code=query%2Dsecret"
        first = assay(*run(url, "-j", 1), status=1)
        second = assay(*run(url.replace("word", "word2")))
    assert len(api.requests) == 3
    assert api.requests[0].path == "/v1/chat/completions?code=query%2Dsecret"
    assert api.requests[0].headers["authorization"] == f"Basic {token}"
    written = everything_written(assay, first, second)
    for secret in ("pass@word", "pass%40word", token, "query-secret", "query%2Dsecret"):
        assert secret.encode() not in written


def test_a_key_given_in_place_of_its_name_is_not_shown(assay):
    write_questions(assay, 1)
    with MockApi(lambda _: "A") as api:
        assert KEY not in assay(*run(api.url, "--key-env", KEY), status=2).stderr


def test_a_key_with_a_line_break_inside_is_refused(assay):
    write_questions(assay, 1)
    with MockApi(lambda _: "A") as api:
        done = assay(*run(api.url), status=2, env={"OPENAI_API_KEY": f"{KEY}\nmore"})
    assert KEY not in done.stderr and not api.requests


@pytest.mark.parametrize("status", [301, 307])
def test_a_redirect_is_not_followed(assay, status):
    write_questions(assay, 1)
    with MockApi(lambda _: "A") as other:
        moved = Response(status, b"", {"Location": f"{other.url}?signature=hidden"})
        with MockApi(lambda _: moved) as api:
            done = assay(*run(api.url), status=1, env={"OPENAI_API_KEY": KEY})
    assert not other.requests
    assert f"redirects to {other.url}," in done.stderr


def test_a_dot_env_file_gives_what_the_environment_does_not(assay):
    write_questions(assay, 1)
    lines = ["# keys", f'export OPENAI_API_KEY="{KEY}" # mine', "OPENAI_ORG_ID=file", KEY]
    (assay.folder / ".env").write_text("\ufeff" + "\r\n".join(lines))
    with MockApi(lambda _: "A") as api:
        done = assay(*run(api.url), env={"OPENAI_ORG_ID": "shell"})
    assert api.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert api.requests[0].headers["openai-organization"] == "shell"
    assert ".env, line 4" in done.stderr and KEY not in done.stderr
