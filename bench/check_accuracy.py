"""Accuracy that takes too long, or needs too many packages, to be a test.

It prints each figure beside its target, and exits with 1 if one is missed.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from common import (
    PROGRAM,
    SMALL_FIDE,
    print_heading,
    print_row,
    run,
    settings,
    synthetic_log,
    train,
)
from sklearn.metrics import log_loss, roc_auc_score

MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-np", "4"]

# What was checked, what was measured, and whether that meets the target.
Check = tuple[str, str, bool]


def criteo(data: Path) -> list[object]:
    return ["--data", data / "criteo/train.tsv.gz", "--valid", data / "criteo/valid.tsv.gz"]


def towers(data: Path) -> Iterator[Check]:
    log = ["--data", synthetic_log(1_000_000, 1), "--test", synthetic_log(200_000, 2)]
    linear = train("--model", "lr", *log)["test"]["auc"]
    for model, sizes, margin in (("deepfm", [], 0.04), ("fide", SMALL_FIDE, 0.06)):
        auc = train("--model", model, *log, *settings(sizes))["test"]["auc"]
        yield f"{model} beats lr by {margin}", f"{auc:.4f} - {linear:.4f}", auc - linear >= margin


def workers(data: Path) -> Iterator[Check]:
    for model in ("lr", "fm", "deepfm"):
        for epochs in ([], ["--epochs", "1"]):
            job = ["--model", model, *criteo(data), *epochs]
            one = train(*job)["valid"]
            for place, launcher in (("locally", []), ("under mpirun", MPIRUN)):
                four = train(*job, "--workers", 4, "--servers", 3, launcher=launcher)["valid"]
                gaps = [four[key] - one[key] for key in ("auc", "logloss")]
                what = " ".join([model, *epochs]) + f": 4 workers {place} are within 0.002 of one"
                yield (
                    what,
                    "AUC {:+.4f}, logloss {:+.4f}".format(*gaps),
                    max(map(abs, gaps)) <= 2e-3,
                )


def metrics(data: Path) -> Iterator[Check]:
    valid = data / "criteo/valid.tsv.gz"
    with tempfile.TemporaryDirectory() as model:
        run([PROGRAM, "train", "--model", "deepfm", *criteo(data), "--out", model])
        scoring = [model, "--data", valid, "--workers", 3]
        predictions = [float(line) for line in run([PROGRAM, "predict", *scoring]).split()]
        ours = json.loads(run([PROGRAM, "eval", *scoring, "--json"]))
    labels = pd.read_csv(valid, sep="\t", header=None, usecols=[0])[0]
    for key, metric in (("auc", roc_auc_score), ("logloss", log_loss)):
        gap = abs(ours[key] - metric(labels, predictions))
        yield f"{key} is within 1e-6 of scikit-learn's", f"{gap:.1e}", gap <= 1e-6


CHECKS = {check.__name__: check for check in (towers, workers, metrics)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of real logs, as in CLICKMILL_DATA")
    parser.add_argument("--only", nargs="+", choices=CHECKS, default=list(CHECKS))
    args = parser.parse_args()
    print_heading("check", "measured", "met")
    missed = False
    for name in args.only:
        for what, measured, met in CHECKS[name](args.data):
            print_row(what, measured, "yes" if met else "NO")
            missed |= not met
    sys.exit(missed)


if __name__ == "__main__":
    main()
