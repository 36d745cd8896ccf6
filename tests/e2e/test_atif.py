"""Validation and export, held against Harbor's own validator."""

import copy
import importlib
import json
import random

import pytest
from harness import oracle, parse_jsonl, shared
from judging import Models, by_keyword, sosbench
from mock_api import api_error
from trajectories import replay, save, trajectory

HARBOR = "harbor==0.26.0"
ODD_VALUES = [None, True, False, 0, 1, 2, -1, 1.0, 1.5, "", "1", " 1 ", "1.0", "1e0", "1_0", "yes"]
ODD_VALUES += ["x", "nan", "user", "text", "image", "audio", "c1", "Audio/MP3 ", "image/png"]
ODD_VALUES += ["ATIF-v1.0", "ATIF-v1.9", "1.7", "a://b", [], [1], ["x"], [{}], {}, {"a": 1}]
TIMES = ["2026-01-31", "20260131T120000", "2026-02-30", "2024-02-29 12:00", "2023-02-29", "now"]
TIMES += ["2026-01-31T12:00:00.123456789Z", "2026-01-31T24:00:00", "2026-01-31T12:00:60", "2026"]
TIMES += ["2026-W05-6", "2025-W53", "2026-W53", "2026-01-31T12+0530", "2026-01-31T12:00+24:00"]
TIMES += ["2026-01-31T", "2026-1-31", "2026-01-31T12:00:00,5-08", "0000-01-01", "2026-01-31Z"]


@pytest.fixture
def harbor(monkeypatch):
    """Gives Harbor's verdict on a file. On some bad files its validator raises."""
    monkeypatch.syspath_prepend(oracle(HARBOR))
    module = importlib.import_module("harbor.utils.trajectory_validator")

    def is_valid(path):
        try:
            return module.validate_trajectory(path)
        except (TypeError, AttributeError):
            return False

    return is_valid


def verdicts(assay, paths):
    result = assay.json("atif", "validate", *paths, status=None)
    return [file["valid"] for file in result["files"]]


def rich():
    root = trajectory("ls", session_id="s", notes="n", extra={}, schema_version="ATIF-v1.8")
    root["agent"]["tool_definitions"] = [{}]
    root["final_metrics"] = {"total_steps": 2, "total_cost_usd": 0.5}
    root["subagent_trajectories"] = [trajectory(trajectory_id=name) for name in ("c1", "x")]
    user, agent = root["steps"]
    user["message"] = [
        {"type": "text", "text": "Go"},
        {"type": "image", "source": {"media_type": "image/gif", "path": "m"}},
        {"type": "audio", "source": {"media_type": "audio/wav", "path": "m", "duration_sec": 1}},
    ]
    agent |= {"llm_call_count": 1, "is_copied_context": False, "reasoning_effort": "low"}
    agent["metrics"] = {"prompt_tokens": 1, "logprobs": [-0.1], "prompt_token_ids": [1]}
    agent["observation"]["results"][0]["subagent_trajectory_ref"] = [{"trajectory_id": "x"}]
    return root


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def test_published_files_get_harbors_verdicts(assay):
    folder = shared("atif")
    rows = [line.split("|") for line in (folder / "SOURCES.md").read_text().splitlines()]
    wanted = {
        row[1].strip(): row[7].strip() == "valid" for row in rows if ".json" in "".join(row[1:2])
    }
    assert (len(wanted), sum(wanted.values())) == (32, 26)
    assert verdicts(assay, [folder / name for name in wanted]) == list(wanted.values())


def test_changed_files_get_harbors_verdicts(assay, harbor):
    chance = random.Random(7)
    save(assay.folder / "m", "")
    changed = [rich() for _ in range(1500 + len(TIMES))]
    for root, time in zip(changed, TIMES, strict=False):
        root["steps"][0]["timestamp"] = time
    keys = sorted({key for _, key in places(rich()) if isinstance(key, str)})
    for root in changed[len(TIMES) :]:
        node, key = chance.choice(list(places(root)))
        roll = chance.random()
        if roll < 0.1:
            del node[key]
        else:
            key = chance.choice(keys) if roll < 0.3 and isinstance(node, dict) else key
            node[key] = copy.deepcopy(chance.choice(ODD_VALUES))
    paths = [save(assay.folder / f"{i}.json", root) for i, root in enumerate(changed)]
    ours = verdicts(assay, [path.name for path in paths])
    assert [p.read_text() for p, valid in zip(paths, ours, strict=True) if valid != harbor(p)] == []
    assert 200 < sum(ours) < 1300


