"""A trained model."""

import contextlib
import html
import io
import json
import os
import shutil
import tempfile
import warnings
import weakref
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clickmill import _cells, _frames, _native
from clickmill._command import Command
from clickmill._errors import DataWarning, Error, InputError

MANIFEST = "clickmill.model"


class TemporaryFolder:
    """It is removed with this object, but not by the child of a fork."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="clickmill-"))
        weakref.finalize(self, self._remove, self.path, os.getpid())

    @staticmethod
    def _remove(path: Path, owner: int) -> None:
        if os.getpid() == owner:
            shutil.rmtree(path, ignore_errors=True)


class Model:
    """A model from `train` or `load`. It stays the same if its folder is trained into again.

    Rows are a pandas, Polars or Arrow frame, a list of dicts, one dict, or paths. Any number of
    threads may use a model at once, and so may the child of a fork. A pickle holds all of it.

    Attributes:
        path: Its folder.
        training: What `train --json` prints, if the model came from `train`.
    """

    def __init__(
        self, path: str | os.PathLike[str], threads: int | None = None, precision: str = "auto"
    ) -> None:
        self.path = Path(path).expanduser().absolute()
        self.training: dict[str, Any] | None = None
        self._threads, self._precision = threads, precision
        self._temporary: TemporaryFolder | None = None
        while True:  # Again if another model was published between the two.
            self._loaded = _native.LoadedModel(os.fsencode(self.path), threads or 0, precision)
            self._manifest = (self.path / MANIFEST).read_bytes()
            if self._loaded.checkpoint.encode() in self._manifest:
                break

    @property
    def columns(self) -> list[str]:
        """The columns that it reads."""
        return self._loaded.columns

    @property
    def labels(self) -> list[str]:
        """The columns that it predicts."""
        return self._loaded.labels

    def predict(self, rows: Any, *, context: Any = None) -> Any:
        """Each row's probability, as a NumPy array; for several labels, a frame of them.

        Columns are found by name, and others are passed over. A `DataWarning` names those whose
        values are missing or unseen far more often than in training.

        A `context` is one row of the columns that all the rows share, such as a user's.
        """
        changes: list[str] = []
        if _frames.paths_in(rows) is not None and context is None:
            scores = self._predict_files(rows)
        elif isinstance(rows, list | tuple) and not rows:
            scores = np.empty((0, len(self.labels)), np.float32)
        else:
            shared = [context] if isinstance(context, Mapping) else context
            scores, changes = self._loaded.predict(
                self._as_native(rows), None if shared is None else self._as_native(shared)
            )
        if changes:
            warnings.warn("\n".join(changes), DataWarning, stacklevel=2)
        if scores.shape[1] == 1:
            return scores[:, 0]
        index = rows.index if _frames.is_from("pandas", rows) else None
        return _frames.frame_like(rows, dict(zip(self.labels, scores.T, strict=True)), index)

    def evaluate(self, rows: Any, *, group: str | None = None) -> dict[str, Any]:
        """The scores of rows that have labels, as from `eval --json`, such as "auc".

        `group` is a column, such as a user, for "group_auc".
        """
        scores: dict[str, Any] = json.loads(self._run("eval", rows, json=True, group=group))
        return scores

    def importance(self, rows: Any = None, *, sample: int | None = None) -> Any:
        """A frame of how much the logloss rises when each column is shuffled, with its error.

        It takes a `sample` of 10,000 of the rows. With none, it gives what training found.
        """
        found = json.loads(self._run("explain", rows, json=True, rows=sample))["columns"]
        keys = ("name", "importance", "error")
        return _frames.frame_like(rows, {key: [each[key] for each in found] for key in keys})

    def embeddings(self, column: str, values: Any) -> NDArray[np.float32]:
        """A row for each value: its learned vector, or NaNs if training saw it too seldom."""
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise InputError("give a list of values, and not one value")
        self._refuse_ticks({column: values})
        frame = _frames.to_arrow({column: _frames.to_column(values)})
        return self._loaded.embeddings(frame.__arrow_c_stream__())

    def report(self) -> str:
        """The model's report, as a page of HTML."""
        return self._run("report", None, out="-")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Copy the model to a folder that has none, for `load` and for the commands."""
        folder = Path(path).expanduser()
        if (folder / MANIFEST).exists():
            raise InputError(f"{folder} has a model already")
        shutil.copytree(self._files(), folder / self._files().name, dirs_exist_ok=True)
        (folder / MANIFEST).write_bytes(self._manifest)

    def __repr__(self) -> str:
        return f"<clickmill.Model of {', '.join(self.labels)} in {self.path}>"

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles from the notebook's, and the other way round.
        style = "width: 100%; height: 40em; border: 0"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.report())}"></iframe>'

    def __getstate__(self) -> dict[str, Any]:
        files = {
            f"{file.parent.name}/{file.name}": file.read_bytes() for file in self._files().iterdir()
        }
        return {
            "files": files | {MANIFEST: self._manifest},
            "options": (self._threads, self._precision),
            "training": self.training,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        temporary = TemporaryFolder()
        for name, content in state["files"].items():
            (temporary.path / name).parent.mkdir(exist_ok=True)
            (temporary.path / name).write_bytes(content)
        Model.__init__(self, temporary.path, *state["options"])
        self._temporary, self.training = temporary, state["training"]

    def _refuse_ticks(self, rows: Any) -> None:
        """Before a duration becomes seconds, which an old model would misread."""
        if self._loaded.counts_ticks:
            for column in _frames.columns_of_durations(rows):
                self._loaded.refuse_if_ticks(column)

    def _as_native(self, rows: Any) -> object:
        self._refuse_ticks(rows)
        return _cells.cells_in(rows) or _frames.to_arrow(rows, self._may_read).__arrow_c_stream__()

    def _may_read(self, column: str) -> bool:
        """A column of dicts gives the model a column for each key."""
        start = column.strip().lower() + "."
        return any(f"{own.lower()}.".startswith(start) for own in self.columns)

    def _files(self) -> Path:
        """No job removes this subfolder while the model is loaded."""
        return self.path / self._loaded.checkpoint

    @contextlib.contextmanager
    def _as_folder(self) -> Iterator[Path]:
        """A folder whose model is this one, whatever has been published in `path` since."""
        with tempfile.TemporaryDirectory(prefix="clickmill-") as name:
            folder = Path(name, self.path.name)
            folder.mkdir()
            (folder / self._files().name).symlink_to(self._files())
            (folder / MANIFEST).write_bytes(self._manifest)
            yield folder

    def _run(self, name: str, data: Any, /, **flags: object) -> str:
        with self._as_folder() as folder, Command(name, folder) as command:
            command.add(**flags)
            if data is not None:
                self._refuse_ticks(data)
                command.add(threads=self._threads, set=f"compute.precision={self._precision}")
                command.add_rows("data", data)
            try:
                return command.run()
            except Error as error:
                raise type(error)(str(error).replace(str(folder), str(self.path))) from None

    def _predict_files(self, paths: Any) -> NDArray[np.float32]:
        count = len(self.labels)
        text = io.StringIO(self._run("predict", paths))
        return np.loadtxt(text, np.float32, delimiter=",", skiprows=int(count > 1), ndmin=2)


def load(
    path: str | os.PathLike[str], *, threads: int | None = None, precision: str = "auto"
) -> Model:
    """Open the model in a folder.

    Args:
        threads: How many score a long frame. By default, one for each CPU.
        precision: A value of the setting compute.precision, such as "fp32".
    """
    return Model(path, threads, precision)
