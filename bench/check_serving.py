"""The size and accuracy of a serving model, and the speed of ranking with a context.

It exits with 1 if a target is missed, and takes 2 minutes on 2 cores.
"""

import http.client
import json
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from checks import Check, run_checks
from common import PROGRAM, run, synthetic_log

COLUMNS = [*(f"I{i}" for i in range(1, 14)), *(f"C{i}" for i in range(1, 27))]
IN_CONTEXT = 26
CANDIDATES = 500


@contextmanager
def trained(name: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        job = ["--model", name, "--data", synthetic_log(1_000_000, 1), "--epochs", 1]
        run([PROGRAM, "train", *job, "--out", Path(folder, "model")])
        yield Path(folder, "model")


def auc_of(model: Path) -> float:
    scores = run([PROGRAM, "eval", model, "--data", synthetic_log(200_000, 2), "--json"])
    return json.loads(scores)["auc"]


def size_of(model: Path) -> int:
    files = [model / "clickmill.model", *model.glob("checkpoint-*/*")]
    return sum(file.stat().st_size for file in files)


def serving_model() -> Iterator[Check]:
    """After one pass over a million rows."""
    for name in ("fm", "gated-wide-deep"):
        with trained(name) as model:
            small = model.with_name("small")
            run([PROGRAM, "export", model, "--serving", "--out", small])
            yield f"`{name}`: its share of the size", size_of(small) / size_of(model), "<=", 0.4
            yield "the AUC that it loses", auc_of(model) - auc_of(small), "<=", 0.0003


def milliseconds_of(connection: http.client.HTTPConnection, body: bytes) -> float:
    start = time.perf_counter()
    connection.request("POST", "/predict", body)
    if b"predictions" not in (answer := connection.getresponse().read()):
        raise RuntimeError(answer)
    return 1000 * (time.perf_counter() - start)


def ranking() -> Iterator[Check]:
    """One client sends deepfm 500 candidates, with 26 of their 39 columns in common."""
    with synthetic_log(200_000, 2).open() as log:
        lines = [line.rstrip("\n").split("\t")[1:] for line in islice(log, CANDIDATES)]
    user = dict(zip(COLUMNS[:IN_CONTEXT], lines[0], strict=False))
    items = [dict(zip(COLUMNS[IN_CONTEXT:], line[IN_CONTEXT:], strict=True)) for line in lines]
    requests = {"rows": [user | item for item in items]}, {"context": user, "rows": items}
    bodies = [json.dumps(each).encode() for each in requests]
    with trained("deepfm") as model:
        command = [str(word) for word in (PROGRAM, "serve", model, "--port", 0)]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                said = (re.search(r"http://\S+:(\d+)", line) for line in server.stderr or ())
                connection = http.client.HTTPConnection(
                    "127.0.0.1", int(next(filter(None, said))[1])
                )
                turns = [[milliseconds_of(connection, body) for body in bodies] for _ in range(500)]
            finally:
                server.terminate()
    whole, ranked = zip(*turns, strict=True)
    gain = statistics.median(whole) / statistics.median(ranked)
    yield "median milliseconds with a context", statistics.median(ranked), "", 0
    yield "its rate, against that of whole rows", gain, ">=", 3
    yield "its p99 in milliseconds", statistics.quantiles(ranked, n=100)[-1], "<=", 3


if __name__ == "__main__":
    run_checks(__doc__, [serving_model, ranking])
