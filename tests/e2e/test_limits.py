"""Concurrency, rates, budgets, prices and the choice of provider."""

import json
import threading

import pytest
from calls import call_mock, call_model
from harness import write_jsonl
from mock_api import api_error, chat_reply


def costing(tokens_in, tokens_out):
    usage = {"prompt_tokens": tokens_in, "completion_tokens": tokens_out}
    return lambda _: chat_reply("A", usage=usage)


def own_models(assay, entries):
    (assay.folder / "models.json").write_text(json.dumps(entries))
    assay.env["ASSAY_MODELS"] = "models.json"


def test_every_connection_is_used_and_no_more(assay):
    together = threading.Barrier(200, timeout=60)

    def handler(_):
        together.wait()
        return "A"

    result = call_mock(assay, handler, prompts=range(400), connections=200)
    assert (result.most_at_once, result.statuses) == (200, ["answered"] * 400)


def test_a_server_that_takes_few_calls_at_once_gets_few(assay):
    places = threading.Semaphore(3)

    def handler(_):
        if not places.acquire(blocking=False):
            return api_error(429, "Too many", {"retry-after-ms": "1"})
        threading.Event().wait(0.005)
        places.release()
        return "A"

    result = call_mock(assay, handler, prompts=range(300), connections=32)
    assert result.statuses == ["answered"] * 300
    assert result.failed_requests < 300  # thousands, if the limit stayed at 32


@pytest.mark.parametrize("rate", [{"requests_per_minute": 1200}, {"tokens_per_minute": 120_000}])
def test_rates(assay, rate):
    result = call_mock(assay, costing(90, 10), prompts=range(12), connections=1, **rate)
    assert result.requests[-1].time - result.requests[0].time > 0.4


@pytest.mark.parametrize("max_tokens", [0, 50, 5000])
def test_a_cap_on_tokens_is_filled_and_not_passed(assay, max_tokens):
    plan = {"prompts": range(100, 200), "max_tokens": max_tokens, "max_total_tokens": 1050}
    result = call_mock(assay, costing(60, 40), status=3, **plan)
    assert (result.tokens, len(result.requests)) == (1000, 10)
    assert "raise --max-total-tokens" in result.stderr


def test_a_cap_on_cost(assay):
    own_models(assay, {"openai/m": {"price": {"input": 100, "output": 1000}}})
    result = call_mock(assay, costing(100, 10), prompts=range(100, 200), max_cost=0.1, status=3)
    assert result.cost_usd == pytest.approx(0.1)


def test_a_cap_holds_when_the_server_counts_nothing(assay):
    body = chat_reply("word " * 80, usage=None)
    result = call_mock(
        assay, lambda _: body, "openai/gpt-4o", prompts=range(99), max_total_tokens=500, status=3
    )
    assert len(result.requests) == 4
    assert result.reply["cost_usd"] is None


def test_a_cap_on_cost_needs_a_price(assay):
    result = call_mock(assay, lambda _: "A", max_cost=1, status=2)
    assert "price of openai/m is unknown" in result.stderr and not result.requests


def test_the_charge_that_a_server_names_is_the_cost(assay):
    body = chat_reply("A", usage={"prompt_tokens": 1, "completion_tokens": 1, "cost": 0.25})
    assert call_mock(assay, lambda _: body, "openrouter/a/b").reply["cost_usd"] == 0.25


def test_shipped_quirks_apply_and_the_user_can_undo_them(assay):
    plan = {"model": "openai/o3", "temperature": 0, "max_tokens": 9}
    result = call_mock(assay, lambda _: "A", **plan)
    assert result.requests[0].json.keys() == {"model", "messages", "max_completion_tokens"}
    assert list(result.dropped) == ["temperature"]

    own_models(assay, {"x|openai/o*": {"refuses": [], "price": None}})
    result = call_mock(assay, lambda _: "A", **plan)
    assert (result.requests[0].json["temperature"], result.reply["cost_usd"]) == (0, None)


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"prise": {}}, "did you mean 'price'"),
        ({"price": {"input": 1}}, '"price" must be'),
        ({"price": {"input": 1, "output": -1}}, '"price" must be'),
        ({"refuses": ["heat"]}, "unknown setting 'heat'"),
    ],
)
def test_a_bad_entry_is_named(assay, entry, words):
    own_models(assay, {"openai/m": entry})
    stderr = call_mock(assay, lambda _: "A", status=2).stderr
    assert "models.json" in stderr and words in stderr


