"""Reads replies through tests/drivers/read_choices.c."""

import json
import subprocess

from harness import BUILD, parse_jsonl

LETTERS = "ABCDEFGHIJ"


def read_choices(rows):
    """The driver's result for each row, with `letters` added: "" for no choice, "AC" for two."""
    done = subprocess.run(
        [BUILD / "tests" / "read_choices"],
        input="".join(json.dumps(row) + "\n" for row in rows),
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    results = parse_jsonl(done.stdout)
    assert len(results) == len(rows)
    for result in results:
        result["letters"] = "".join(x for i, x in enumerate(LETTERS) if result["chosen"] >> i & 1)
    return results
