"""What the benchmarks share: running clickmill and the peer, and printing tables."""

import json
import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = Path(os.environ.get("CLICKMILL_PROGRAM", ROOT / "build" / "clickmill"))
PEER = ROOT / "bench" / "peer"
WORK = ROOT / "build" / "bench"
SMALL_FIDE = ["model.dim=4", "model.width=64", "model.depth=2"]
SMALL_DEEPFM = ["model.dim=8", "model.width=128", "model.depth=2"]
CRITEO_FIELDS = [*(f"I{i + 1}" for i in range(13)), *(f"C{i + 1}" for i in range(26))]
# Each paper's batch, and the settings that make our tower the peer's.
PEER_MODELS: dict[str, tuple[int, list[str]]] = {
    "fide": (1024, []),
    "sefm": (1024, []),
    "gru": (2560, ["sequence.window=20"]),
    "ladder": (500, ["model.dim=8"]),
    "deepfm": (1024, []),
}
GPU_MODELS: dict[str, tuple[int, list[str]]] = PEER_MODELS | {"dlrm": (1024, [])}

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


def made_once(path: Path, write: Callable[[Path], object]) -> Path:
    """Under another name at first, so that an interrupted run leaves no cut file to be used."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name("draft-" + path.name)
        draft.unlink(missing_ok=True)
        write(draft)
        draft.rename(path)
    return path


def synthetic_log(rows: int, seed: int) -> Path:
    """A log from the peer's generator."""
    command = [sys.executable, PEER / "make_log.py", "--rows", rows, "--seed", seed]
    return made_once(WORK / f"synthetic-{rows}-{seed}.tsv", lambda path: run([*command, path]))


def terabyte_log(rows: int, seed: int) -> Path:
    command = [PROGRAM, "synth", "--shape", "terabyte", "--rows", rows, "--seed", seed]
    return made_once(WORK / f"terabyte-{rows}-{seed}.gz", lambda path: run([*command, path]))


def days(count: int, rows: int) -> list[Path]:
    """Gzip files in the shape of Criteo Terabyte."""
    with ThreadPoolExecutor(len(cpus())) as pool:
        return list(pool.map(lambda day: terabyte_log(rows, 1 + day), range(count)))


def held_out() -> list[object]:
    return ["--test", terabyte_log(1_000_000, 100)]


def sample(data: Path, name: str) -> tuple[Path, Path]:
    """The training and validation files of a real log."""
    kind = "tsv" if name in ("criteo", "assistments") else "csv"
    return data / name / f"train.{kind}.gz", data / name / f"valid.{kind}.gz"


def on_sample(data: Path, name: str) -> list[object]:
    rows, valid = sample(data, name)
    return ["--data", rows, "--valid", valid]


def cpus() -> list[int]:
    return sorted(os.sched_getaffinity(0))


def cpu_name() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = [line.split(": ")[1] for line in lines if line.startswith("model name")]
    return names[0] if names else platform.machine()


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(*cells: str) -> None:
    print_row(*cells)
    print("|" + "---|" * len(cells))
