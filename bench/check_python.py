"""That the Python package is as fast as the command, on a million rows of Criteo's shape.

It exits with 1 if a target is missed. It needs pandas and Polars, and takes 7 minutes on 2 cores.
"""

import importlib
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import pandas as pd
import polars as pl
import pyarrow as pa
from checks import Check, run_checks
from common import PROGRAM, WORK, made_once, run, synthetic_log

PACKAGE = PROGRAM.parent / "python"
sys.path.insert(0, str(PACKAGE))
clickmill = importlib.import_module("clickmill")

MODELS = ("lr", "deepfm")
NOISE = 1.1  # Medians of three runs differ by about this much.


@cache
def frame() -> pd.DataFrame:
    names = ["label", *(f"I{i}" for i in range(1, 14)), *(f"C{i}" for i in range(1, 27))]
    types = dict.fromkeys(names[14:], str)
    return pd.read_csv(synthetic_log(1_000_000, 1), sep="\t", names=names, dtype=types)


def files() -> list[Path]:
    return [
        made_once(WORK / "frame.csv", partial(frame().to_csv, index=False)),
        made_once(WORK / "frame.parquet", frame().to_parquet),
    ]


def seconds_of(calls: list[Callable[[], object]], turns: int = 3) -> list[float]:
    """The median of each, as they take turns."""

    def timed(call: Callable[[], object]) -> float:
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    runs = [[timed(call) for call in calls] for _ in range(turns)]
    return [statistics.median(own) for own in zip(*runs, strict=True)]


def train(rows: Any, name: str) -> Any:
    return clickmill.train(rows, model=name, epochs=1, verbose=False)


def scoring() -> Iterator[Check]:
    """Seconds for a million rows, against the command on the faster of CSV and Parquet."""
    for name in MODELS:
        model = train(frame()[:200_000], name)
        with tempfile.TemporaryDirectory() as folder:
            command = [PROGRAM, "predict", model.path, "--out", Path(folder, "out"), "--data"]
            calls = [partial(model.predict, each) for each in (frame(), pl.from_pandas(frame()))]
            calls += [partial(run, [*command, file]) for file in files()]
            of_pandas, of_polars, *of_command = seconds_of(list(calls))
        yield f"`{name}`, pandas", of_pandas, "<=", min(of_command)
        yield f"`{name}`, Polars", of_polars, "<=", min(of_command)


def one_row() -> Iterator[Check]:
    """Milliseconds for one row of 39 columns."""
    row = frame()[:1]
    forms = {"a dict": row.to_dict("records")[0], "pandas": row}
    forms |= {"Polars": pl.from_pandas(row), "Arrow": pa.table(row)}
    for name in (*MODELS, "gated-wide-deep"):
        model = train(frame()[:200_000], name)
        for form, rows in forms.items():
            (seconds,) = seconds_of([partial(model.predict, rows)], 2000)
            yield f"`{name}`, {form}", 1000 * seconds, "<=", 0.3


def training() -> Iterator[Check]:
    """Seconds to train on a pandas frame, against the faster of its CSV and its Parquet."""
    for name in MODELS:
        ours, *of_files = seconds_of([partial(train, rows, name) for rows in (frame(), *files())])
        yield f"`{name}`", ours, "<=", NOISE * min(of_files)
    size = frame().memory_usage(deep=True).sum()
    before = pa.default_memory_pool()
    counted = pa.proxy_memory_pool(before)
    pa.set_memory_pool(counted)
    train(frame(), "lr")
    pa.set_memory_pool(before)
    yield "copies of the frame that Python makes", counted.max_memory() / size, "<=", 1


def importing() -> Iterator[Check]:
    """Seconds for a Python that only imports the package."""
    script = [sys.executable, "-c", "from clickmill import load, train"]
    os.environ["PYTHONPATH"] = str(PACKAGE)
    yield "with its start", seconds_of([partial(run, script)], 9)[0], "<=", 0.3


if __name__ == "__main__":
    run_checks(__doc__, [scoring, one_row, training, importing])
