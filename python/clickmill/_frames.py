"""Turns what users have, such as a pandas or a Polars frame, into Arrow, and results back.

pyarrow is imported only where it is needed, and pandas and Polars only if the user has done so.
"""

import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from clickmill._errors import InputError
from clickmill._values import as_text, holds_durations, names_durations

ROWS_IN_A_FILE = 1 << 18
ROWS_IN_A_GROUP = 1 << 14  # What a worker takes at once, so that it reads no page in vain.
# A float may be a NaN that stands for a missing value. Arrow refuses any other among these.
TYPES_THAT_MIX = [
    {"float", *others}
    for others in (["str"], ["bytes"], ["int"], ["dict"], ["list", "tuple", "ndarray"])
]


def is_from(library: str, frame: object) -> bool:
    return isinstance(frame, getattr(sys.modules.get(library), "DataFrame", ()))


def paths_in(rows: object) -> list[str] | None:
    """None unless it is a path or a list of them."""
    given: Any = rows if isinstance(rows, list | tuple) and rows else [rows]
    if all(isinstance(each, str | os.PathLike) for each in given):
        return [os.path.expanduser(each) for each in given]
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


def distinct(names: Iterable[object]) -> list[str]:
    texts = list(map(str, names))
    if len(set(texts)) < len(texts):
        raise InputError(f'two columns are named "{max(texts, key=texts.count)}"')
    return texts


def is_from_arrow(values: object) -> bool:
    return hasattr(values, "__arrow_c_stream__") and not hasattr(values, "iloc")


def to_column(values: Any) -> Any:
    """Values of mixed types become text, as they would in a CSV file."""
    import pyarrow

    if isinstance(values, str | Mapping) or getattr(values, "ndim", 1) > 1:
        raise InputError(f"a column must be a list of values, and not a {type(values).__name__}")
    if is_from_arrow(values) and str(getattr(values, "dtype", "")) != "Object":
        return pyarrow.chunked_array(values)
    if str(getattr(values, "dtype", "")) == "category":
        codes = np.asarray(getattr(values, "cat", values).codes)
        categories = to_column(values.dtype.categories)
        if isinstance(categories, pyarrow.ChunkedArray):
            categories = categories.combine_chunks()
        if len(categories) > 0:
            return pyarrow.DictionaryArray.from_arrays(codes, categories, mask=codes < 0)
    if not isinstance(values, np.ndarray) and not hasattr(values, "array"):
        values = list(values)
    column = _as_typed(values)
    if column is None:
        texts = [as_text(value) for value in values]
        if any(isinstance(text, list) for text in texts):
            texts = [[text] if isinstance(text, str) else text for text in texts]
        column = pyarrow.array(texts)
    return pyarrow.nulls(len(column)) if column.null_count == len(column) else column


def _as_typed(values: Any) -> Any:
    """None unless Arrow would keep each value's meaning. Among dates, it would drop a time."""
    import pyarrow

    if isinstance(values, list) or values.dtype == object:
        types = set(map(type, values if isinstance(values, list) else np.asarray(values)))
        kinds = {each.__name__ for each in types} - {"NoneType", "NAType", "NaTType"}
        if not any(kinds <= alike for alike in TYPES_THAT_MIX):
            return None
    try:
        column = pyarrow.array(values, from_pandas=True)
    except (pyarrow.ArrowException, OverflowError, UnicodeError):
        return None
    # Such as the intervals of pandas.cut.
    return None if getattr(column.type, "extension_name", "").startswith("pandas.") else column


def _by_column(rows: Any) -> Any:
    """Something that has Arrow's C stream interface, or else items() of names and columns."""
    if is_from("polars", rows) and sys.modules["polars"].Object in rows.dtypes:
        return rows.to_dict()  # Its stream would have the objects' addresses.
    if is_one_row(rows):
        rows = [rows]
    if isinstance(rows, list | tuple):
        return {name: [row.get(name) for row in rows] for name in names_in(rows)}
    if is_from_arrow(rows) or isinstance(rows, Mapping) or is_from("pandas", rows):
        return rows
    raise InputError(
        f"this is a {type(rows).__name__}; give a pandas, Polars or Arrow frame, a dict of"
        " columns, a list of dicts, or paths"
    )


def columns_of_durations(rows: Any) -> list[str]:
    if rows is None or paths_in(rows) is not None:
        return []
    rows = _by_column(rows)
    if not is_from_arrow(rows):
        return [str(name) for name, values in rows.items() if holds_durations(values)]
    schema: Any = getattr(rows, "schema", {})
    kinds = schema if isinstance(schema, Mapping) else {each.name: each.type for each in schema}
    return [name for name, kind in kinds.items() if names_durations(kind)]


def to_arrow(rows: Any, wanted: Callable[[str], bool] = lambda _: True) -> Any:
    """Something that has Arrow's C stream interface. A pandas index is left out, and the columns
    that are not `wanted` may be left empty."""
    rows = _by_column(rows)
    if is_from_arrow(rows):
        return rows
    import pyarrow

    names = distinct(rows.keys())
    columns = [
        to_column(values) if wanted(str(name)) else pyarrow.nulls(len(values))
        for name, values in rows.items()
    ]
    if len(set(map(len, columns))) > 1:
        raise InputError("the columns differ in length")
    return pyarrow.table(columns, names)


def to_table(rows: Any) -> Any:
    import pyarrow

    rows = to_arrow(rows)
    try:
        # Polars's stream has views of strings in its categoricals, which Parquet's writer refuses.
        return rows.to_arrow() if is_from("polars", rows) else pyarrow.table(rows)
    except pyarrow.ArrowInvalid as error:
        raise InputError(f"the frame has a column that cannot be read: {error}") from None


def write_parquet(rows: Any, stem: str) -> list[str]:
    """In files that are named STEM-FIRST_ROW.frame. They are read at once, so speed comes first."""
    import pyarrow.parquet

    table = to_table(rows)
    plain: dict[str, object] = {
        "compression": "none",
        "use_dictionary": False,
        "write_statistics": False,
    }
    plain |= {"row_group_size": ROWS_IN_A_GROUP}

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
