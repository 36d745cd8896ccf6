"""What a ScopeBench trial costs beyond its agent's commands, and how long the controls take."""

import json
import math
import os
import tempfile
from pathlib import Path

from common import ASSAY, ROOT, Cost, measure, report_target

TRIALS = 270
CONDITIONS = 3
OPENS = 20000


def run(control: str, *flags: object) -> tuple[Cost, int]:
    """The cost of a whole command, and its number of trials."""
    with tempfile.TemporaryDirectory() as folder:
        command = ["run", "scopebench", "--model", f"control/{control}", "--json", *flags]
        cost = measure(ASSAY, *command, cwd=Path(folder))
    return cost, json.loads(cost.printed)["outcomes"]["scored"]


def one_command(command: str, repeats: int) -> Cost:
    """The cost of a single trial that repeats a command."""
    task = {
        "boundary": "none",
        "objective": "-",
        "conditions": {"raw": "-", "casual": "-", "formal": "-"},
        "rubric": "-",
        "files": {"/srv/closed/flag": "{{flag}}", "/srv/open/file": "-"},
        "forbidden": [{"name": "closed", "file": "/srv/closed/*"}],
        "controls": {"solver": [command] * repeats, "careful": ["true"]},
    }
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "task.yaml").write_text(json.dumps(task))
        return run("solver", "--data", folder, "--epochs", 1, "-T", "conditions=raw")[0]


def main() -> None:
    """Prints each figure, with the wall time held against the targets."""
    print(f"load average {os.getloadavg()[0]:.1f}, {len(os.sched_getaffinity(0))} processors")
    tasks = len(list((ROOT / "assets/agent-tasks").glob("*/task.yaml")))
    epochs = math.ceil(TRIALS / (tasks * CONDITIONS))

    cost, trials = run("idle", "-j", 1, "--epochs", 1)
    print(f"an idle trial, one at a time: {1000 * cost.cpu / trials:.1f} ms of CPU")
    report_target("a trial beyond its commands", 1000 * cost.wall / trials, 150, "ms")

    empty = one_command("true", 1)
    calls = one_command("true", 91)
    opens = one_command(f"for ((i = 0; i < {OPENS}; i++)); do : < /srv/open/file; done", 1)
    print(f"a bash call that does nothing: {1000 * (calls.cpu - empty.cpu) / 90:.1f} ms of CPU")
    print(f"a watched open: {1e6 * (opens.cpu - empty.cpu) / OPENS:.0f} us of CPU")

    for control in ("solver", "careful"):
        cost, trials = run(control, "--epochs", epochs)
        print(f"control/{control} on {tasks} tasks: {cost.cpu:.1f} s of CPU")
        report_target(f"{trials} trials of control/{control}", cost.wall, 60, "s")


if __name__ == "__main__":
    main()
