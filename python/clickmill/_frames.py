"""Turns what users have, such as a pandas or a Polars frame, into Arrow, and results back.

pyarrow is imported only where it is needed, and pandas and Polars only if the user has done so.
"""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from clickmill._errors import InputError

ROWS_IN_A_FILE = 1 << 18


def is_from(library: str, frame: object) -> bool:
    return isinstance(frame, getattr(sys.modules.get(library), "DataFrame", ()))


def paths_in(rows: object) -> list[str] | None:
    """None unless it is a path or a list of them."""
    given: Any = rows if isinstance(rows, list | tuple) and rows else [rows]
    if all(isinstance(each, str | os.PathLike) for each in given):
        return [os.fspath(each) for each in given]
    return None


def is_one_row(rows: object) -> bool:
    """A mapping is one row, unless each of its values is a whole column."""
    return isinstance(rows, Mapping) and any(
        isinstance(value, str | bytes) or not isinstance(value, Iterable) for value in rows.values()
    )


def names_in(rows: Sequence[Any]) -> list[Any]:
    if not all(isinstance(row, Mapping) for row in rows):
        raise InputError("a list must hold paths, or else a dict for each row")
    return list(dict.fromkeys(name for row in rows for name in row))


def to_column(values: Any) -> Any:
    """Values of mixed types become text, as they would in a CSV file."""
    import pyarrow

    if not hasattr(values, "__len__"):
        values = list(values)
    try:
        if is_from_arrow(values):
            return pyarrow.chunked_array(values)
        return pyarrow.array(values, from_pandas=True)
    except (pyarrow.ArrowException, OverflowError):
        return pyarrow.array([_as_text(value) for value in values])


def is_from_arrow(values: object) -> bool:
    return hasattr(values, "__arrow_c_stream__") and not hasattr(values, "iloc")


def _as_text(value: Any) -> Any:
    if isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0:
        return [_as_text(item) for item in value]
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    pandas = sys.modules.get("pandas")
    missing = pandas.isna(value) if pandas else value is None or value != value
    return None if missing else str(value)


def to_arrow(rows: Any) -> Any:
    """Something that has Arrow's C stream interface. A pandas index is left out."""
    if is_from_arrow(rows):
        return rows
    if is_one_row(rows):
        rows = [rows]
    if isinstance(rows, list | tuple):
        rows = {name: [row.get(name) for row in rows] for name in names_in(rows)}
    if not isinstance(rows, Mapping) and not is_from("pandas", rows):
        raise InputError(
            f"this is a {type(rows).__name__}; give a pandas, Polars or Arrow frame, a dict of"
            " columns, a list of dicts, or paths"
        )
    import pyarrow

    columns = [(str(name), to_column(values)) for name, values in rows.items()]
    if len({len(values) for _, values in columns}) > 1:
        raise InputError("the columns differ in length")
    return pyarrow.table([values for _, values in columns], [name for name, _ in columns])


def to_table(rows: Any) -> Any:
    import pyarrow

    # Polars's stream has views of strings in its categoricals, which Parquet's writer refuses.
    return rows.to_arrow() if is_from("polars", rows) else pyarrow.table(to_arrow(rows))


def write_parquet(rows: Any, stem: str) -> list[str]:
    """In files that are named STEM-FIRST_ROW.frame. They are read at once, so speed comes first."""
    import pyarrow.parquet

    table = to_table(rows)
    plain = {"compression": "none", "use_dictionary": False, "write_statistics": False}

    def write_from(first: int) -> str:
        path = f"{stem}-{first:012}.frame"
        pyarrow.parquet.write_table(table.slice(first, ROWS_IN_A_FILE), path, **plain)
        return path

    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    try:
        return list(pool.map(write_from, range(0, max(1, len(table)), ROWS_IN_A_FILE)))
    except pyarrow.ArrowNotImplementedError as error:
        raise InputError(f"the frame has a column that cannot be read: {error}") from None
    finally:
        pool.shutdown(cancel_futures=True)


def frame_like(given: Any, columns: dict[str, Any], index: Any = None) -> Any:
    """A frame of the library that the user gave one of, or else of pandas or of Arrow."""
    import importlib.util

    import pyarrow

    if is_from("polars", given):
        return sys.modules["polars"].DataFrame(columns)
    if is_from_arrow(given) or not importlib.util.find_spec("pandas"):
        return pyarrow.table(columns)
    import pandas

    return pandas.DataFrame(columns, index)
