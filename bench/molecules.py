"""Sets `assay metric molecule` beside RDKit from Python on the same pairs, CPU for CPU.

usage: python3 bench/molecules.py [PAIRS.jsonl]

The default is ../shared/data/science/molecules.jsonl, or else pairs that it makes up. assay's time
includes its start and its helpers; Python's leaves out its start and its imports.
"""

import json
import random
import statistics
import sys
import tempfile
from pathlib import Path

from common import ASSAY, ROOT, measure, peer_environment, report_target

ROUNDS = 3
COPIES = 2
PIECES = ["C", "CC", "C(C)", "C(=O)", "C(O)", "CO", "CN", "C=C", "c1ccc(cc1)", "C1CCC(CC1)"]


def made_up_pairs(count: int) -> list[str]:
    """Chains of common groups, each beside itself with one group drawn again."""
    chance = random.Random(6)
    lines = []
    for _ in range(count):
        pieces = chance.choices(PIECES, k=chance.randrange(3, 10))
        reference = "".join(pieces) + "C"
        pieces[chance.randrange(len(pieces))] = chance.choice(PIECES)
        lines.append(json.dumps({"reference": reference, "prediction": "".join(pieces) + "C"}))
    return lines


def count_differences(ours: list[str], theirs: list[str]) -> int:
    rows = zip(map(json.loads, ours), map(json.loads, theirs), strict=True)
    return sum(any(abs(a[name] - b[name]) > 1e-6 for name in b) for a, b in rows)


def compare(title: str, lines: list[str], folder: Path) -> list[str]:
    """Gives the rows that Python printed."""
    peer = peer_environment("rdkit", "rdkit==2025.9.3", "Levenshtein==0.27.3") / "python"
    pairs = folder / "pairs.jsonl"
    pairs.write_text("\n".join(lines * COPIES) + "\n")
    thousands = len(lines) * COPIES / 1000
    ours, theirs = [], []
    for _ in range(ROUNDS):
        cost = measure(ASSAY, "metric", "molecule", pairs, "--scoring", "upstream")
        ours.append(cost.cpu / thousands)
        printed = measure(peer, ROOT / "bench/peers/rdkit_molecules.py", pairs).printed
        *rows, seconds = printed.splitlines()
        theirs.append(float(seconds) / thousands)
    differing = count_differences(cost.printed.splitlines(), rows)
    print(
        f"{title}: {len(rows)} pairs, {differing} scored differently; peak {cost.peak_mib:.0f} MiB"
    )
    for name, times in (("assay", ours), ("Python", theirs)):
        spread = f"{min(times):.2f} to {max(times):.2f}"
        print(f"{name:>8}: {statistics.median(times):.2f} CPU s per 1,000 pairs ({spread})")
    ratio = statistics.median(theirs) / statistics.median(ours)
    report_target("speed beside RDKit from Python", ratio, 1, "times", most=False)
    return rows


def time_fcd(lines: list[str], folder: Path) -> None:
    pairs = folder / "pairs.jsonl"
    pairs.write_text("\n".join(lines) + "\n")
    cost = measure(ASSAY, "metric", "molecule", pairs, "--json")
    figures = json.loads(cost.printed)
    if figures["fcd"] is None:
        print(figures["fcd_note"])
    else:
        seconds = cost.cpu / len(lines) * 1000
        print(
            f"with BLEU and FCD: {seconds:.1f} CPU s per 1,000 pairs; peak {cost.peak_mib:.0f} MiB"
        )


def main() -> None:
    source = Path(sys.argv[1] if sys.argv[1:] else ROOT / "../shared/data/science/molecules.jsonl")
    is_there = bool(sys.argv[1:]) or source.exists()
    lines = source.read_text().splitlines() if is_there else made_up_pairs(600)
    with tempfile.TemporaryDirectory() as folder:
        rows = compare(source.name if is_there else "made-up pairs", lines, Path(folder))
        # assay needs no fingerprint for an invalid prediction, or one with the reference's string.
        pairs = zip(lines, rows, strict=False)
        hard = [line for line, row in pairs if json.loads(row).get("levenshtein")]
        compare("those of two different molecules", hard, Path(folder))
        time_fcd(lines, Path(folder))


if __name__ == "__main__":
    main()
