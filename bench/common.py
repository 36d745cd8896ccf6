"""What the benchmarks share: the built programs, measuring a command, and scratch environments."""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ASSAY = ROOT / "build/assay"
PROGRAMS = ROOT / "build/bench"


@dataclass
class Cost:
    """Of a command and the children that it waited for."""

    cpu: float
    wall: float
    peak_mib: float
    printed: str


def measure(
    *command: object, cwd: Path | None = None, env: dict[str, str] | None = None, status: int = 0
) -> Cost:
    """Runs a command, which must end with `status`."""
    with tempfile.NamedTemporaryFile("r") as result:
        done = subprocess.run(
            [PROGRAMS / "measure", result.name, *map(str, command)],
            cwd=cwd,
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
        )
        if done.returncode != status:
            sys.exit(f"{command[0]} failed with status {done.returncode}:\n{done.stderr[-3000:]}")
        cpu, wall, peak_kib = map(float, result.read().split())
    return Cost(cpu, wall, peak_kib / 1024, done.stdout)


def peer_environment(name: str, *requirements: str) -> Path:
    """The bin folder of a virtual environment with these packages from PyPI, made on first use."""
    folder = ROOT / ".deps/peers" / name
    stamp = folder / "installed"
    if not stamp.exists() or stamp.read_text() != " ".join(requirements):
        print(f"Installing {' '.join(requirements)} into {folder}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", *requirements], check=True)
        stamp.write_text(" ".join(requirements))
    return folder / "bin"


def report_target(name: str, value: float, limit: float, unit: str, most: bool = True) -> None:
    """Prints a figure beside its target, which is an upper limit unless `most` is false."""
    verdict = "met" if (value <= limit if most else value >= limit) else "MISSED"
    bound = "at most" if most else "at least"
    print(f"{verdict:>6}  {name}: {value:.4g} {unit} ({bound} {limit:g})", flush=True)
