"""Histories and several labels."""

import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import PEER, PROGRAM, WORK, made_once, run, settings, train

from timings.figure import Figure
from timings.timing import alternate, cached

LABELS = ["click", "like", "share", "buy"]
HISTORIES = {"item_history": "item", "category_history": "category"}


def ranking_log(rows: int, items: int) -> Path:
    """Four labels, 20 fields, and two parallel histories. No two columns share a value."""

    def write(path: Path) -> None:
        rng = np.random.default_rng(1)

        def drawn(values: int, *shape: int) -> np.ndarray:
            return (values ** rng.random(shape)).astype(int)

        seen = drawn(100_000, rows, 1 + items)
        names = np.array([f"i{i}" for i in range(100_000)], object)
        kinds = np.array([f"k{i % 500}" for i in range(100_000)], object)
        log = {name: (rng.random(rows) < 0.1 + 0.05 * (seen[:, 0] % 5)) * 1 for name in LABELS}
        log |= {"item": names[seen[:, 0]], "category": kinds[seen[:, 0]]}
        for f in range(18):
            log[f"field{f}"] = np.char.add(f"f{f}_", drawn(10 * 10 ** (f % 5), rows).astype(str))
        for name, values in zip(HISTORIES, (names, kinds), strict=True):
            log[name] = np.array(["|".join(each) for each in values[seen[:, 1:]]], object)
        pd.DataFrame(log).to_csv(path, index=False)

    return cached(made_once(WORK / f"ranking-{rows}-{items}.csv", write))


def job(model: str, log: Path, *more: str) -> list[object]:
    if model == "din":
        own = [f"data.histories.{name}={of}" for name, of in HISTORIES.items()]
        own += [f"data.label={LABELS[0]}", f"data.ignore={','.join(LABELS[1:])}"]
    else:
        own = [f"data.label={','.join(LABELS)}", f"data.ignore={','.join(HISTORIES)}"]
    own += ["model.dropout=0", "train.check=false", *more]
    return ["--model", model, "--data", log, "--batch", 1024, *settings(own)]


def rate(*arguments: object) -> float:
    return train(*arguments)["rows_per_second"]


def against_pytorch() -> Iterator[Figure]:
    """Training rows/s of DIN, with histories of 50, and of MMoE against PyTorch."""
    for model, log in (("din", ranking_log(200_000, 50)), ("mmoe", ranking_log(400_000, 2))):
        peer = [sys.executable, PEER / "ranking_speed.py", log, "--model", model]
        peers = (
            partial(lambda *command: float(run(command)), *peer, *mode)
            for mode in ([], ["--eager"])
        )
        ours, *theirs = alternate(partial(rate, *job(model, log)), *peers)
        yield Figure(model, ours, max(theirs), 2)


def peak_megabytes(*arguments: object) -> float:
    """Of the job's largest process. A child of this one would start with this one's peak."""
    script = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""
    with tempfile.TemporaryDirectory() as out:
        command = [PROGRAM, "train", "--out", out, *arguments]
        return int(run([sys.executable, "-c", script, *command])) / 1024


def history_lengths() -> Iterator[Figure]:
    """DIN's items/s with longer histories against those of 10, and what room for padding costs."""
    roomy = "data.history_length=1000"
    logs = {items: ranking_log(4_000_000 // items, items) for items in (10, 100, 1000)}
    jobs = {items: job("din", log, roomy) for items, log in logs.items()}
    tight = job("din", logs[10], "data.history_length=10")
    *rates, snug = alternate(*(partial(rate, *each) for each in [*jobs.values(), tight]))
    for items, own in zip(jobs, rates, strict=True):
        note = f"({peak_megabytes(*jobs[items]):,.0f} MB)"
        yield Figure(f"{items} items", own * items, rates[0] * 10, 1, note)
    yield Figure("10 items of up to 1,000 against up to 10", rates[0] * 10, snug * 10, 0.9)
