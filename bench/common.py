"""What the benchmarks share: running clickmill and the peer, and printing tables."""

import json
import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = Path(os.environ.get("CLICKMILL_PROGRAM", ROOT / "build" / "clickmill"))
PEER = ROOT / "bench" / "peer"
WORK = ROOT / "build" / "bench"
SMALL_FIDE = ["model.dim=4", "model.width=64", "model.depth=2"]
SMALL_DEEPFM = ["model.dim=8", "model.width=128", "model.depth=2"]

Json = dict[str, Any]


def run(command: Sequence[object]) -> str:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))}\n{done.stderr}")
    return done.stdout


def settings(assignments: Sequence[str]) -> list[str]:
    return [word for assignment in assignments for word in ("--set", assignment)]


def train(*arguments: object, launcher: Sequence[str] = ()) -> Json:
    """Train a model that is thrown away, and return train's JSON."""
    with tempfile.TemporaryDirectory() as out:
        return json.loads(run([*launcher, PROGRAM, "train", "--json", "--out", out, *arguments]))


def synthetic_log(rows: int, seed: int) -> Path:
    """A log from the peer's generator, made once."""
    path = WORK / f"synthetic-{rows}-{seed}.tsv"
    if not path.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".draft")
        run([sys.executable, PEER / "make_log.py", draft, "--rows", rows, "--seed", seed])
        draft.rename(path)
    return path


def cpu_name() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = [line.split(": ")[1] for line in lines if line.startswith("model name")]
    return names[0] if names else platform.machine()


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(*cells: str) -> None:
    print_row(*cells)
    print("|" + "---|" * len(cells))