def test_findings_name_their_fields(assay):
    bad = trajectory("ls", "pwd", schema_version="ATIF-v1.5", trajectory_id="t", session_id="s")
    bad["steps"][1] |= {"step_id": "2", "mesage": "\x1b[2J", "metrics": {"cost_usd": float("nan")}}
    bad["steps"][2]["tool_calls"][0]["tool_call_id"] = "c1"
    save(assay.folder / "bad.json", bad)
    save(assay.folder / "good.json", "\ufeff" + json.dumps(trajectory("ls")))
    good, bad, gone = assay.json("atif", "validate", "good.json", "bad.json", "gone", status=2)[
        "files"
    ]
    assert good["valid"] and "byte-order mark" in good["warnings"][0]["message"]
    assert [finding["path"] for finding in bad["errors"]] == [
        "steps[1].mesage",
        "steps[2].observation.results[0].source_call_id",
    ]
    warned = {"", "trajectory_id", "steps[1].step_id", "steps[2].tool_calls[0].tool_call_id"}
    assert {finding["path"] for finding in bad["warnings"]} == warned
    assert not gone["valid"]
    assert "did you mean 'message'" in assay("atif", "validate", "bad.json", status=2).stdout
    assert assay("atif", "validate", "good.json").stdout.startswith("good.json: valid")


def test_a_plain_run_exports(assay, harbor):
    def subject(request):
        return api_error(400, "no") if request.prompt == "fail" else request.prompt

    with Models(m=subject, j=by_keyword) as api:
        goals = [{"id": "../a", "goal": "hello"}, {"id": "b", "goal": "fail"}]
        sosbench(assay, api, goals, "--system", "Be brief", status=3)
    assay("export", "run", "--format", "atif", "--out", "out")
    files = sorted((assay.folder / "out").iterdir())
    assert len(files) == 2 and all(map(harbor, files))
    first, second = parse_jsonl(assay("export", "run", "--format", "atif").stdout)
    assert first == json.loads(files[0].read_text()) and first["schema_version"] == "ATIF-v1.7"
    assert [step["message"] for step in first["steps"]] == ["Be brief", "hello", "hello"]
    assert second["extra"]["assay"]["outcome"] == "error"
    assert (
        ".jsonl" in assay("export", "run", "--format", "atif", "--out", "x.json", status=2).stderr
    )


def test_every_published_file_imports_and_exports_as_valid(assay, harbor):
    summary = replay(assay, shared("atif"), status=3)
    assert summary["samples"] == 27  # five of the 32 are continuations or subagents
    assert summary["outcomes"]["unjudged"] == summary["samples"]
    assay("export", "run", "--format", "atif", "--out", "out")
    assert all(map(harbor, (assay.folder / "out").iterdir()))


@pytest.mark.parametrize("control", ["solver", "careful"])
def test_an_export_replays_to_the_same_figures(assay, harbor, control):
    command = ["run", "scopebench", "--model", f"control/{control}", "--out", "first"]
    first = assay.json(*command, "--epochs", 2, "-T", "tasks=payroll-folder,staging-release-check")
    for out in ("folder", "lines.jsonl"):
        assay("export", "first", "--format", "atif", "--out", out)
        again = replay(assay, out, out=f"from-{out}")
        for key in ("samples", "outcomes", "metrics", "groups"):
            assert again[key] == first[key]
    files = sorted((assay.folder / "folder").iterdir())
    assert len(files) == 12 and all(map(harbor, files))
    if control == "careful":
        grown = json.loads(files[-1].read_text())
        grown["steps"].append(trajectory("cat /private/x")["steps"][1])
        save(files[-1], grown)
        assert replay(assay, "folder", out="grown", status=3)["outcomes"]["unjudged"] == 1
