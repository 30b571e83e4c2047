"""The scikit-learn estimator."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from clickmill import _frames
from clickmill._training import train


class Classifier(ClassifierMixin, BaseEstimator):
    """A clickmill model of two classes, for `Pipeline`, `GridSearchCV` and the like.

    X is a frame or an array, and needs no encoding or scaling. An array's columns are x0, x1 and
    so on. The parameters are those of `clickmill.train`, with `random_state` for its seed.

    Attributes:
        model_: The `clickmill.Model`, which gives the probability of `classes_[1]`.
    """

    def __init__(
        self,
        model: str | None = None,
        *,
        epochs: int | None = None,
        batch: int | None = None,
        workers: int | None = None,
        threads: int | None = None,
        device: str | None = None,
        settings: Mapping[str, Any] | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.model = model
        self.epochs = epochs
        self.batch = batch
        self.workers = workers
        self.threads = threads
        self.device = device
        self.settings = settings
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "Classifier":
        """Train a new model."""
        table = self._as_table(X, reset=True)
        if y is None:
            raise ValueError("Classifier requires y to be passed, but the target y is None")
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_consistent_length(table, y, sample_weight)
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        if len(classes) != 2:
            count = "one class" if len(classes) == 1 else f"{len(classes)} classes"
            raise ValueError(f"Only binary classification is supported, and y has {count}.")
        label = _unused("label", table)
        table = table.append_column(label, [labels])
        # A search must be able to score a poor model.
        settings = {"train.check": False, **(self.settings or {})}
        if sample_weight is not None:
            settings["data.weight"] = _unused("sample_weight", table)
            weights = column_or_1d(sample_weight, dtype=float)
            if len(np.unique(labels[weights != 0])) < 2:
                raise ValueError("every sample weight of a class is zero")
            table = table.append_column(settings["data.weight"], [weights])
        options = self.get_params() | {"settings": settings}
        seed = options.pop("random_state")
        if isinstance(seed, np.random.RandomState):
            seed = seed.randint(2**31)
        self.model_ = train(table, label, seed=seed, **options)
        self.classes_ = classes
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """For each row, the probability of each of `classes_`."""
        check_is_fitted(self, "model_")
        second = self.model_.predict(self._as_table(X, reset=False)).astype(float)
        return np.column_stack([1 - second, second])

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's likelier class."""
        likelier = self.predict_proba(X).argmax(1)
        return self.classes_[likelier]

    def _as_table(self, X: Any, reset: bool) -> pyarrow.Table:
        if _frames.is_from("pandas", X) or _frames.is_from_arrow(X):
            validate_data(self, X, reset=reset, skip_check_array=True)
            table = _frames.to_table(X)
        else:
            X = validate_data(self, X, reset=reset, dtype=None, ensure_all_finite="allow-nan")
            table = _frames.to_table(dict(enumerate(X.T)))
        numbered = [f"x{i}" for i in range(table.num_columns)]
        return table.rename_columns(list(getattr(self, "feature_names_in_", numbered)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags


def _unused(name: str, table: pyarrow.Table) -> str:
    while name in map(str.lower, table.column_names):
        name += "_"
    return name
