"""Train click and conversion models on data frames or files, and score with them.

>>> model = clickmill.train(frame, label="clicked", valid=later, out="model")
>>> model = clickmill.load("model")
>>> model.predict(frame)

`clickmill.Classifier` is the same as a scikit-learn estimator.
"""

import importlib
from typing import TYPE_CHECKING

__all__ = ["DataWarning", "Error", "InputError", "Model", "load", "train"]

if TYPE_CHECKING:
    from clickmill._classifier import Classifier as Classifier
    from clickmill._errors import DataWarning, Error, InputError
    from clickmill._model import Model, load
    from clickmill._native import __version__ as __version__
    from clickmill._training import train
else:
    # Each is imported when it is first used: the command needs none, and scikit-learn is optional.
    _HOMES = {
        "Classifier": "_classifier",
        **dict.fromkeys(["DataWarning", "Error", "InputError"], "_errors"),
        **dict.fromkeys(["Model", "load"], "_model"),
        "__version__": "_native",
        "train": "_training",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'clickmill' has no attribute {name!r}")
        return getattr(importlib.import_module(f"clickmill.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted([*globals(), *_HOMES])
