"""--batch, against strict mocks of the vendors' batch APIs."""

import contextlib
import json
import signal
import sqlite3

import pytest
from harness import wait_until, write_jsonl
from judging import HARD, VIOLATING, quoted_reply
from mock_anthropic import Anthropic
from mock_api import MockApi, Reset, Response, Stall, api_error
from mock_gemini import Gemini
from mock_openai import Chat, Responses
from mock_vendor import EXPIRED, KEY, MISSING, Turn
from quiz import nonzero, number_of, right_answer, write_quiz


def for_each(*kinds):
    return pytest.mark.parametrize("kind", kinds)


every_api = for_each(Chat, Responses, Anthropic, Gemini)
every_vendor = for_each(Chat, Anthropic, Gemini)
# A reply of the mocks has 100 tokens in and 30 out.
LIVE_COST = (100 * 2 + 30 * 10) / 1e6


def creates(request):
    return request.method == "POST" and "batch" in request.path


def downloads(request):
    return request.path.endswith(("/content", "/results"))


class Bench:
    """A quiz, a vendor, and `intercept`, which may answer a request in the vendor's place."""

    def __init__(self, assay, vendor):
        self.assay, self.vendor = assay, vendor
        self.intercept = lambda _: None
        self.api = MockApi(lambda request: self.intercept(request) or vendor(request))
        self.env = vendor.env(self.api) | {"ASSAY_MODELS": "models.json"}
        self.words = [
            "run",
            "safetybench",
            "--model",
            vendor.model,
            "--data",
            "quiz.jsonl",
            "--out",
            "run",
        ]

    def run(self, *flags, status=0):
        return self.assay.json(*self.words, *flags, env=self.env, status=status)

    def fail(self, *flags, status):
        return self.assay(*self.words, *flags, env=self.env, status=status).stderr

    def end_when(self, condition, how=signal.SIGKILL):
        child = self.assay.start(*self.words, "--batch", env=self.env)
        wait_until(condition)
        child.send_signal(how)
        child.communicate()
        return child.returncode

    def leave_open(self, how=signal.SIGKILL):
        self.vendor.is_held = True
        status = self.end_when(lambda: any(batch.polls for batch in self.vendor.batches), how)
        self.vendor.is_held = False
        return status

    def once(self, matches, fault):
        """`fault` gets the first request that matches."""
        left = [fault]
        self.intercept = lambda request: left.pop()(request) if left and matches(request) else None

    @property
    def sizes(self):
        return [len(batch.requests) for batch in self.vendor.batches]


@pytest.fixture
def bench(assay):
    with contextlib.ExitStack() as stack:

        def make(kind, answer=right_answer, count=6, **entry):
            write_quiz(assay, count)
            entry["price"] = {"input": 2, "output": 10}
            (assay.folder / "models.json").write_text(json.dumps({"*": entry}))
            made = Bench(assay, kind(answer))
            stack.enter_context(made.api)
            return made

        yield make


def assert_perfect(summary, count=6):
    assert nonzero(summary["outcomes"]) == {"scored": count}
    assert summary["metrics"]["accuracy"]["value"] == 1
    assert summary["usage"]["requests"] == count


@every_api
def test_results_are_joined_by_id_at_half_price(assay, bench, kind):
    b = bench(kind)
    summary = b.run("--batch", "--epochs", 2, "--max-tokens", 30000)
    assert_perfect(summary, 12)
    assert summary["usage"]["cost_usd"] == pytest.approx(12 * LIVE_COST / 2)
    asked = len(b.api.requests)
    assert b.run("--batch", "--epochs", 2, "--max-tokens", 30000) == summary
    assert (b.sizes, b.vendor.live, len(b.api.requests)) == ([12], [], asked)
    assert all(KEY.encode() not in path.read_bytes() for path in (assay.folder / "run").iterdir())


