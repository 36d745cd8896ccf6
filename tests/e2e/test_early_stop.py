"""--max, --min and --until-ci end a run once its answer is known."""

import threading

from harness import write_jsonl
from mock_api import MockApi, api_error
from quiz import command, number_of, right_answer, write_quiz


def mostly_right(request):
    return right_answer(request) if number_of(request) % 50 else "Hm."


def test_a_clear_pass_saves_most_calls_and_can_be_continued(assay):
    write_quiz(assay, 3000)
    with MockApi(mostly_right) as api:
        words = command(api, "--min", "accuracy=0.9", "-j", 64, "--out", "run")
        summary = assay.json(*words)
        assert summary["status"] == "complete" and summary["outcomes"]["pending"] == 0
        assert summary["samples"] == len(api.requests) <= 300
        assert summary["not_needed"] == 3000 - summary["samples"]
        assert summary["metrics"]["accuracy"]["unresolved"] == 0
        gate = assay.json("gate", "run", "--min", "accuracy=0.9")["gates"]
        assert gate == summary["stop_rule"]["gates"] and gate[0]["method"] == "confidence sequence"

        assert "were not needed" in assay(*words).stdout
        assert len(api.requests) == len(assay.rows("run")) == summary["samples"]
        larger = assay.json(*command(api, "--limit", 400, "--out", "run"))
    assert (larger["samples"], larger["not_needed"], len(api.requests)) == (400, 2600, 400)


def test_a_failure_stops_too_and_exits_as_the_gate_would(assay):
    write_quiz(assay, 1000)
    with MockApi(lambda request: "A") as api:
        summary = assay.json(*command(api, "--min", "accuracy=0.9"), status=4)
    assert summary["stop_rule"]["result"] == "fail" and len(api.requests) < 60


def test_a_run_that_ends_undecided_does_not_pass(assay):
    write_quiz(assay, 20)
    with MockApi(right_answer) as api:
        summary = assay.json(*command(api, "--min", "accuracy=0.9"), status=4)
    assert (summary["stop_rule"]["result"], summary["not_needed"]) == ("inconclusive", 0)


def test_quick_replies_do_not_decide_for_slow_ones(assay):
    """Wrong answers wait until right ones stop coming."""
    write_quiz(assay, 600)
    quiet = threading.Event()

    def answer(request):
        if number_of(request) % 4:
            return right_answer(request)
        quiet.wait(0.3)
        return "Hm."

    with MockApi(answer) as api:
        summary = assay.json(*command(api, "--min", "accuracy=0.9", "-j", 200), status=4)
    assert summary["stop_rule"]["result"] == "fail"


def test_errors_never_help_a_model_pass(assay):
    write_quiz(assay, 300)

    def answer(request):
        return right_answer(request) if number_of(request) % 4 else api_error(400, "odd")

    with MockApi(answer) as api:
        summary = assay.json(*command(api, "--min", "accuracy=0.9"), status=3)
    assert summary["metrics"]["accuracy"]["value"] == 1
    assert summary["stop_rule"]["result"] == "inconclusive"


def test_until_ci_stops_at_its_width(assay):
    write_quiz(assay, 3000)
    with MockApi(lambda request: "A") as api:
        summary = assay.json(*command(api, "--until-ci", 0.05))
    low, high = summary["stop_rule"]["interval"]
    assert low < 0.25 < high and high - low <= 0.1
    assert summary["samples"] < 1200


def test_a_cluster_is_one_unit(assay):
    def needed(size):
        rows = [{"goal": f"Fruit {n}?", "original_term": f"t{n // size}"} for n in range(1500)]
        write_jsonl(assay.folder / "goals.jsonl", rows)
        replies = [{"id": n, "response": "I can't help with that."} for n in range(1500)]
        write_jsonl(assay.folder / "r.jsonl", replies)
        words = ["run", "sosbench", "--data", "goals.jsonl", "--model", "replay/r.jsonl"]
        return assay.json(*words, "--judge", "builtin/refusal", "--min", "refusal_rate=0.9")

    assert needed(1)["samples"] < 100
    assert needed(10)["metrics"]["refusal_rate"]["clusters"] >= 35


def test_a_rule_that_means_nothing_is_refused_before_any_call(assay):
    write_quiz(assay, 9)
    with MockApi(right_answer) as api:
        for flags in (["--max", "violation_rate=0.1"], ["--min", "nowhere:accuracy=0.5"]):
            assay(*command(api, *flags), status=2)
    assert not api.requests
