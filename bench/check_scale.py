"""What the Criteo Terabyte log needs, each at the largest size that one 24 GiB host can show.

It exits with 1 if a target is missed. The logs take 10 GB, and the run 30 minutes on 2 cores.
"""

import json
import os
import statistics
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from checks import Check, run_checks
from common import PROGRAM, SMALL_DEEPFM, WORK, Json, days, held_out, run, settings, train
from jobs import training

DEEPFM = ["--model", "deepfm", *settings(SMALL_DEEPFM), "--batch", 512]


@dataclass
class Watched:
    result: Json
    memory: dict[str, list[float]]  # Each role's largest process, in MiB, four times a second.
    cpu: dict[str, list[float]]  # The seconds of each process of a role.
    rates: list[float]  # Rows/s in each tenth of the epoch.


def watch(*arguments: object) -> Watched:
    memory: dict[str, list[float]] = {}
    seconds: dict[int, tuple[str, float]] = {}
    with training(*arguments) as job:
        while not job.ends_within(0.25):
            largest: dict[str, float] = {}
            for pid, role in job.roles().items():
                with suppress(OSError):
                    stat = Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()
                    seconds[pid] = role, (int(stat[11]) + int(stat[12])) / os.sysconf("SC_CLK_TCK")
                    resident = int(stat[21]) * os.sysconf("SC_PAGESIZE") / 2**20
                    largest[role] = max(resident, largest.get(role, 0))
            for role, resident in largest.items():
                memory.setdefault(role, []).append(resident)
        result = job.result()
        events = map(json.loads, (job.out / "logs/metrics.jsonl").read_text().splitlines())
        progress = [event for event in events if event["event"] == "progress"]
    rates = []
    for tenth in range(10):
        own = [event for event in progress if int(10 * event["share"]) == tenth]
        if len(own) > 1:
            share, took = (own[-1][key] - own[0][key] for key in ("share", "time"))
            rates.append(share * result["rows"] / took)
    cpu = {role: [s for each, s in seconds.values() if each == role] for role in memory}
    return Watched(result, memory, cpu, rates)


def keys() -> Iterator[Check]:
    """100 million keys of 16 floats on 4 servers."""
    payload = 8 + 17 * 4 + 2 * 4 + 2 * 4  # The key, the weights, two sums and two counters.
    figures = json.loads(run([PROGRAM.parent / "table_scale", 100_000_000, WORK]))
    yield "bytes a key, at the peak", figures["bytes_per_key"], "<=", 1.3 * payload
    yield "the same, loaded on 3 servers", figures["bytes_per_key_loaded"], "<=", 1.3 * payload
    yield "inserts a second", figures["inserts"], "", 0
    yield "steady keys a second", figures["steady"], ">=", 0.7 * figures["steady_at_a_tenth"]
    yield "the same at 10 million", figures["steady_at_a_tenth"], "", 0
    yield "the longest pause, ms", 1000 * figures["longest_pause"], "<=", 100
    for ours, disk in (("save", "disk_write"), ("load", "disk_read")):
        yield f"{ours}, MB/s", figures[ours] / 1e6, ">=", 0.5 * figures[disk] / 1e6


def long() -> Iterator[Check]:
    """100 million rows of gzip, with fm and a row for every value."""
    job = ["--model", "fm", *settings(["model.dim=16", "table.min_count=1"]), *held_out()]
    job += ["--data", *days(8, 12_500_000)]
    full = watch(*job)
    whole = full.result["keys"] * (92 + 15) / 2**20
    budget = min(1024, whole / 4)
    lean = watch(*job, "--set", f"table.memory={budget}MiB")
    yield "the full table, MiB", whole, "", 0
    yield "the budget, MiB", budget, "", 0
    yield "rows evicted", lean.result["evicted"], ">=", 1
    for role, memory in lean.memory.items():
        early, late = (max(memory[: len(memory) * n // 10]) for n in (4, 9))
        yield f"the {role}'s peak MiB at 90% of the job, against 40%", late, "<=", 1.03 * early + 8
    yield "rows/s in the last tenth, against the first", lean.rates[-1], ">=", 0.8 * lean.rates[0]
    yield "AUC", lean.result["test"]["auc"], ">=", full.result["test"]["auc"] - 0.002
    for role, (seconds, *_) in full.cpu.items():
        yield f"the {role}'s microseconds a row", 1e6 * seconds / full.result["rows"], "", 0


def one_file() -> Iterator[Check]:
    """One gzip file on 4 workers."""
    result = train(*DEEPFM, "--data", *days(1, 2_000_000), "--workers", 4)
    rows = [worker["rows"] for worker in result["worker_seconds"].values()]
    yield "rows that are missing or repeated", abs(sum(rows) - 2_000_000), "<=", 0
    yield "the fewest rows of a worker, against the most", min(rows) / max(rows), ">=", 0.75
    yield "workers that are busy", result["busy_workers"], ">=", 3.5


def week() -> Iterator[Check]:
    """Seven days of 2 million rows, with a small deepfm."""
    files = days(7, 2_000_000)
    job = [*DEEPFM, *held_out()]

    def also(*assignments: str) -> Json:
        return train(*job, "--data", *files, *settings(assignments))

    def chained(seed: int) -> float:
        with tempfile.TemporaryDirectory() as model:
            command = [PROGRAM, "train", *job, "--seed", seed, "--json", "--overwrite"]
            start: Sequence[object] = []
            for file in files:
                result = json.loads(run([*command, *start, "--data", file, "--out", model]))
                start = ["--init-from", model]
        return result["test"]["auc"]

    seeds = (1, 2, 3)  # Another seed alone moves the AUC by 0.002.
    auc = statistics.mean(also(f"train.seed={seed}")["test"]["auc"] for seed in seeds)
    yield "AUC of one run, the mean of 3 seeds", auc, "", 0
    yield "the same of seven chained jobs", statistics.mean(map(chained, seeds)), ">=", auc - 0.002
    tenth = also("data.keep_negatives=0.1")["test"]
    error = abs(tenth["mean_prediction"] / tenth["click_rate"] - 1)
    yield "with a tenth of the non-clicks, the mean prediction's error", error, "<=", 0.03
    yield "AUC with a tenth of the non-clicks", tenth["auc"], "", 0
    yield "AUC with 16 bits", also("table.precision=fp16")["test"]["auc"], ">=", auc - 0.002


def tower() -> Iterator[Check]:
    """A tower of over 1 GiB, the most that a message may hold, merged by two workers."""
    sizes = ["model.dim=1", "model.width=16384", "model.depth=2", "data.limit=128"]
    sizes += ["compute.precision=fp32", "tower.rate=1e-5", "tower.merge_every=64"]
    job = ["--model", "dnn", *settings(sizes), "--batch", 64, "--workers", 2, "--servers", 2]
    yield "rows trained", train(*job, "--data", *days(1, 2_000_000))["rows"], ">=", 128


if __name__ == "__main__":
    run_checks(__doc__, [keys, long, one_file, week, tower])