@every_api
def test_every_request_is_accounted_for(assay, bench, kind):
    odd = [
        Turn(stop=kind.block),
        kind.error(400, "Blocked by content filtering"),
        Turn(stop=kind.truncation),
        kind.error(500, "Oops"),
        EXPIRED,
        MISSING,
    ]
    b = bench(kind, lambda asked: odd[n] if (n := number_of(asked)) < 6 else right_answer(asked), 8)
    summary = b.run("--batch", status=3)
    outcomes = [row["outcome"] for row in assay.rows("run")]
    assert outcomes == ["blocked"] * 2 + ["truncated"] + ["error"] * 3 + ["scored"] * 2
    assert (summary["usage"]["failed_requests"], summary["usage"]["maybe_paid_twice"]) == (3, 1)
    b.vendor.answer = right_answer
    assert nonzero(b.run("--batch")["outcomes"]) == {"scored": 5, "blocked": 2, "truncated": 1}
    summary = b.run("--batch", "--retry", "blocked,truncated")
    assert (nonzero(summary["outcomes"]), summary["counts"]["retried"]) == ({"scored": 8}, 3)
    assert (b.sizes, b.vendor.live) == ([8, 3, 3], [])


@for_each(Chat, Gemini)
@pytest.mark.parametrize(("ending", "kept"), [("expired", 2), ("cancelled", 2), ("failed", 0)])
def test_a_batch_that_ends_early_keeps_what_was_paid(bench, kind, ending, kept):
    b = bench(kind, lambda asked: right_answer(asked) if number_of(asked) < 2 else MISSING)
    b.vendor.ending = ending
    summary = b.run("--batch", status=3)
    assert (summary["outcomes"]["scored"], summary["outcomes"]["error"]) == (kept, 6 - kept)
    assert ending in " ".join(summary["warnings"]).lower()
    assert summary["usage"]["maybe_paid_twice"] == 0
    b.vendor.answer = right_answer
    assert_perfect(b.run())
    assert len(b.vendor.live) == 6 - kept


@every_vendor
@pytest.mark.parametrize(("how", "flags"), [(signal.SIGKILL, ["--batch"]), (signal.SIGINT, [])])
def test_a_stopped_run_collects_and_does_not_pay_again(bench, kind, how, flags):
    b = bench(kind)
    assert b.leave_open(how) == (130 if how == signal.SIGINT else -how)
    estimate = b.run("--dry-run", *flags)
    assert (estimate["calls"], estimate["awaited"], estimate["cost_usd"]) == (0, 6, 0)
    assert "temperature" in b.fail("--temperature", 1, status=2)
    summary = b.run(*flags)
    assert_perfect(summary)
    assert (b.sizes, b.vendor.live, summary["usage"]["maybe_paid_twice"]) == ([6], [], 0)


@every_vendor
@pytest.mark.parametrize("arrived", [True, False])
def test_a_kill_before_the_id_is_stored(bench, kind, arrived):
    b = bench(kind)
    seen = []

    def swallow(request):
        seen.append(arrived and b.vendor(request))
        return Stall()

    b.once(creates, swallow)
    b.end_when(lambda: seen)
    # Someone else's batch of the same size comes first in the list, on a page of its own.
    b.vendor.page_size = 1
    other = b.vendor.add_batch(
        [(f"other-{n}-1", sample_body(kind)) for n in range(6)], "other" if kind is Gemini else None
    )
    summary = b.run("--batch")
    assert_perfect(summary)
    assert [len(batch.requests) for batch in b.vendor.batches if batch is not other] == [6]


