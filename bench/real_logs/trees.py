"""LightGBM and CatBoost, each stopped early on the validation rows."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from common import CRITEO_FIELDS, cpus
from sklearn.metrics import log_loss, roc_auc_score


def read(path: Path) -> pd.DataFrame:
    criteo = {"sep": "\t", "names": ["label", *CRITEO_FIELDS]} if ".tsv" in path.name else {}
    return pd.read_csv(path, dtype=str, keep_default_na=False, **criteo)


def tree_scores(
    peer: str, files: Sequence[Path], label: str, ignore: Sequence[str], numbers: Sequence[str]
) -> dict[str, float]:
    """`files` are for training, validation and the score. A history gives its last item."""
    rows = pd.concat(map(read, files), keys=range(len(files))).drop(columns=list(ignore))
    clicks = rows.pop(label).astype(int)
    for column in rows:
        cells = rows[column].str.split("|").str[-1] if "history" in column else rows[column]
        is_number = column in numbers
        rows[column] = (
            pd.to_numeric(cells, errors="coerce") if is_number else cells.astype("category")
        )
    train, valid, scored = ((rows.loc[i], clicks.loc[i]) for i in range(3))
    model: Any
    if peer == "CatBoost":
        from catboost import CatBoostClassifier

        model = CatBoostClassifier(500, 0.15, max_ctr_complexity=2, thread_count=len(cpus()))
        model.set_params(early_stopping_rounds=30, verbose=False, allow_writing_files=False)
        model.fit(*train, [column for column in rows if column not in numbers], eval_set=valid)
    else:
        from lightgbm import LGBMClassifier, early_stopping

        tried = [
            LGBMClassifier(n_estimators=1000, verbose=-1, **each).fit(
                *train, eval_set=[valid], callbacks=[early_stopping(30, verbose=False)]
            )
            for each in (
                {"num_leaves": 63, "min_data_per_group": 10},
                {"num_leaves": 15, "learning_rate": 0.05, "colsample_bytree": 0.5}
                | {"cat_smooth": 100, "cat_l2": 50},
            )
        ]
        model = min(tried, key=lambda each: each.best_score_["valid_0"]["binary_logloss"])
    chances = model.predict_proba(scored[0])[:, 1]
    return {"auc": roc_auc_score(scored[1], chances), "logloss": log_loss(scored[1], chances)}
