"""The models that the peer has, at its sizes and batches."""

import json
import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial

from common import PEER, PEER_MODELS, PROGRAM, cpus, run, settings, train

from timings.figure import Figure
from timings.timing import alternate, first_rows, seconds

# For about four seconds on two cores.
ROWS = {
    "fide": 20_480,
    "sefm": 32_768,
    "gru": 128_000,
    "ladder": 25_000,
    "deepfm": 256_000,
    "fm": 2_000_000,
}
DEEP = list(PEER_MODELS)


def job(model: str) -> list[object]:
    batch, more = PEER_MODELS.get(model, (1024, []))
    return ["--model", model, "--data", first_rows(ROWS[model]), "--batch", batch, *settings(more)]


def rate(model: str, launcher: Sequence[str] = ()) -> float:
    return train(*job(model), launcher=launcher)["rows_per_second"]


def against_pytorch() -> Iterator[Figure]:
    """Training rows/s against PyTorch.

    The target is twice the peer, or 80% of the peer's ceiling where that is less.
    """
    for model in ROWS:
        peer = [sys.executable, PEER / "speed.py", first_rows(500_000), "--model", model]
        ours, modes = [rate(model)], []
        for mode in ([], ["--eager"]):
            modes.append(json.loads(run([*peer, "--seconds", 4, *mode])))
            ours.append(rate(model))
        theirs = max(mode["rows_per_second"] for mode in modes)
        ceiling = max(mode["ceiling"] or 0 for mode in modes)
        target = min(2, 0.8 * ceiling / theirs) if ceiling else 2
        note = f"(ceiling {ceiling:,})" if ceiling else ""
        yield Figure(model, sorted(ours)[1], theirs, target, note)


def scoring() -> Iterator[Figure]:
    """Scoring rows/s, with start-up, against training's."""
    for model in DEEP:
        rows = 5 * ROWS[model]
        with tempfile.TemporaryDirectory() as out:
            trained = json.loads(run([PROGRAM, "train", *job(model), "--out", out, "--json"]))
            for command, more in (("predict", ["--out", "/dev/null"]), ("eval", [])):
                took = seconds([PROGRAM, command, out, "--data", first_rows(rows), *more])
                yield Figure(f"{model}, {command}", rows / took, trained["rows_per_second"], 2.5)


def cores() -> Iterator[Figure]:
    """Training rows/s on two cores against one."""
    for model in DEEP if len(cpus()) > 1 else []:
        launchers = (["taskset", "-c", ",".join(map(str, cpus()[:count]))] for count in (2, 1))
        two, one = alternate(*(partial(rate, model, each) for each in launchers), runs=1)
        yield Figure(model, two, one, 1.7)
