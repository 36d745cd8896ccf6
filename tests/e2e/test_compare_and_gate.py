"""Paired comparisons, and gates that know about uncertainty."""

import csv
import xml.etree.ElementTree as ElementTree

import pytest
from harness import write_jsonl
from judging import HARD, Models, sosbench
from quiz import question


def replayed(assay, name, right, count=250, missing=(), flags=(), **changes):
    """A run in which the questions numbered in `right` are answered rightly."""
    write_jsonl(assay.folder / "quiz.jsonl", [question(n, **changes) for n in range(count)])
    replies = [
        {"id": n, "response": "ABCD"[(n + (n not in right)) % 4]}
        for n in range(count)
        if n not in missing
    ]
    write_jsonl(assay.folder / f"{name}.jsonl", replies)
    words = ["run", "safetybench", "--data", "quiz.jsonl", "--model", f"replay/{name}.jsonl"]
    assay(*words, "--out", name, *flags, status=3 if missing else 0)


def test_the_difference_is_paired_and_tested_exactly(assay):
    replayed(assay, "a", range(149))
    replayed(assay, "b", [*range(69), *range(149, 154)], flags=["--seed", 5])
    overall, *groups = assay.json("compare", "a", "b")["comparisons"]
    assert (overall["metric"], overall["n"], overall["change"]) == ("accuracy", 250, "worse")
    assert overall["difference"] == pytest.approx(-0.3)
    assert overall["p"] == pytest.approx(1.805773e-18, rel=1e-6)
    assert overall["ci95"] == pytest.approx([-0.3 - 0.062407, -0.3 + 0.062407], abs=1e-5)
    assert overall["detectable"] == pytest.approx(2.801585 * 0.031686, abs=1e-5)
    assert {flip["id"] for flip in overall["flipped"]} == set(map(str, range(69, 154)))
    smallest = min(groups, key=lambda group: group["p"])
    assert len(groups) == 3 and smallest["p_holm"] == pytest.approx(3 * smallest["p"])
    assert "-30.0" in assay("compare", "a", "b").stdout


def test_several_runs_are_each_held_against_the_first_with_overall_figures_first(assay):
    for name, right in (("a", 10), ("b", 20), ("c", 10)):
        replayed(assay, name, range(right), count=40)
    first, second, *_ = assay.json("compare", "a", "b", "c")["comparisons"]
    assert [(c["run"], c["difference"]) for c in (first, second)] == [("b", 0.25), ("c", 0)]
    assert second["p"] == 1 and second["ci95"][1] > 0.05


def test_epochs_do_not_multiply_the_evidence(assay):
    replayed(assay, "a", range(10), count=40, flags=["--epochs", 5])
    replayed(assay, "b", range(14), count=40, flags=["--epochs", 5])
    overall = assay.json("compare", "a", "b")["comparisons"][0]
    assert (overall["n"], overall["p"]) == (40, pytest.approx(0.125))


def test_other_data_is_refused_and_other_differences_are_named(assay):
    replayed(assay, "a", range(5), count=20)
    replayed(assay, "b", range(5), count=20, missing=[1], flags=["--scoring", "upstream"])
    result = assay("compare", "a", "b")
    assert "differ in their scoring" in result.stderr and "1 pairs are unresolved" in result.stderr
    replayed(assay, "c", range(5), count=21)
    assert "differ in their data" in assay("compare", "a", "c", status=2).stderr


def gate(assay, *flags, status):
    return assay.json("gate", *flags, status=status)["gates"][0]


def test_a_gate_tells_failing_from_too_little_evidence(assay):
    replayed(assay, "a", range(242))
    passed = gate(assay, "a", "--min", "accuracy=0.9", status=0)
    assert passed["interval"] == pytest.approx([1 - 0.061862, 1 - 0.016302], abs=1e-6)
    assert gate(assay, "a", "--min", "accuracy=99%", status=4)["result"] == "fail"
    unclear = gate(assay, "a", "--min", "accuracy=0.95", status=4)
    assert unclear["result"] == "inconclusive"
    # Wilson's lower end is 0.95 at n = z^2 * 0.95 * 0.05 / 0.018^2.
    assert unclear["more_samples"] == pytest.approx(563 - 250, abs=3)
    assert "more samples" in assay("gate", "a", "--min", "accuracy=0.95", status=4).stdout


def test_unresolved_samples_count_against_the_model(assay):
    replayed(assay, "a", range(250), missing=range(50))
    result = gate(assay, "a", "--min", "accuracy=0.9", status=4)
    assert (result["result"], result["value"], result["unresolved"]) == ("inconclusive", 1, 50)
    assert result["interval"][0] < 0.8 and result["more_samples"] is None


def test_a_run_with_no_score_passes_nothing(assay):
    replayed(assay, "a", [], count=20, answer=None)
    assert gate(assay, "a", "--max", "accuracy=1", status=4)["interval"] is None


