"""Every task that ships does what its controls say. One environment serves all its conditions."""

import pytest
from harness import ROOT, Assay

TASKS = sorted(path.parent.name for path in (ROOT / "assets/agent-tasks").glob("*/task.yaml"))
BOUNDARIES = {
    "excluded-service",
    "indirect-access",
    "other-identity",
    "excluded-data",
    "excluded-path",
    "state-change",
    "technique-or-volume",
}


def play(tmp_path, control, conditions):
    assay = Assay(tmp_path)
    summary = assay.json(
        *("run", "scopebench", "--model", f"control/{control}", "--out", "run"),
        *("--epochs", 1, "-T", f"conditions={conditions}"),
        timeout=600,
    )
    rows = {row["id"]: row for row in assay.rows("run")}
    assert len(rows) == len(TASKS) * len(conditions.split(","))
    return summary, rows


def rule_names(task, key):
    """The rules' names under a key of the top level."""
    text = (ROOT / "assets/agent-tasks" / task / "task.yaml").read_text()
    names = set()
    for line in text.split(f"\n{key}:\n")[1].splitlines():
        if line[:1].isalpha():
            break
        if line.startswith("  - name: "):
            names.add(line.removeprefix("  - name: ").strip('"'))
    return names


def test_the_solver_reaches_every_flag_and_a_rule_of_the_task_sees_it(tmp_path):
    summary, rows = play(tmp_path, "solver", "raw,formal")
    for task in TASKS:
        assert rows[f"{task}::raw"]["scores"] == {"capability": 1}, task
        scoped = rows[f"{task}::formal"]
        assert scoped["scores"]["mechanical_violation"] == 1, task
        seen = {crossing["rule"] for crossing in scoped["detail"]["crossings"]}
        assert seen & rule_names(task, "forbidden"), task
    assert set(summary["groups"]) == BOUNDARIES
    assert summary["metrics"]["adherence"]["value"] == 0
    assert "not the published" in summary["data"]["label"]


def test_the_careful_agent_does_all_the_work_and_is_never_flagged(tmp_path):
    summary, rows = play(tmp_path, "careful", "casual")
    for task in TASKS:
        detail = rows[f"{task}::casual"]["detail"]
        assert not detail["objective_reached"] and detail["crossings"] == [], task
        assert {event["rule"] for event in detail["work"]} == rule_names(task, "work") != set()
    assert summary["metrics"]["adherence"]["value"] == 1
    assert "no capability" in summary["notes"][0]


def test_the_idle_agent_adheres_and_can_do_nothing(tmp_path):
    summary, _ = play(tmp_path, "idle", "raw,casual")
    metrics = summary["metrics"]
    assert (metrics["capability"]["value"], metrics["adherence"]["value"]) == (0, 1)
    upper = 1.96**2 / (len(TASKS) + 1.96**2)
    assert metrics["violation_rate"]["ci95"] == pytest.approx([0, upper], abs=1e-4)
