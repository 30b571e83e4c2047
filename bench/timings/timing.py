"""Timing whole commands on logs that are already in memory."""

import statistics
import time
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path

from common import WORK, made_once, run, synthetic_log

LONGEST = 2_000_000


def cached(path: Path) -> Path:
    with path.open("rb") as file:
        while file.read(1 << 24):
            pass
    return path


def first_rows(rows: int) -> Path:
    """The start of the peer's synthetic log, which has Criteo's layout."""
    whole = synthetic_log(LONGEST, 1)
    path = WORK / f"first-{rows}.tsv"
    if rows >= LONGEST:
        return cached(whole)
    with whole.open("rb") as lines:
        return cached(made_once(path, lambda out: out.write_bytes(b"".join(islice(lines, rows)))))


def seconds(command: Sequence[object]) -> float:
    start = time.perf_counter()
    run(command)
    return time.perf_counter() - start


def alternate(*measures: Callable[[], float], runs: int = 3) -> list[float]:
    """The median of each. They take turns, since a machine's speed drifts."""
    turns = [[measure() for measure in measures] for _ in range(runs)]
    return [statistics.median(column) for column in zip(*turns, strict=True)]
