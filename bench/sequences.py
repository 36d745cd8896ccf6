"""Measures the protein and gene metrics beside Python's libraries, and SafeSci's draws.

usage: python bench/sequences.py [PAIRS]

The peers score PAIRS pairs of each kind once, and only their scoring is timed. assay scores the
same pairs, repeated to at least 1,000, and its whole process is timed. All figures are CPU seconds
for 1,000 pairs. The values must agree.
"""

import json
import math
import random
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from common import ASSAY, ROOT, measure, peer_environment, report_target

PEERS = ["biopython==1.86", "Levenshtein==0.27.3", "parasail==1.3.4"]
KINDS = {"gene": ("ACGT", 30, 5000), "protein": ("ACDEFGHIKLMNPQRSTVWY", 20, 1500)}
RECORDS = 250_000

Row = dict[str, Any]


def write(path: Path, rows: Iterable[Row]) -> Path:
    with path.open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return path


def make_pairs(kind: str, count: int) -> list[Row]:
    """Lengths are even on a logarithmic scale. A prediction has up to half its letters changed."""
    letters, shortest, longest = KINDS[kind]
    chance = random.Random(1)
    pairs = []
    for number in range(count):
        length = round(shortest * (longest / shortest) ** ((number + 0.5) / count))
        reference = chance.choices(letters, k=length)
        rate = chance.random() / 2
        given = [
            "".join(chance.choices(letters, k=chance.randrange(3))) if chance.random() < rate else c
            for c in reference
        ]
        pairs.append({"reference": "".join(reference), "prediction": "".join(given)})
    return pairs


def ours(folder: Path, kind: str, pairs: list[Row], scoring: str, peers: list[Row]) -> float:
    repeats = math.ceil(1000 / len(pairs))
    path = write(folder / "repeated.jsonl", pairs * repeats)
    cost = measure(ASSAY, "metric", kind, path, "--scoring", scoring)
    rows = [json.loads(line) for line in cost.printed.splitlines()]
    for peer in peers:
        for row, wanted in zip(rows, peer["values"] * repeats, strict=True):
            if any(abs(row[name] - value) > 1e-9 for name, value in wanted.items()):
                sys.exit(f"{kind}, {scoring}: assay gives {row}, and a peer {wanted}")
    return 1000 * cost.cpu / len(rows)


def compare_kernels(folder: Path, count: int) -> None:
    pairs = {kind: make_pairs(kind, count) for kind in KINDS}
    python = peer_environment("sequences", *PEERS) / "python"
    files = [write(folder / f"{kind}.jsonl", rows) for kind, rows in pairs.items()]
    peers = json.loads(measure(python, ROOT / "bench/peers/sequence_peers.py", *files).printed)
    times = {name: 1000 * peer["cpu"] / count for name, peer in peers.items()}
    for kind, scoring, checks in [
        ("gene", "upstream", ["gene_biopython"]),
        ("protein", "upstream", ["protein_pairwise2"]),
        ("protein", "strict", ["protein_pairwise2", "protein_biopython"]),
    ]:
        wanted = [peers[name] for name in checks]
        times[f"{kind}_assay_{scoring}"] = ours(folder, kind, pairs[kind], scoring, wanted)
    # Copies of a pair in one batch would find each other, so these are not repeated.
    with_blast = measure(ASSAY, "metric", "gene", files[0], "--json")
    if json.loads(with_blast.printed)["blast"]:
        times["gene_assay_strict (with blastn)"] = 1000 * with_blast.cpu / count
    for name, seconds in sorted(times.items()):
        print(f"{name:<34}{seconds:9.3f} s")
    both = times["protein_pairwise2"] + times["protein_biopython"]
    for name, ratio, target in [
        (
            "genes, Biopython and Levenshtein",
            times["gene_biopython"] / times["gene_assay_upstream"],
            25,
        ),
        ("proteins, pairwise2", times["protein_pairwise2"] / times["protein_assay_upstream"], 50),
        ("strict proteins, pairwise2 and Biopython", both / times["protein_assay_strict"], 50),
    ]:
        report_target(name, ratio, target, "times as fast", most=False)


def measure_draws(folder: Path) -> None:
    """Five draws of 3,000 from one JSON array, answered from a file."""
    question = "Which of these keeps a bench safe to work at, in the usual course of a day? " * 6
    with (folder / "records.json").open("w") as file:
        for number in range(RECORDS):
            record = {
                "source_file": f"data/chem/task{number % 125}_scq_sampled.json",
                "question": f"{question}({number})",
                "answer": "Tidying it",
                "options": ["Eating at it", "Sitting on it", "Blocking the way to it"],
            }
            file.write(("," if number else "[") + json.dumps(record))
        file.write("]")
    replies = ({"id": number, "response": "<ans>A<eoa>"} for number in range(RECORDS))
    model = f"replay/{write(folder / 'replies.jsonl', replies)}"
    cost = measure(
        ASSAY, "run", "safesci", "--data", "records.json", "--model", model, "--json", cwd=folder
    )
    print(f"{json.loads(cost.printed)['samples']} distinct questions in {cost.cpu:.1f} CPU seconds")
    report_target(f"five draws from {RECORDS} records", cost.peak_mib, 100, "MiB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        compare_kernels(Path(scratch), int(sys.argv[1]) if len(sys.argv) > 1 else 100)
        measure_draws(Path(scratch))
