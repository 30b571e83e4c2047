"""What each role of a running job spends on a row: CPU time, and bytes on TCP."""

import json
import re
import sys
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from common import Json, run
from jobs import Job, training

ROLES = ("worker", "server", "scheduler")


@dataclass
class Costs:
    microseconds: dict[str, float]  # A row, over all the processes of a role.
    bytes: dict[str, float]  # Likewise, sent and received.
    rows_per_second: float
    result: Json


@dataclass
class Reading:
    share: float
    time: float
    seconds: dict[str, float]
    bytes: Counter[str]


def cpu_seconds(pid: int) -> float:
    """From the clock that clock_getcpuclockid(3) would name."""
    return time.clock_gettime(~pid << 3 | 2)


def share_done(job: Job) -> float:
    with suppress(OSError, ValueError):
        lines = (job.out / "logs/metrics.jsonl").read_text().splitlines()
        return max(json.loads(line).get("share", 0) for line in lines)
    return 0


def read_counters(job: Job, roles: dict[int, str], share: float) -> Reading:
    seconds = {role: sum(cpu_seconds(pid) for pid in roles if roles[pid] == role) for role in ROLES}
    now = time.perf_counter()
    moved: Counter[str] = Counter()
    for line in run(["ss", "--tcp", "--info", "--processes", "--numeric", "--oneline"]).split("\n"):
        if (owner := re.search(r"pid=(\d+)", line)) and int(owner[1]) in roles:
            counts = re.findall(r"bytes_(?:acked|received):(\d+)", line)
            moved[roles[int(owner[1])]] += sum(map(int, counts))
    return Reading(share, now, seconds, moved)


def measure(*arguments: object) -> Costs:
    """Over the middle of one epoch, which leaves out the start, the slow start and the save."""
    readings: list[Reading] = []
    with training(*arguments) as job:
        roles: dict[int, str] = {}
        last = 0.0
        while not job.ends_within(0.05):
            share = share_done(job)
            if share != last and (readings[-1].share + 0.05 if readings else 0.12) < share < 0.95:
                roles = roles or job.roles()
                with suppress(OSError):
                    readings.append(read_counters(job, roles, share))
            last = share
        result = job.result()
    if len(readings) < 2:
        sys.exit("the job was too short to be measured")
    first, final = readings[0], readings[-1]
    rows = (final.share - first.share) * result["rows"]
    return Costs(
        {role: 1e6 * (final.seconds[role] - first.seconds[role]) / rows for role in ROLES},
        {role: (final.bytes[role] - first.bytes[role]) / rows for role in ROLES},
        rows / (final.time - first.time),
        result,
    )