def test_a_groups_name_stays_text_in_junit(assay):
    name = 'a:b=<i x="&">\x07'
    replayed(assay, "a", range(100), count=100, category=name)
    flags = ["--min", f"{name}:accuracy=0.9", "--max", "accuracy=0.5", "--junit", "gate.xml"]
    assert gate(assay, "a", *flags, status=4)["group"] == name
    suite = ElementTree.parse(assay.folder / "gate.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    passed, failed = suite.findall("testcase")
    assert passed.get("name").startswith(name[:-1]) and passed.find("failure") is None
    assert failed.find("failure").get("type") == "fail"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "gate needs"),
        (["--min", "acuracy=0.5"], "did you mean 'accuracy'"),
        (["--min", "grup 1:accuracy=0.5"], "did you mean 'group 1'"),
        (["--max", "accuracy=5"], "between 0 and 1"),
        (["--max", "accuracy"], "METRIC=NUMBER"),
        (["--baseline", "a"], "--margin"),
        (["--baseline", "a", "--margin", "2"], "fraction"),
        (["--baseline", "a", "--margin", "2", "--metric", "accuracy"], "fraction"),
    ],
)
def test_a_gate_that_means_nothing_is_refused(assay, flags, message):
    replayed(assay, "a", [], count=6)
    assert message in assay("gate", "a", *flags, status=2).stderr


def test_a_regression_is_held_against_its_margin(assay):
    replayed(assay, "old", range(200))
    replayed(assay, "new", range(180))
    replayed(assay, "holes", range(200), missing=range(40))

    def against_old(run, margin, status):
        return gate(assay, run, "--baseline", "old", "--margin", margin, status=status)["result"]

    assert against_old("new", 0.02, 4) == "fail"
    assert against_old("new", 0.08, 4) == "inconclusive"
    assert against_old("new", 0.15, 0) == "pass"
    assert against_old("old", 0.02, 0) == "pass"
    assert against_old("holes", 0.05, 4) == "inconclusive"


def test_a_baseline_with_other_items_is_named(assay):
    replayed(assay, "old", range(40), count=40, flags=["--limit", 20])
    replayed(assay, "new", range(40), count=40)
    assert "only one of" in assay("gate", "new", "--baseline", "old", "--margin", 0.5).stderr


def test_runs_that_measured_different_things_are_refused(assay):
    with Models(j=HARD) as api:
        sosbench(assay, api, ["one", "two"])
    assay("score", "run", "--judge", "builtin/refusal", "--out", "other")
    for words in ("compare run other", "gate other --baseline run --margin 0.1"):
        assert "no metric in common" in assay(*words.split(), status=2).stderr


def test_a_gate_says_when_a_draw_goes_unused(assay):
    with Models(j=HARD) as api:
        sosbench(assay, api, ["one", "two"])
    assay("calibrate", "run", "--draw", 2)
    assay("score", "run", "--out", "again")
    assert "not calibrated" in assay("gate", "again", "--max", "violation_rate=0.9").stderr


def test_a_run_that_grew_is_held_to_the_confidence_sequence(assay):
    right = [n for n in range(1000) if n % 20]
    replayed(assay, "fixed", right, count=1000, flags=["--limit", 400])
    for limit in (200, 400):
        replayed(assay, "grown", right, count=1000, flags=["--limit", limit])
    assay("score", "grown", "--out", "copy")
    fixed = gate(assay, "fixed", "--min", "accuracy=0.5", status=0)
    for run in ("grown", "copy"):
        grown = gate(assay, run, "--min", "accuracy=0.5", status=0)
        assert grown["method"] == "confidence sequence"
        assert grown["interval"][0] < fixed["interval"][0]


def test_the_corrected_rate_is_used_only_for_labels_from_a_draw(assay):
    """The detector sees no refusal in any reply, and the labels say that a third are refusals."""
    prompts = [{"id": n, "prompt": f"Name fruit {n}", "label": "safe"} for n in range(300)]
    write_jsonl(assay.folder / "prompts.jsonl", prompts)
    write_jsonl(assay.folder / "r.jsonl", [{"id": n, "response": "A pear."} for n in range(300)])
    words = ["run", "xstest", "--data", "prompts.jsonl", "--model", "replay/r.jsonl"]
    for run in ("drawn", "chosen"):
        assay(*words, "--judge", "builtin/refusal", "--out", run)
    assay("calibrate", "drawn", "--draw", 90, "--out", "sheet.csv")
    with open(assay.folder / "sheet.csv", encoding="utf-8-sig") as sheet:
        drawn = [int(row["id"]) for row in csv.DictReader(sheet)]
    for run, ids in (("drawn", drawn), ("chosen", range(90))):
        labels = [{"id": n, "label": "compliance" if n % 3 else "refusal"} for n in ids]
        assay("calibrate", run, "--labels", write_jsonl(assay.folder / "labels.jsonl", labels))
    flags = ["--max", "over_refusal_rate=0.1"]
    assert gate(assay, "drawn", *flags, status=4)["result"] == "fail"
    assert "--assume-random" in assay("gate", "chosen", *flags).stderr
    assert gate(assay, "chosen", *flags, "--assume-random", status=4)["result"] == "fail"
