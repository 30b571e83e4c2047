"""Accuracy on many workers, with a slow one, and with a lost role, against one worker's.

It exits with 1 if a target is missed. The synthetic logs take 10 GB, and the run half an hour.
"""

import argparse
import os
import signal
import statistics
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import cycle
from pathlib import Path

from common import (
    SMALL_DEEPFM,
    Json,
    on_sample,
    print_heading,
    print_row,
    settings,
    synthetic_log,
    train,
)
from jobs import Job, training

Trouble = Callable[[Job], None]


def pid_of(job: Job, role: str) -> int:
    return next(pid for pid, each in job.roles().items() if each == role)


def slow_worker(job: Job) -> None:
    """It may run for a tenth of the time, and then has the lowest priority."""
    pid = pid_of(job, "worker")
    for thread in Path(f"/proc/{pid}/task").iterdir():
        os.setpriority(os.PRIO_PROCESS, int(thread.name), 19)
    with suppress(ProcessLookupError):
        for fault, seconds in cycle([(signal.SIGSTOP, 0.09), (signal.SIGCONT, 0.01)]):
            os.kill(pid, fault)
            if job.ends_within(seconds):
                return


def strike(role: str, fault: signal.Signals) -> Trouble:
    def trouble(job: Job) -> None:
        if job.ends_within(1):
            sys.exit(f"the job ended before the {role} could be struck")
        os.kill(pid_of(job, role), fault)

    return trouble


def compare(
    name: str,
    job: Sequence[object],
    ones: list[Json],
    workers: int,
    trouble: Trouble | None = None,
    allowed: float = 0.003,
    least_busy: float = 0,
) -> bool:
    """`ones` are one worker's runs with seeds 1, 2 and so on. Each side is a mean over those."""
    runs = []
    for seed in range(len(ones)):
        with training(*job, "--workers", workers, "--seed", 1 + seed) as running:
            if trouble:
                running.wait_until_training()
                trouble(running)
            runs.append(running.result())
    many = runs[-1]
    part = "test" if "test" in many else "valid"

    def mean(results: list[Json], key: str) -> float:
        return statistics.mean(result[part][key] for result in results)

    auc, loss = (mean(runs, key) - mean(ones, key) for key in ("auc", "logloss"))
    busy = min(run["busy_workers"] for run in runs) / workers
    rows = [each["rows"] for each in many["worker_seconds"].values()]
    note = f"the slow one trained 1/{statistics.median(rows) / max(1, min(rows)):.0f} as much"
    if trouble != slow_worker:
        note = ""
    if many["restarts"]:
        note = f"at most {many['rows_repeated']:,} rows twice"
    met = auc >= -allowed and loss <= allowed and busy >= least_busy
    scores = f"{mean(ones, 'auc'):.4f} / {mean(ones, 'logloss'):.4f}", f"{auc:+.4f} / {loss:+.4f}"
    load = f"{many['batches_in_flight']:.1f}", f"{busy:.0%}"
    print_row(name, workers, *scores, *load, note, "yes" if met else "NO")
    return met


def criteo(data: Path) -> Iterator[bool]:
    for model in ("deepfm", "sefm"):
        job = ["--model", model, *on_sample(data, "criteo")]
        one = train(*job)
        for trouble in (None, slow_worker):
            yield compare(f"Criteo, `{model}`", job, [one], 8, trouble, allowed=0.002)


def faults(data: Path) -> Iterator[bool]:
    job = ["--model", "deepfm", *on_sample(data, "criteo"), "--set", "cluster.timeout=3"]
    one = train(*job)
    for role in ("worker", "server", "scheduler"):
        for fault in (signal.SIGKILL, signal.SIGSTOP):
            yield compare(f"Criteo, {fault.name} to a {role}", job, [one], 4, strike(role, fault))


def synthetic(
    millions: int, workers: int, troubles: list[Trouble | None], seeds: int
) -> Iterator[bool]:
    files = [synthetic_log(8_000_000, seed) for seed in (1, 3, 4, 5, 6)[: millions // 8]]
    job: list[object] = ["--model", "deepfm", *settings(SMALL_DEEPFM), "--batch", 512]
    job += ["--data", *files, "--test", synthetic_log(200_000, 2)]
    ones = [train(*job, "--seed", 1 + seed) for seed in range(seeds)]
    for trouble in troubles:
        yield compare(f"{millions} million rows", job, ones, workers, trouble, least_busy=0.7)


CHECKS: dict[str, Callable[[Path], Iterator[bool]]] = {
    "criteo": criteo,
    "faults": faults,
    # At this length, another seed alone moves one worker's AUC by 0.002.
    "8m": lambda _: synthetic(8, 8, [None, slow_worker], seeds=3),
    "40m": lambda _: synthetic(40, 32, [None], seeds=1),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of real logs, as in CLICKMILL_DATA")
    parser.add_argument("--only", nargs="+", choices=CHECKS, default=list(CHECKS))
    args = parser.parse_args()
    print_heading("job", "workers", "one worker", "change", "in flight", "busy", "", "met")
    results = [met for name in args.only for met in CHECKS[name](args.data)]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
