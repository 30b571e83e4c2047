"""Kill or freeze roles at random, 50 times in one job on gzip, and compare it with an unbroken one.

It exits with 1 unless the job takes every fault, trains every row, and is within 0.003 AUC.
"""

import argparse
import os
import random
import signal
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

from common import SMALL_DEEPFM, made_once, run, settings, synthetic_log, train
from jobs import training


def gzipped(log: Path) -> Path:
    command = ["sh", "-c", 'gzip --fast < "$0" > "$1"', log]
    return made_once(log.with_suffix(".gz"), lambda path: run([*command, path]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    chance = random.Random(args.seed)
    job: list[object] = ["--model", "deepfm", "--workers", 4, "--servers", 2, "--batch", 512]
    job += ["--data", gzipped(synthetic_log(8_000_000, 1)), "--test", synthetic_log(200_000, 2)]
    job += settings([*SMALL_DEEPFM, "cluster.timeout=2"])
    unbroken = train(*job)

    # Often enough that the job outlasts them, and seldom enough that it gets on.
    gap = 0.7 * unbroken["seconds"] / args.faults
    faults: Counter[str] = Counter()
    with training(*job, "--set", f"checkpoint.minutes={2 * gap / 60}") as running:
        running.wait_until_training()
        while faults.total() < args.faults and not running.ends_within(chance.uniform(0, 2 * gap)):
            fault = chance.choices([signal.SIGKILL, signal.SIGSTOP], [9, 1])[0]
            with suppress(ProcessLookupError, IndexError):
                pid, role = chance.choice(sorted(running.roles().items()))
                os.kill(pid, fault)
                faults[f"{fault.name} to a {role}"] += 1
        soaked = running.result()

    for name, count in sorted(faults.items()):
        print(f"{count} times {name}")
    for key in ("rows", "rows_repeated", "restarts", "seconds"):
        print(f"{key}: {soaked[key]:,.0f}, against {unbroken[key]:,.0f}")
    aucs = soaked["test"]["auc"], unbroken["test"]["auc"]
    print("AUC: {:.4f}, against {:.4f}".format(*aucs))
    whole = faults.total() == args.faults and soaked["rows"] == unbroken["rows"]
    sys.exit(not (whole and aucs[0] >= aucs[1] - 0.003))


if __name__ == "__main__":
    main()
