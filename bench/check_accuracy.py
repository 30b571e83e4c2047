"""Accuracy that takes too long, or needs too many packages, to be a test.

It prints each figure beside its target, and exits with 1 if one is missed.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from common import (
    PROGRAM,
    SMALL_FIDE,
    Json,
    on_sample,
    print_heading,
    print_row,
    run,
    sample,
    settings,
    synthetic_log,
    train,
)
from sklearn.metrics import log_loss, roc_auc_score

MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-np", "4"]
NO_CROSSES = settings(["data.find_crosses=false"])

PAPER_MODELS = ["fide", "fide-shallow", "sefm", "gru", "rnn", "ladder"]
BASELINES = [
    *("lr", "fm", "dnn", "fnn", "wide-deep", "deepfm", "xdeepfm"),
    *("fibinet", "autoint", "difm", "frnet", "dcn", "dcnv2", "dlrm"),
    *("finalmlp", "finalnet", "gated-wide-deep"),
]

# What was checked, what was measured, and whether that meets the target.
Check = tuple[str, str, bool]


def scores_text(scores: Json) -> str:
    return f"{scores['auc']:.4f} / {scores['logloss']:.4f}"


def models(data: Path) -> Iterator[Check]:
    best = 0.0
    with tempfile.TemporaryDirectory() as machine:
        run([PROGRAM, "train", "--model", "fm", *on_sample(data, "criteo"), "--out", machine])
        for model in PAPER_MODELS + BASELINES:
            start = ["--init-from", machine] if model == "fnn" else []
            valid = train("--model", model, *on_sample(data, "criteo"), *start)["valid"]
            auc, loss = (
                (0.755, 0.485) if model in ("lr", "fm", "deepfm", "fide") else (0.753, 0.487)
            )
            met = valid["auc"] >= auc and valid["logloss"] <= loss
            yield f"Criteo: {model} reaches {auc} / {loss}", scores_text(valid), met
            best = max(best, valid["auc"] if model in PAPER_MODELS else 0)
    yield "Criteo: the best of the papers' models reaches 0.7605", f"{best:.4f}", best >= 0.7605


def other_logs(data: Path) -> Iterator[Check]:
    def valid(model: str, log: str) -> Json:
        return train("--model", model, *on_sample(data, log))["valid"]

    scores = valid("sefm", "avazu")
    yield "Avazu: sefm has AUC 0.726", scores_text(scores), scores["auc"] >= 0.726
    scores = valid("gru", "assistments")
    yield "ASSISTments: gru has AUC 0.765", scores_text(scores), scores["auc"] >= 0.765
    scores = valid("ladder", "alimama")
    met = scores["logloss"] <= 0.0975 and scores["auc"] >= 0.53
    yield "Alimama: ladder reaches 0.53 / 0.0975", scores_text(scores), met


def towers(data: Path) -> Iterator[Check]:
    log = ["--data", synthetic_log(1_000_000, 1), "--test", synthetic_log(200_000, 2)]
    linear = train("--model", "lr", *log)["test"]["auc"]
    for model, sizes, margin in (("deepfm", [], 0.04), ("fide", SMALL_FIDE, 0.06)):
        auc = train("--model", model, *log, *settings(sizes))["test"]["auc"]
        yield f"{model} beats lr by {margin}", f"{auc:.4f} - {linear:.4f}", auc - linear >= margin


def pairs(data: Path) -> Iterator[Check]:
    """The label is the exclusive or of two columns' parities, and a fifth are flipped."""
    chance = np.random.default_rng(1)
    rows = pd.DataFrame(chance.integers(20, size=(220_000, 2)), columns=["a", "b"])
    labels = (rows.a + rows.b + (chance.random(len(rows)) < 0.2)) % 2
    rows = ("v" + rows.astype(str)).assign(label=labels)
    with tempfile.TemporaryDirectory() as folder:
        rows[:200_000].to_csv(f"{folder}/train.csv", index=False)
        rows[200_000:].to_csv(f"{folder}/test.csv", index=False)
        job = ["--data", f"{folder}/train.csv", "--test", f"{folder}/test.csv", *NO_CROSSES]
        for model in [*PAPER_MODELS, *BASELINES[1:], "din", "mmoe", "ple"]:
            auc = train("--model", model, *job, "--epochs", 1)["test"]["auc"]
            yield f"{model} learns an exclusive or, of AUC 0.8", f"{auc:.4f}", auc >= 0.78


def workers(data: Path) -> Iterator[Check]:
    for model in ("lr", "fm", "deepfm"):
        for epochs in ([], ["--epochs", "1"]):
            job = ["--model", model, *on_sample(data, "criteo"), *epochs]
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
    _, valid = sample(data, "criteo")
    with tempfile.TemporaryDirectory() as model:
        run([PROGRAM, "train", "--model", "deepfm", *on_sample(data, "criteo"), "--out", model])
        scoring = [model, "--data", valid, "--workers", 3]
        predictions = [float(line) for line in run([PROGRAM, "predict", *scoring]).split()]
        ours = json.loads(run([PROGRAM, "eval", *scoring, "--json"]))
    labels = pd.read_csv(valid, sep="\t", header=None, usecols=[0])[0]
    for key, metric in (("auc", roc_auc_score), ("logloss", log_loss)):
        gap = abs(ours[key] - metric(labels, predictions))
        yield f"{key} is within 1e-6 of scikit-learn's", f"{gap:.1e}", gap <= 1e-6


CHECKS = {check.__name__: check for check in (models, other_logs, towers, pairs, workers, metrics)}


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
