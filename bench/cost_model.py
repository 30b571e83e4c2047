"""Fits what each role spends on a row, and predicts the rows a second of a cluster.

It trains deepfm on Terabyte-shaped gzip in a dozen ways, fits each role's CPU time and the bytes
between hosts, and checks the fit on further jobs. It exits with 1 if it predicts one of those
worse than the limit. The jobs take 8 minutes on 2 cores, and their costs are kept in build/bench.
"""

import argparse
import json
import sys
from dataclasses import astuple, dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from common import WORK, cpus, days, made_once, print_heading, print_row, settings
from role_costs import measure
from scipy.optimize import nnls

LOG_ROWS = 2_000_000
TERABYTE_ROWS = 4.2e9
WORST_ERROR = 0.25  # Timings of one job differ by about a fifth from run to run.


@dataclass(frozen=True)
class Shape:
    """A job. With `sockets`, rows go through encrypted TCP, as between hosts."""

    workers: int = 4
    servers: int = 1
    batch: int = 1024
    dim: int = 8
    width: int = 128
    depth: int = 2
    sockets: bool = True

    def tower_floats(self) -> float:
        return (39 * self.dim + (self.depth - 1) * self.width) * self.width


FITTED = [
    *(Shape(servers=s, sockets=t) for s in (1, 8) for t in (False, True)),
    *(Shape(servers=8, batch=256, sockets=t) for t in (False, True)),
    Shape(batch=4096, servers=4),
    Shape(dim=32, width=32, workers=2),
    Shape(dim=16, width=32, servers=4, sockets=False),
    Shape(dim=4, width=32, workers=8, servers=16),
    Shape(width=400, workers=2, servers=2),
    Shape(dim=16, width=256, batch=2048, workers=2, sockets=False),
]
HELD_OUT = [
    Shape(workers=16, servers=6, batch=512, dim=12, width=64),
    Shape(workers=3, servers=3, batch=8192, dim=24, width=96),
    Shape(workers=6, servers=12, width=200, sockets=False),
    Shape(workers=2, servers=2, dim=16, width=400, depth=3),
]


@cache
def keys_a_row(batch: int) -> float:
    """A batch sends each of its distinct values once. Counts fall into some 30 buckets each."""
    rows = pd.read_csv(days(1, LOG_ROWS)[0], sep="\t", header=None, nrows=batch, dtype=str)
    return float(rows.iloc[:, 14:].nunique().sum() + 13 * 30) / batch


def terms(shape: Shape) -> dict[str, dict[str, float]]:
    """For each cost, how much one row has of each thing that is charged for."""
    keys = keys_a_row(shape.batch)
    numbers = keys * (shape.dim + 1)
    merged = shape.tower_floats() / (3 * shape.batch)
    messages = shape.servers * (1 + 1 / 3) / shape.batch
    moved = {"key": keys, "number of a row": numbers, "merged float": merged, "message": messages}
    on_sockets = {
        "byte on a socket": shape.sockets * (10 * keys + 4 * numbers + 8 * merged),
        "message on a socket": shape.sockets * messages,
    }
    return {
        "worker": {"row": 1, "float of the tower": shape.tower_floats(), **moved, **on_sockets},
        "server": moved | on_sockets,
        "bytes": {name: shape.sockets * amount for name, amount in moved.items()},
    }


def measured(shape: Shape) -> dict[str, float]:
    def run_job() -> dict[str, float]:
        sizes = [f"model.{name}={getattr(shape, name)}" for name in ("dim", "width", "depth")]
        sizes += ["train.epochs=1", "train.check=false", "data.find_crosses=false"]
        sizes += ["cluster.interface=lo", f"cluster.shared_memory={not shape.sockets}".lower()]
        job = ["--model", "deepfm", "--data", *days(1, LOG_ROWS), "--batch", shape.batch]
        costs = measure(
            *job, "--workers", shape.workers, "--servers", shape.servers, *settings(sizes)
        )
        return costs.microseconds | {"bytes": costs.bytes["server"], "rate": costs.rows_per_second}

    path = WORK / "costs" / "-".join(map(str, astuple(shape)))
    return json.loads(
        made_once(path, lambda own: own.write_text(json.dumps(run_job()))).read_text()
    )


