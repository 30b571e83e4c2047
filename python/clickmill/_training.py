"""Training, which is the `train` command."""

import contextlib
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from clickmill import _frames, _progress
from clickmill._command import Command
from clickmill._errors import InputError
from clickmill._model import Model, TemporaryFolder


def train(
    data: Any,
    label: str | Sequence[str] | None = None,
    *,
    valid: Any = None,
    test: Any = None,
    out: str | os.PathLike[str] | None = None,
    model: str | None = None,
    epochs: int | None = None,
    batch: int | None = None,
    group: str | None = None,
    init_from: Model | str | os.PathLike[str] | None = None,
    seed: int | None = None,
    workers: int | None = None,
    servers: int | None = None,
    threads: int | None = None,
    device: str | None = None,
    settings: Mapping[str, Any] | None = None,
    config: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    resume: bool = False,
    verbose: bool = True,
) -> Model:
    """Train a model, on the cluster that `clickmill train` starts on this host.

    Args:
        data: A pandas, Polars or Arrow frame, or one or more paths.
        label: The column to predict, or several.
        valid: Rows to stop early on.
        test: Rows that the kept model is scored on.
        out: The model's folder. Without it the model lasts as long as the object; see `save`.
        model: A name, such as "fm" or "fide". Without it, the recommended model.
        settings: Any setting, as in {"model.dim": 8, "data.ignore": ["id"]}.
        verbose: Whether to show messages and progress.

    The other arguments are the command's flags of those names.

    Raises:
        InputError: For wrong settings or data.
        Error: For any other failure.
    """
    temporary = TemporaryFolder() if out is None else None
    folder = temporary.path if temporary else Path(out or "").expanduser().absolute()
    with Command("train") as command, contextlib.ExitStack() as stack:
        if init_from is not None and _frames.columns_of_durations(data):
            (init_from if isinstance(init_from, Model) else Model(init_from))._refuse_ticks(data)
        if isinstance(init_from, Model):
            init_from = stack.enter_context(init_from._as_folder())
        label = _label_names(label)
        command.add(json=True, out=folder, label=label, model=model, epochs=epochs, batch=batch)
        command.add(group=group, init_from=init_from, seed=seed, config=config)
        command.add(workers=workers, servers=servers, threads=threads, device=device)
        command.add(overwrite=bool(overwrite), resume=bool(resume))
        for key, value in _by_whole_key(settings or {}).items():
            command.add(set=f"{key}={_as_toml(key, value)}")
        for flag, rows in (("data", data), ("valid", valid), ("test", test)):
            command.add_rows(flag, rows)
        if verbose and _progress.in_notebook():
            bar = _progress.NotebookProgress(folder)
            stack.callback(bar.finish)
            printed = command.run(bar)
        else:
            printed = command.run(_progress.print_lines if verbose else None)
    trained = Model(folder)
    trained._temporary, trained.training = temporary, json.loads(printed)
    return trained


def _label_names(label: Any) -> str | None:
    if label is None or isinstance(label, str | int):
        return None if label is None else str(label)
    names = list(label)
    if not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
        raise InputError("label takes the names of columns, and not their values")
    return ",".join(names)


def _by_whole_key(settings: Mapping[str, Any]) -> dict[str, Any]:
    """{"model": {"dim": 8}} is {"model.dim": 8}."""
    whole: dict[str, Any] = {}
    for key, value in settings.items():
        is_section = "." not in key and isinstance(value, Mapping)
        whole |= {f"{key}.{name}": value[name] for name in value} if is_section else {key: value}
    # An entry of a table, such as data.lists.tags, is written as a table of one.
    for key in [key for key in whole if key.count(".") > 1]:
        section, table, entry = key.split(".", 2)
        whole[f"{section}.{table}"] = {**whole.get(f"{section}.{table}", {}), entry: whole.pop(key)}
    return {key: value for key, value in whole.items() if value is not None}


def _as_toml(key: str, value: Any) -> str:
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays, and a frame's columns.
        value = value.tolist()
    if isinstance(value, Mapping):
        pairs = (f"{_as_toml(key, str(name))} = {_as_toml(key, value[name])}" for name in value)
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list | tuple | set):
        return "[" + ", ".join(_as_toml(key, item) for item in value) + "]"
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if not isinstance(value, str | int | float):
        raise InputError(f"{key} is {value!r}; it must be a number, a text, a list or a dict")
    return json.dumps(value, ensure_ascii=False)
