"""Every deep model, on shapes that it was not tuned to, as a share of its own ceiling.

The ceiling is the rate if a step were only its graph's matrix products, at the peak that the peer
measures.
"""

import json
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from common import PROGRAM, WORK, made_once, run, settings, train

from timings.figure import Figure
from timings.timing import cached, first_rows, seconds
from timings.training import DEEP

OTHERS = [
    *("fide-shallow", "rnn", "dnn", "fnn", "wide-deep", "xdeepfm", "fibinet"),
    *("autoint", "difm", "frnet", "dcn", "dcnv2", "dlrm"),
]
# Fields, the length of a vector, and the batch. Avazu's are those of FIDE's paper.
SHAPES: dict[str, tuple[int, int | None, int]] = {
    "5 fields": (5, None, 1024),
    "100 fields": (100, 4, 1024),
    "k = 7": (39, 7, 1024),
    "k = 50": (20, 50, 1024),
    "batch 64": (39, 8, 64),
    "batch 8,192": (39, 8, 8192),
    "Avazu's": (23, 50, 512),
}
MOST_ROWS = 200_000


PEAKS: list[float] = []


def peak_flops() -> float:
    """The best so far, since one reading on a busy machine would flatter every share."""
    native = "avx512_bf16" in Path("/proc/cpuinfo").read_text()
    square = torch.randn(2048, 2048, dtype=torch.bfloat16 if native else torch.float32)

    def product() -> float:
        start = time.perf_counter()
        square @ square
        return time.perf_counter() - start

    PEAKS.append(2 * 2048**3 / min(product() for _ in range(2 if PEAKS else 8)))
    return max(PEAKS)


def log_of(fields: int) -> Path:
    """Criteo's cells, as categories. Columns past its 39 are those of the rows before."""

    def write(path: Path) -> None:
        rows = [line.split("\t") for line in first_rows(MOST_ROWS).read_text().splitlines()]
        lines = [["label", *(f"f{i}" for i in range(fields))]]
        for i, row in enumerate(rows):
            lines.append([row[0], *(rows[i - f // 39][1 + f * 7 % 39] for f in range(fields))])
        path.write_text("".join("\t".join(line) + "\n" for line in lines))

    return cached(made_once(WORK / f"fields-{fields}.tsv", write))


def share(name: str, log: Path, batch: int, arguments: Sequence[object]) -> Figure:
    def trained(rows: int, *more: object) -> dict[str, float]:
        return train("--data", log, "--set", f"data.limit={rows}", *arguments, *more)

    ceiling = peak_flops() / trained(100, "--batch", 100)["flops_per_row"]
    rows = min(MOST_ROWS, batch * max(4, round(1.5 * ceiling / batch)))
    return Figure(name, trained(rows, "--batch", batch)["rows_per_second"], ceiling, 0.5)


def models() -> Iterator[Figure]:
    """Training rows/s of the other models against their ceilings."""
    for model in OTHERS:
        yield share(model, first_rows(MOST_ROWS), 1024, ["--model", model])


def shapes() -> Iterator[Figure]:
    """Training rows/s on other shapes against their ceilings."""
    for model in [*DEEP, *OTHERS]:
        for name, (fields, dim, batch) in SHAPES.items():
            sizes = ["sequence.window=20"] + ([f"model.dim={dim}"] if dim else [])
            arguments = ["--model", model, *settings(sizes)]
            yield share(f"{model}, {name}", log_of(fields), batch, arguments)


def recommend_on(name: str, fields: int, sizes: Sequence[str], batch: int) -> Figure:
    """The first half of the fields are a user's, and the rest an item's."""
    items = 1000
    rows = [line.split("\t")[1:] for line in log_of(fields).read_text().splitlines()[: items + 1]]
    job: list[object] = ["--model", "deepfm", "--data", log_of(fields), "--batch", batch]
    job += settings([*sizes, "data.limit=20000"])
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        trained = json.loads(run([PROGRAM, "train", *job, "--out", folder / "model", "--json"]))
        ceiling = 3 * peak_flops() / trained["flops_per_row"]
        users = min(items, round(2 * ceiling / items))
        halves = ("users", users, slice(fields // 2)), ("items", items, slice(fields // 2, None))
        for file, count, columns in halves:
            lines = ("\t".join([f"{file}{i}", *row[columns]]) for i, row in enumerate(rows))
            (folder / file).write_text("\n".join(list(lines)[: count + 1]))
        files = ["--users", folder / "users", "--items", folder / "items"]
        took = seconds([PROGRAM, "recommend", folder / "model", *files])
    return Figure(f"deepfm, {name}", users * items / took, ceiling, 0.5)


def recommend() -> Iterator[Figure]:
    """Pairs/s of recommend, with start-up, against the ceiling of a forward pass."""
    for name, (fields, dim, batch) in SHAPES.items():
        yield recommend_on(name, fields, [f"model.dim={dim}"] if dim else [], batch)
