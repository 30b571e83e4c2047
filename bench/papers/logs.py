"""The logs that the experiments run on."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import pandas as pd
from common import CRITEO_FIELDS, WORK, made_once, sample, synthetic_log
from real_logs import sources


@dataclass
class Log:
    name: str
    train: Path
    test: Path
    label: str
    settings: list[str] = field(default_factory=list)

    def frame(self, path: Path) -> pd.DataFrame:
        if ".tsv" not in path.name or self.label != "label":
            return pd.read_csv(path, dtype=str).drop(columns="id", errors="ignore")
        names = ["label", *CRITEO_FIELDS]
        kinds = {name: float if name[0] == "I" else str for name in names}
        return pd.read_csv(path, sep="\t", names=names, dtype=kinds)


def split_assistments(data: Path) -> tuple[Path, Path]:
    """Four to one at random, as SEFM's paper does: the sample's own test students are all new."""
    rows = pd.read_csv(data / "assistments/train.tsv.gz", sep="\t").drop(columns="timestamp")
    test = rows.sample(frac=0.2, random_state=1)
    paths = WORK / "assistments-train.csv", WORK / "assistments-test.csv"
    for part, path in zip((rows.drop(test.index), test), paths, strict=True):
        made_once(path, partial(part.to_csv, index=False))
    return paths


def public_log(title: str, name: str, settings: list[str]) -> Log:
    train, _, test = sources.made_log(name, WORK / "logs", WORK / "clones")
    return Log(title, train, test, "label", settings)


def all_logs(data: Path) -> dict[str, Log]:
    synthetic = synthetic_log(1_000_000, 1), synthetic_log(200_000, 2)
    one_short_pass = ["data.limit=500000", "train.epochs=1", "split.valid=0.02", "model.dim=4"]
    logs = [
        Log("Criteo", *sample(data, "criteo"), "label"),
        Log("Avazu", *sample(data, "avazu"), "click", ["data.ignore=id", "data.hours=hour"]),
        Log("synthetic", *synthetic, "label", one_short_pass),
        Log("ASSISTments", *split_assistments(data), "correct"),
        Log("Alimama", *sample(data, "alimama"), "Label", ["data.lists.C2=;"]),
        public_log("Frappe", "frappe", ["train.epochs=6"]),
        public_log("MovieLens", "ml1m", ["train.epochs=3", "data.ignore=zip"]),
    ]
    return {log.name: log for log in logs}