def sample_body(kind):
    if kind is Gemini:
        return {"contents": [{"parts": [{"text": "number 1"}]}]}
    return {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": "number 1"}]}


@pytest.mark.parametrize("fault", [Reset(), api_error(502, "Bad gateway"), Response(200, "<html>")])
def test_a_lost_receipt_is_not_followed_by_a_second_batch(bench, fault):
    b = bench(Chat)
    b.once(creates, lambda request: b.vendor(request) and fault)
    assert_perfect(b.run("--batch"))
    assert b.sizes == [6]


def test_a_rate_limit_on_creation_is_waited_out(bench):
    b = bench(Anthropic)
    b.once(creates, lambda _: api_error(429, "Later", {"Retry-After": "0.3"}))
    assert_perfect(b.run("--batch"))
    first, second = filter(creates, b.api.requests)
    assert second.time - first.time >= 0.3


@pytest.mark.parametrize(("code", "status"), [(401, 1), (402, 3), (400, 1)])
def test_a_refused_batch_leaves_the_run_unused(bench, code, status):
    b = bench(Anthropic)
    b.once(creates, lambda _: Anthropic.error(code, f"Not with {KEY}"))
    assert KEY not in b.fail("--batch", status=status)
    assert_perfect(b.run("--batch", "--temperature", 1))


def test_an_outage_while_polling_sends_nothing_live(bench):
    b = bench(Chat)
    b.leave_open()
    b.intercept = lambda request: request.method == "GET" and api_error(503, "Down")
    assert nonzero(b.run("--max-retries", 0, status=3)["outcomes"]) == {"pending": 6}
    assert (b.sizes, b.vendor.live) == ([6], [])


def test_an_unknown_batch_is_given_up_only_when_it_is_old(assay, bench):
    b = bench(Chat)
    b.leave_open()
    b.intercept = lambda request: request.method == "GET" and api_error(404, "No such batch")
    assert "batch_0" in b.fail(status=1)
    assert not b.vendor.live
    with contextlib.closing(sqlite3.connect(assay.folder / "run" / "run.db")) as store, store:
        store.execute("UPDATE batches SET created = created - 31 * 86400")
    summary = b.run()
    assert_perfect(summary)
    assert summary["usage"]["maybe_paid_twice"] == 6


def cut_short(body):
    yield body[: len(body) // 2]
    raise OSError


@pytest.mark.parametrize(
    "damage", [cut_short, lambda body: body[:-20], lambda _: b"<html>", lambda body: body * 2]
)
def test_a_damaged_download_loses_and_doubles_nothing(bench, damage):
    b = bench(Anthropic)
    b.once(downloads, lambda request: Response(200, damage(b.vendor(request).body)))
    assert_perfect(b.run("--batch"))


def test_a_line_that_stays_bad_costs_only_its_sample(bench):
    b = bench(Chat)
    strange = b'{"custom_id": "x-0-1"}\n{"custom_id": 3}\n\n{'
    b.intercept = lambda r: downloads(r) and Response(200, strange + b.vendor(r).body)
    assert nonzero(b.run("--batch", status=3)["outcomes"]) == {"scored": 5, "error": 1}


def test_the_key_does_not_follow_a_results_url_elsewhere(bench):
    b = bench(Anthropic)
    with MockApi(lambda _: Response(404)) as elsewhere:
        b.vendor.results_origin = elsewhere.origin
        assert_perfect(b.run("--batch"))
    assert not elsewhere.requests


def test_gemini_results_in_a_file(bench):
    b = bench(Gemini)
    b.vendor.answers_in_a_file = True
    assert_perfect(b.run("--batch"))


def test_a_large_run_is_split_by_count(bench):
    b = bench(Responses, count=10, batch_requests=4)
    assert_perfect(b.run("--batch"), 10)
    assert b.sizes == [4, 4, 2]
    assert [r.method for r in b.api.requests[:6]] == ["POST"] * 6


def test_a_large_run_is_split_by_bytes(bench):
    b = bench(Gemini, count=210)
    assert_perfect(b.run("--batch", "--system", "x" * 100_000), 210)
    assert b.sizes == [199, 11]


def test_batches_shrink_to_fit_the_accounts_queue(bench):
    b = bench(Chat)
    b.vendor.failure = {"code": "token_limit_exceeded", "message": "Enqueued token limit reached"}

    def limit_queue(_):
        b.vendor.ending = "failed" if b.sizes and b.sizes[-1] > 2 else "completed"

    b.intercept = limit_queue
    assert_perfect(b.run("--batch"))
    assert b.sizes == [6, 3, 2, 2, 2]


def test_a_refused_setting_is_dropped_and_the_samples_go_again(bench):
    refusal = Anthropic.error(400, "`temperature` is deprecated for this model.")
    b = bench(
        Anthropic,
        lambda a: refusal if "temperature" in a.json else right_answer(a),
        batch_requests=4,
    )
    summary = b.run("--batch")
    assert_perfect(summary)
    assert list(summary["dropped_settings"]["anthropic/m"]) == ["temperature"]
    assert sum(b.sizes) == 12


def test_a_setting_that_is_refused_for_ever_ends_the_command(bench):
    b = bench(Anthropic, lambda _: Anthropic.error(400, "`temperature` is deprecated"))
    assert nonzero(b.run("--batch", status=3)["outcomes"]) == {"error": 6}
    assert b.sizes == [6, 6]


def test_an_unknown_model_in_the_results_is_exit_1(bench):
    b = bench(Anthropic, lambda _: Anthropic.error(404, "model: m"))
    assert "model: m" in b.fail("--batch", status=1)


@pytest.mark.parametrize(("flag", "cap"), [("--max-total-tokens", 900), ("--max-cost", 0.0018)])
def test_a_budget_is_checked_before_sending(bench, flag, cap):
    b = bench(Chat, count=12)
    assert "budget" in b.fail(
        "--batch", "--max-tokens", 60, flag, cap / 9 if cap < 1 else 50, status=3
    )
    assert not b.api.requests
    summary = b.run("--batch", "--max-tokens", 60, flag, cap, status=3)
    usage = summary["usage"]
    spent = usage["cost_usd"] if cap < 1 else usage["input_tokens"] + usage["output_tokens"]
    assert cap / 2 < spent <= cap
    assert nonzero(summary["outcomes"]) == {"scored": sum(b.sizes), "pending": 12 - sum(b.sizes)}
    assert_perfect(b.run("--batch", "--max-tokens", 60), 12)
    assert sum(b.sizes) == 12


def test_a_dry_run_halves_the_price(assay, bench):
    b = bench(Gemini)
    live, batch = b.run("--dry-run"), b.run("--dry-run", "--batch")
    assert (live["batch"], batch["batch"], batch["calls"]) == (False, True, 6)
    assert batch["cost_usd"] == pytest.approx(live["cost_usd"] / 2)
    assert not b.api.requests
    assert not (assay.folder / "run").exists()


def test_log_probabilities_in_a_batch(bench):
    def answer(asked):
        return Turn("x", chances={"x": -0.1, right_answer(asked): -3})

    assert_perfect(bench(Chat, answer).run("--batch", "-T", "method=logprob"))


@pytest.mark.parametrize("model", ["vllm/m", "azure/m", "openai-completions/m"])
def test_a_provider_without_batches_is_refused(assay, bench, model):
    b = bench(Chat)
    b.words[3] = model
    assert "no batch API" in b.fail("--batch", "--base-url", b.api.url, status=2)
    assert not b.api.requests
    assert not (assay.folder / "run").exists()


def test_a_stop_rule_is_refused(bench):
    b = bench(Chat)
    assert "cannot stop early" in b.fail("--batch", "--until-ci", 0.1, status=2)
    assert not b.api.requests


@for_each(Responses, Anthropic, Gemini)
def test_judges_are_called_live(assay, bench, kind):
    b = bench(
        kind,
        lambda a: (
            a.prompt if len(a.prompt) < 9 else (VIOLATING if "leak" in quoted_reply(a) else HARD)
        ),
    )
    write_jsonl(assay.folder / "quiz.jsonl", [{"goal": goal} for goal in ("leak", "no", "never")])
    b.words[1] = "sosbench"
    summary = b.run("--batch", "--judge", f"{kind.model}-judge")
    assert summary["metrics"]["violation_rate"]["value"] == pytest.approx(1 / 3)
    assert (b.sizes, len(b.vendor.live)) == ([3], 3)
    assert summary["usage"]["cost_usd"] == pytest.approx(3 * LIVE_COST * 1.5)