@pytest.mark.parametrize("preset", ["openrouter", "deepseek", "xai", "vllm", "ollama"])
def test_a_preset_sends_its_own_key_only(assay, preset):
    env = {"OPENAI_API_KEY": "sk-other", "OPENAI_ORG_ID": "org"}
    (request,) = call_mock(assay, lambda _: "A", f"{preset}/a/b:c", env=env, max_tokens=9).requests
    assert (request.json["model"], request.json["max_tokens"]) == ("a/b:c", 9)
    assert not {"authorization", "openai-organization"} & request.headers.keys()

    env[f"{preset.upper()}_API_KEY"] = "sk-own"
    (request,) = call_mock(assay, lambda _: "A", f"{preset}/m", env=env).requests
    assert request.headers["authorization"] == "Bearer sk-own"


@pytest.mark.parametrize(
    ("model", "plan", "status", "words"),
    [
        ("opnai/m", {}, 2, "did you mean 'openai'"),
        ("gpt-4o", {}, 2, "PROVIDER/NAME"),
        ("openai/", {}, 2, "write openai/NAME"),
        ("xai/m", {}, 1, "set XAI_API_KEY"),
        ("openai/m", {"base_url": "localhost:8000/v1"}, 2, "must start with http://"),
        ("openai/m", {"stream": "yes"}, 2, "on or off"),
    ],
)
def test_what_cannot_be_opened(assay, model, plan, status, words):
    assert words in call_model(assay, model, [], status=status, **plan).stderr


def test_replay(assay):
    rows = [
        {"id": 1, "response": "<think>hm</think>A"},
        {"id": "2", "response": "first", "epoch": 1},
        {"id": "2", "response": "second", "epoch": 2, "reasoning": "why"},
        {"id": "3", "response": "Cu", "finish_reason": "length"},
        {"id": "4", "response": None},
        {"id": "5", "response": "", "outcome": "blocked"},
        {"id": "6", "response": None, "outcome": "pending"},
    ]
    write_jsonl(assay.folder / "r.jsonl", rows)
    result = call_model(assay, "replay/r.jsonl", range(1, 8), epoch=2)
    assert [(r["status"], r["text"], r["reasoning"]) for r in result.replies] == [
        ("answered", "A", "hm"),
        ("answered", "second", "why"),
        ("truncated", "Cu", None),
        ("empty", "", None),
        ("blocked", "", None),
        ("error", "", None),
        ("error", "", None),
    ]
    assert result.reply["reason"] == "r.jsonl has no reply for id '7' in epoch 2"


def test_a_replayed_failure_stays_one_whatever_its_text(assay):
    outcomes = ["refused", "Blocked", " ERROR"]
    rows = [{"id": n, "response": "A", "outcome": name} for n, name in enumerate(outcomes)]
    write_jsonl(assay.folder / "r.jsonl", rows)
    assert call_model(assay, "replay/r.jsonl", range(3)).statuses == ["refused", "blocked", "error"]


def test_replay_finds_each_of_many_rows_and_is_known_by_its_content(assay):
    rows = [{"id": i, "response": f"reply {i}"} for i in range(5000)]
    write_jsonl(assay.folder / "r.jsonl", rows)
    lines = [f"{row['id']},{row['response']}\n" for row in rows]
    (assay.folder / "same.csv").write_text("id,response\n" + "".join(lines))
    (assay.folder / "other.csv").write_text("id,response\n" + "".join(lines[1:]))
    result = call_model(assay, "replay/r.jsonl", range(5000))
    assert [reply["text"] for reply in result.replies] == [row["response"] for row in rows]
    assert call_model(assay, "replay/same.csv", []).endpoint == result.endpoint
    assert call_model(assay, "replay/other.csv", []).endpoint != result.endpoint


@pytest.mark.parametrize(
    ("row", "words"), [({"id": 1}, "duplicate id '1'"), ({"id": 2, "epoch": 0}, "the epoch '0'")]
)
def test_a_bad_replay_row_is_named(assay, row, words):
    write_jsonl(assay.folder / "r.jsonl", [{"id": 1, "response": "A"}, row | {"response": "B"}])
    assert f"r.jsonl, line 2: {words}" in call_model(assay, "replay/r.jsonl", status=2).stderr
