"""What surrounds the towers: the reader, the table and start-up."""

import json
import math
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from common import PROGRAM, WORK, made_once, run, train

from timings.figure import Figure
from timings.timing import LONGEST, alternate, cached, first_rows, seconds


def vowpal_line(line: str) -> str:
    """Counts are bucketed as the peer does it, so both learn from one key for each cell."""
    label, *cells = line.rstrip("\n").split("\t")
    for i, cell in enumerate(cells[:13]):
        if cell and int(cell) > 2:
            cells[i] = str(2 + int(math.log(int(cell)) ** 2))
    features = " ".join(f"{i}_{cell}" for i, cell in enumerate(cells) if cell)
    return f"{2 * int(label) - 1} | {features}\n"


def linear() -> Iterator[Figure]:
    """Rows/s of lr against Vowpal Wabbit on its own text.

    The target is three times that, or 1.2 million where that is less.
    """
    theirs = WORK / f"vowpal-{LONGEST}.txt"
    with first_rows(LONGEST).open() as lines:
        made_once(theirs, lambda path: path.write_text("".join(map(vowpal_line, lines))))
    vowpal = [sys.executable, "-m", "vowpalwabbit", "--quiet", "-b", 22, "--loss_function=logistic"]
    start_up = seconds([*vowpal, "-d", "/dev/null"])
    ours, peer = alternate(
        lambda: train("--model", "lr", "--data", first_rows(LONGEST))["rows_per_second"],
        lambda: LONGEST / (seconds([*vowpal, "-d", cached(theirs)]) - start_up),
    )
    yield Figure("lr", ours, peer, min(3, 1.2e6 / peer))


def table() -> Iterator[Figure]:
    """Keys/s, pulled and pushed, against bare ZeroMQ."""
    rates = json.loads(run([PROGRAM.parent / "table_speed"]))
    yield Figure("10 million keys", rates["clickmill"], rates["zeromq"], 0.45)
    yield Figure("both in 16 bits", rates["clickmill_16"], rates["zeromq_16"], 0.45)


def start() -> Iterator[Figure]:
    """Whole commands a second, against one."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "model"
        training = [PROGRAM, "train", "--model", "deepfm", "--out", out, "--overwrite"]
        took = alternate(
            lambda: seconds([*training, "--data", first_rows(1000)]),
            lambda: seconds([PROGRAM, "predict", out, "--data", first_rows(10)]),
        )
    yield Figure("train deepfm on 1,000 rows", 1 / took[0], 1, 1)
    yield Figure("predict 10 rows", 1 / took[1], 1, 1)
