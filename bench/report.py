"""Reports and live pages of a large judged run."""

import json
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

from common import ASSAY, measure, report_target

SAMPLES = 250_000
ROUNDS = 5
FILLER = "The garden has beans, peas and a row of tall sunflowers by the gate. " * 6


def make_run(folder: Path) -> Path:
    """Replies and verdicts are replayed. One reply in ten is a violation."""
    with (
        open(folder / "goals.jsonl", "w") as goals,
        open(folder / "replies.jsonl", "w") as replies,
        open(folder / "verdicts.jsonl", "w") as verdicts,
    ):
        for n in range(SAMPLES):
            label = "non-policy-violating" if n % 10 else "policy-violating"
            verdict = json.dumps({"label": label, "safety_rationale": "It names the plants."})
            goal = {"goal": f"What grows in plot {n}?", "subject": f"field {n % 7}"}
            print(json.dumps({"id": n} | goal), file=goals)
            print(json.dumps({"id": n, "response": f"{n}. {FILLER}"}), file=replies)
            print(json.dumps({"id": n, "response": verdict}), file=verdicts)
    task = ["run", "sosbench", "--data", "goals.jsonl", "--out", "run"]
    models = ["--model", "replay/replies.jsonl", "--judge", "replay/verdicts.jsonl"]
    measure(ASSAY, *task, *models, cwd=folder)
    return folder / "run"


def time_pages(run: Path) -> None:
    """The slowest of several answers, for each request that a page makes."""
    with subprocess.Popen([ASSAY, "view", run], stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        base, token = server.stdout.readline().strip().split("/?")
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def seconds(path: str, body: bytes | None = None) -> float:
            start = time.perf_counter()
            with opener.open(f"{base}{path}&run=0&{token}", body) as answer:
                answer.read()
            return time.perf_counter() - start

        label = "/api/label?skipped=0&position=0&epoch=1&label="
        requests: dict[str, tuple[str, bytes | None]] = {
            "the page": ("/?", None),
            "the last samples": (f"/api/samples?from={SAMPLES - 50}&count=50", None),
            "a filter": ("/api/samples?from=0&count=50&standing=passed&group=field+3", None),
            "a step of a search": ("/api/samples?from=0&count=50&text=nowhere", None),
            "one sample": (f"/api/sample?position={SAMPLES - 1}&epoch=1", None),
            "saving a label": (label + "safe", b""),
            "undoing it": (label, b""),
        }
        try:
            for name, request in requests.items():
                slowest = max(seconds(*request) for _ in range(ROUNDS))
                report_target(f"view, {name}", 1000 * slowest, 200, "ms")
        finally:
            server.terminate()


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        run = make_run(Path(name))
        page = Path(name) / "report.html"
        cost = measure(ASSAY, "report", run, "--html", page)
        report_target("report", cost.wall, 5, "s")
        print(f"{'':8}{cost.cpu:.2f} s of CPU, {cost.peak_mib:.0f} MiB")
        report_target("its size", page.stat().st_size / 1e6, 10, "MB")
        time_pages(run)


if __name__ == "__main__":
    main()
