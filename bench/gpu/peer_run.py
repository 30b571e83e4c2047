"""Run the peer's speed.py, compiled and then eager, with its arguments.

It prints "ready" after the steps that speed.py does not time, and goes on when its input closes. So
many of these can compile side by side, and then be timed one at a time.
"""

import functools
import importlib
import importlib.util
import itertools
import math
import sys
import types
from pathlib import Path
from typing import Any

import torch
from common import PEER

WARM_UP_STEPS = 3


def encode_without_pandas(path: Path, rows: int) -> tuple[Any, Any]:
    """As speed.encode_criteo."""
    with path.open() as log:
        lines = (line.rstrip("\n").split("\t") for line in itertools.islice(log, rows))
        labels, *columns = zip(*lines, strict=True)

    @functools.cache
    def bucket(cell: str) -> object:
        return 2 + math.floor(math.log(int(cell)) ** 2) if cell and int(cell) > 2 else cell

    ids: dict[tuple[int, object], int] = {}
    codes = [
        [ids.setdefault((field, bucket(cell) if field < 13 else cell), len(ids)) for cell in cells]
        for field, cells in enumerate(columns)
    ]
    return torch.tensor([float(label) for label in labels]), torch.tensor(codes).T.contiguous()


def import_speed() -> Any:
    sys.path.insert(0, str(PEER))
    absent = [name for name in ("numpy", "pandas") if importlib.util.find_spec(name) is None]
    sys.modules.update({name: types.ModuleType(name) for name in absent})
    speed: Any = importlib.import_module("speed")
    for name in absent:
        del sys.modules[name]
    speed.encode_criteo = functools.cache(encode_without_pandas if absent else speed.encode_criteo)
    return speed


def main() -> None:
    speed = import_speed()
    timed, calls = speed.seconds, itertools.count()

    def seconds(*arguments: object) -> float:
        if next(calls) == WARM_UP_STEPS:
            print("ready", flush=True)
            sys.stdin.read()
        return timed(*arguments)

    speed.seconds = seconds
    speed.main()
    if "--eager" not in sys.argv:
        sys.argv.append("--eager")
        speed.main()


if __name__ == "__main__":
    main()
