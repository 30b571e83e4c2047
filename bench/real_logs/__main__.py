"""Train with no flags but the label and what to leave out, and print the scores and CPU seconds.

It exits with 1 if a log's AUC is under its target. Frappe's training negatives are redrawn, so its
figures are near to, and not the same as, those on the published training file.
"""

import argparse
import os
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from common import CRITEO_FIELDS, WORK, Json, print_heading, print_row, train

from real_logs import sources
from real_logs.trees import tree_scores


@dataclass
class Log:
    target: float
    label: str = "label"
    ignore: str = ""
    numbers: list[str] = field(default_factory=list)  # Only the trees are told these.


LOGS = {
    "frappe": Log(0.993),
    "ml1m": Log(0.906, ignore="zip"),
    "beauty": Log(0.796),
    "census": Log(
        0.955,
        label="income",
        ignore="never_married,college,education,instance_weight",
        numbers=[
            *("age", "wage_per_hour", "capital_gains", "capital_losses"),
            *("stock_dividends", "num_emp", "weeks_worked"),
        ],
    ),
    "kuairand": Log(
        0.750,
        label="is_click",
        ignore="long_view,is_like,is_profile_enter,is_comment,is_follow,is_forward,is_hate,"
        "time_ms,date,upload_dt",
        numbers=[
            *("hourmin", "duration_ms", "follow_user_num"),
            *("fans_user_num", "friend_user_num", "register_days"),
        ],
    ),
    "criteo": Log(0.764, numbers=CRITEO_FIELDS[:13]),
    "avazu": Log(0.727, label="click", ignore="id"),
}


def files_of(name: str, args: argparse.Namespace) -> list[Path]:
    """For training, validation and the score. A log with no test rows is scored on validation."""
    if name in sources.MAKERS:
        return sources.made_log(name, args.logs, args.clones)
    folder = args.data / name
    files = [file for part in ("train", "valid", "test") for file in folder.glob(f"{part}.*")]
    return [*files, files[-1]][:3]


def timed(work: Callable[[], Json]) -> Json:
    before = sum(os.times()[:4])
    return work() | {"seconds": sum(os.times()[:4]) - before}


def ours(log: Log, files: list[Path], seed: int, flags: list[str]) -> Json:
    job: list[object] = ["--data", files[0], "--valid", files[1], "--test", files[2]]
    ignore = ["--set", f"data.ignore={log.ignore}"] if log.ignore else []
    return train(*job, "--label", log.label, *ignore, "--seed", seed, *flags)["test"]


def cell(runs: list[Json]) -> str:
    auc, loss, seconds = (
        statistics.mean(run[key] for run in runs) for key in ("auc", "logloss", "seconds")
    )
    return f"{auc:.4f} / {loss:.4f}, {seconds:.0f} s"


def main() -> None:
    parser = argparse.ArgumentParser(prog="real_logs", description=__doc__)
    parser.add_argument("--data", type=Path, help="as CLICKMILL_DATA; without it, three logs run")
    parser.add_argument(
        "--clones", type=Path, default=WORK / "clones", help="of the public sources"
    )
    parser.add_argument("--logs", type=Path, default=WORK / "logs", help="where logs are made")
    parser.add_argument("--only", nargs="+", choices=LOGS, default=list(LOGS))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--model", help="in place of the recommended one; then nothing is missed")
    parser.add_argument("--trees", nargs="+", choices=["LightGBM", "CatBoost"], default=[])
    args = parser.parse_args()
    flags = ["--model", args.model] if args.model else []
    print_heading("log", "clickmill", "target", *args.trees)
    missed = False
    for name in args.only:
        log = LOGS[name]
        if name not in sources.MAKERS and not args.data:
            continue
        files = files_of(name, args)
        runs = [timed(partial(ours, log, files, 1 + i, flags)) for i in range(args.seeds)]
        ignore = log.ignore.split(",") if log.ignore else []
        trees = [
            timed(partial(tree_scores, peer, files, log.label, ignore, log.numbers))
            for peer in args.trees
        ]
        print_row(name, cell(runs), log.target, *(cell([run]) for run in trees))
        missed |= statistics.mean(run["auc"] for run in runs) < log.target
    sys.exit(missed and not args.model)


if __name__ == "__main__":
    main()
