"""clickmill.Classifier among scikit-learn's tools."""

import clickmill
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

EXCUSED = {
    "check_sample_weight_equivalence_on_dense_data": "a repeated row is a further step of SGD",
}


@parametrize_with_checks(
    [clickmill.Classifier("lr", epochs=10, batch=8)], expected_failed_checks=lambda _: EXCUSED
)
def test_the_estimator_checks(estimator, check):
    check(estimator)


def test_a_search_over_a_pipeline():
    rng = np.random.default_rng(1)
    x = rng.integers(8, size=(4000, 2)).astype(float)
    y = np.where((x[:, 0] + x[:, 1]) % 2 == (rng.random(4000) < 0.9), "buy", "leave")
    x[::50] = np.nan
    plain = {"data.find_crosses": False}
    pipeline = make_pipeline(SimpleImputer(), clickmill.Classifier(epochs=5, settings=plain))
    search = GridSearchCV(pipeline, {"classifier__model": ["lr", "fm"]}, scoring="roc_auc", cv=2)
    assert search.fit(x, y).best_params_ == {"classifier__model": "fm"}
    assert search.best_score_ > 0.8


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas])
def test_a_frame_needs_no_encoding(convert, log):
    frame = pd.read_csv(log, dtype={"user": str})
    y = frame.pop("label")
    x = convert(frame.rename(columns={"colour": "label"}))
    fitted = clickmill.Classifier(epochs=2).fit(x, y, sample_weight=1 + y)
    assert roc_auc_score(y, fitted.predict_proba(x)[:, 1]) > 0.68
    assert fitted.predict_proba(x)[:, 1].mean() > y.mean() + 0.08
