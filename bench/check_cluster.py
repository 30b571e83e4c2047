"""That no role's cost grows with the cluster, and that many workers keep one worker's accuracy.

It exits with 1 if a target is missed. The logs take 14 GB, and the run 50 minutes on 2 cores.
"""

import json
import shlex
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from checks import Check, run_checks
from common import (
    PROGRAM,
    SMALL_DEEPFM,
    WORK,
    days,
    held_out,
    made_once,
    run,
    settings,
    synthetic_log,
    train,
)
from jobs import Job, training
from role_costs import measure, share_done

ONE_PASS = settings(["data.find_crosses=false", "train.epochs=1", "train.check=false"])
DEEPFM = ["--model", "deepfm", *settings(SMALL_DEEPFM), *ONE_PASS]
ON_TCP = settings(["cluster.interface=lo"])


def made_by(name: str, *command: object) -> Path:
    """The standard output of a command."""
    words = shlex.join(map(str, command))
    return made_once(
        WORK / name, lambda path: run(["sh", "-c", f"{words} > {shlex.quote(str(path))}"])
    )


def roles() -> Iterator[Check]:
    """40 million rows of gzip, with a small deepfm."""
    job = [*DEEPFM, "--data", *days(2, 20_000_000), *held_out()]
    auc = train(*job)["test"]["auc"]
    yield "AUC on one worker", auc, "", 0
    wide = train(*job, "--workers", 64, "--servers", 4)
    yield "AUC on 64 workers", wide["test"]["auc"], ">=", auc - 0.002
    yield "workers that are busy", wide["busy_workers"], ">=", 0.9 * 64
    alike = [*job, *ON_TCP, "--batch", 1024]
    many = measure(*alike, "--workers", 64, "--servers", 16)
    few = measure(*alike, "--workers", 4, "--servers", 1)
    for name, costs in (("4", few), ("64", many)):
        microseconds, moved = costs.microseconds["scheduler"], costs.bytes["scheduler"]
        yield f"the scheduler's microseconds a row, with {name} workers", microseconds, "<=", 0.03
        yield "its bytes a row", moved, "<=", 1
        yield "rows a second", costs.rows_per_second, "", 0
    one_server = few.microseconds["server"]
    yield "one server's microseconds a row", one_server, "", 0
    yield "those of 16 servers", many.microseconds["server"], "<=", 1.5 * one_server
    rare = train(*job, "--workers", 8, "--set", "tower.merge_every=250")
    yield (
        "AUC on 8 workers that merge as seldom as they may",
        rare["test"]["auc"],
        ">=",
        auc - 0.002,
    )


def on_a_short_log(model: str, seeds: int) -> Iterator[Check]:
    job = ["--model", model, *ONE_PASS, "--test", synthetic_log(200_000, 2)]
    job += ["--data", synthetic_log(600_000, 1)]
    one, many = (
        [train(*job, "--workers", workers, "--seed", 1 + seed) for seed in range(seeds)]
        for workers in (1, 8)
    )
    alone, together = (statistics.mean(run["test"]["auc"] for run in own) for own in (one, many))
    yield f"`{model}`: AUC on one worker", alone, "", 0
    yield "AUC on 8 workers", together, ">=", alone - 0.002
    yield "workers that are busy", many[0]["busy_workers"], ">=", 0.9 * 8


def short_log() -> Iterator[Check]:
    """One pass over 600,000 rows, as the mean of 3 seeds."""
    for model in ("fm", "gated-wide-deep"):
        yield from on_a_short_log(model, 3)


def costly_tower() -> Iterator[Check]:
    """The same for FIDE at the paper's size, with one seed."""
    yield from on_a_short_log("fide", 1)


def inflating() -> Iterator[Check]:
    """The same 8 million rows as gzip and as text, with lr on 4 workers."""
    (packed,) = days(1, 8_000_000)
    files = packed, made_by(packed.stem + ".tsv", "gzip", "-dc", packed)
    job = ["--model", "lr", *ONE_PASS, "--workers", 4]
    runs = [[measure(*job, "--data", file) for file in files] for _ in range(3)]
    added = [gzip.microseconds["worker"] - text.microseconds["worker"] for gzip, text in runs]
    yield "microseconds a row that gzip adds to the workers", statistics.median(added), "<=", 0.5


def has_trained(job: Job, since: float) -> bool:
    lines = (job.out / "logs/metrics.jsonl").read_text().splitlines(keepends=True)
    events = [json.loads(line) for line in lines if line.endswith("\n")]
    return any(event["event"] == "progress" and event["time"] > since for event in events)


def resuming() -> Iterator[Check]:
    """lr, stopped at 90% of one gzip file of 6 GB."""
    job = ["--model", "lr", *ONE_PASS, "--data", made_by("joined.gz", "cat", *days(3, 20_000_000))]
    with training(*job) as first, tempfile.TemporaryFile("w+") as messages:
        while share_done(first) < 0.9 and not first.ends_within(0.1):
            pass
        first.process.terminate()
        first.process.wait()
        start = time.time()
        command = [str(word) for word in (PROGRAM, "train", *job, "--out", first.out, "--resume")]
        second = Job(subprocess.Popen(command, stderr=messages, text=True), first.out, messages)
        while not has_trained(second, start) and not second.ends_within(0.01):
            pass
        seconds = time.time() - start
        yield "its exit code", second.process.wait(), "<=", 0
    # A job first reports when it has trained for a second.
    yield "seconds from the command to its first report of progress", seconds, "<=", 5


def hosts() -> Iterator[Check]:
    """8 hosts in network namespaces, 1 ms apart, under mpirun, with deepfm on gzip."""
    run(["cmake", "--build", WORK.parent, "--target", "on_hosts"])
    job = ["--model", "deepfm", *ONE_PASS, "--threads", 1, "--data", *days(1, 1_000_000)]
    with tempfile.TemporaryDirectory() as out:
        result = json.loads(
            run([WORK.parent / "on_hosts", 8, 1, "train", "--json", "--out", out, *job])
        )
    times = result["worker_seconds"].values()
    waiting, computing = (sum(own[key] for own in times) for key in ("waiting", "computing"))
    yield (
        "the share of the time that workers wait for servers",
        waiting / (waiting + computing),
        "<=",
        0.1,
    )


if __name__ == "__main__":
    run_checks(__doc__, [roles, short_log, costly_tower, inflating, resuming, hosts])
