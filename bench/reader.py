"""Measures the table reader: time and memory on large JSON arrays, and how soon it refuses.

usage: reader.py [LARGEST_GB]

It needs room in TMPDIR for the largest file. Each file is removed after its run.
"""

import gzip
import json
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from itertools import chain, repeat
from pathlib import Path

from common import ASSAY, ROOT, measure

MIB = 1 << 20
MEMORY_CAP = 256 * MIB


def write(path: Path, pieces: Iterable[bytes]) -> Path:
    with path.open("wb") as file:
        file.writelines(pieces)
    return path


def json_array(size: float) -> Iterator[bytes]:
    """One line of records of about 1.4 kB, all of which the command scores."""
    question = "Which gas puts out a small kitchen fire, and why is it safe? 哪种气体？\n" * 15
    rest = {"question": question, "options": ["Oxygen", "Carbon dioxide"], "response": "B"}
    tail = json.dumps(rest, ensure_ascii=False)[1:].encode()
    for number in range(int(size / (len(tail) + 14))):
        yield b'%s{"id":%d,%s' % (b"," if number else b"[", number, tail)
    yield b"]"


def zip_bomb(path: Path) -> Path:
    """A workbook whose sheet unpacks to 1 GB."""
    with (
        zipfile.ZipFile(ROOT / "tests/e2e/files/libreoffice.xlsx") as model,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as bomb,
    ):
        for name in model.namelist():
            with bomb.open(name, "w") as part:
                is_sheet = name.endswith("/sheet1.xml")
                padding = repeat(b" " * MIB, 1000 if is_sheet else 0)
                part.writelines(chain([b"<worksheet>" if is_sheet else model.read(name)], padding))
    return path


def show(label: str, path: Path, status: int) -> None:
    """Prints a row of the table."""
    capped = ["prlimit", f"--as={MEMORY_CAP}", ASSAY]
    cost = measure(*capped, "metric", "choice", "--json", path, status=status)
    path.unlink()
    print(f"| {label} | {cost.wall:.2f} s | {cost.cpu:.2f} s | {cost.peak_mib:.0f} MiB |")


def main() -> None:
    largest = float(sys.argv[1]) if len(sys.argv) > 1 else 2
    print("| Input | Time | CPU | Peak memory |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for size in (largest / 4, largest / 2, largest):
            show(f"A JSON array of {size:g} GB", write(folder / "a", json_array(size * 1e9)), 0)
        starts = {"JSON": b'{"response":"', "CSV": b"options,response\n"}
        for kind, start in starts.items():
            line = write(folder / "line", chain([start], repeat(b"x" * MIB, 1000)))
            show(f"Refused: a {kind} line of 1 GB", line, 2)
        show("Refused: a million nested brackets", write(folder / "b", [b"[" * 10**6]), 2)
        members = repeat(gzip.compress(b"\n" * MIB), 10_000)
        show("Refused: a gzip bomb of 10 GB", write(folder / "c.csv.gz", members), 2)
        show("Refused: a zip bomb of 1 GB", zip_bomb(folder / "d.xlsx"), 2)


if __name__ == "__main__":
    main()