class Model:
    """Prices that are not negative, and that have the least relative error."""

    def __init__(self, shapes: list[Shape]) -> None:
        self.prices: dict[str, dict[str, float]] = {}
        for cost, names in terms(shapes[0]).items():
            own = [shape for shape in shapes if shape.sockets or cost != "bytes"]
            amounts = np.array([list(terms(shape)[cost].values()) for shape in own])
            amounts /= np.array([[measured(shape)[cost]] for shape in own])
            units = amounts.max(0)
            prices = nnls(amounts / units, np.ones(len(own)))[0] / units
            self.prices[cost] = dict(zip(names, prices, strict=True))

    def costs(self, shape: Shape) -> dict[str, float]:
        return {
            cost: sum(self.prices[cost][name] * amount for name, amount in amounts.items())
            for cost, amounts in terms(shape).items()
        }


def check(model: Model) -> bool:
    print_heading("held out, predicted / measured", "worker µs", "server µs", "bytes", "rows/s")
    errors = []
    for shape in HELD_OUT:
        ours, real = model.costs(shape), measured(shape)
        ours["rate"] = 1e6 * len(cpus()) / (ours["worker"] + ours["server"])
        print_row(shape, *(f"{ours[cost]:,.2f} / {real[cost]:,.2f}" for cost in ours))
        errors.append(abs(ours["rate"] / real["rate"] - 1))
    print(f"\nThe worst error in rows/s is {max(errors):.0%}, and the limit {WORST_ERROR:.0%}.\n")
    return max(errors) <= WORST_ERROR


def limits(model: Model, shape: Shape, hosts: int, args: argparse.Namespace) -> dict[str, float]:
    """The rows a second that each resource allows. A server has an eighth of its host."""
    costs = model.costs(shape)
    cores = hosts * args.cores
    return {
        "the hosts' cores": 1e6 * cores / (costs["worker"] + costs["server"]),
        "server threads": 1e6 * cores / 8 / costs["server"],
        # A host sends half of its server's bytes, and as many for its workers.
        "the network": hosts * args.gbit * 1e9 / 8 / max(1, costs["bytes"] * (1 - 1 / hosts)),
        # A worker has two batches under way.
        "round trips": shape.workers * 2 * shape.batch / (args.round_trip_ms / 1000),
        "the scheduler": 1e6 / args.scheduler_microseconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=int, nargs="+", default=[1, 4, 8, 16, 32])
    parser.add_argument("--cores", type=int, default=64, help="of a host")
    parser.add_argument("--threads", type=int, default=8, help="of a worker")
    parser.add_argument("--gbit", type=float, default=25, help="a second, of a host, each way")
    parser.add_argument("--round-trip-ms", type=float, default=1)
    parser.add_argument("--scheduler-microseconds", type=float, default=0.03, help="a row")
    for name, usual in (("batch", 4096), ("dim", 16), ("width", 400), ("depth", 3)):
        parser.add_argument(f"--{name}", type=int, default=usual)
    args = parser.parse_args()

    model = Model(FITTED)
    for cost, prices in model.prices.items():
        print(f"{cost}: " + ", ".join(f"{price:.3g} a {name}" for name, price in prices.items()))
    print()
    fits = check(model)
    print_heading(
        "hosts", "worker µs", "server µs", "bytes", "rows/s", "limit", "Terabyte, minutes"
    )
    job = Shape(batch=args.batch, dim=args.dim, width=args.width, depth=args.depth)
    for hosts in args.hosts:
        workers = hosts * args.cores // args.threads
        shape = replace(job, workers=workers, servers=hosts, sockets=hosts > 1)
        limit, rate = min(limits(model, shape, hosts, args).items(), key=lambda each: each[1])
        costs = (f"{cost:.1f}" for cost in model.costs(shape).values())
        print_row(hosts, *costs, f"{rate:,.0f}", limit, f"{TERABYTE_ROWS / rate / 60:.1f}")
    sys.exit(not fits)


if __name__ == "__main__":
    main()
