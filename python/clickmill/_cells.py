"""A few rows as plain Python values. Making Arrow of one row takes longer than scoring it."""

import datetime as dt
import sys
from typing import Any

import numpy as np

from clickmill import _frames

MOST_ROWS = 64
PLAIN_TYPES = {np.dtype(np.int64), np.dtype(np.float64)}
Cells = tuple[list[str], int, list[object]]  # The columns' names, the rows, and each row's cells.


class _NotPlain(Exception):
    """A value of a type that only Arrow reads."""


def cells_in(rows: Any) -> Cells | None:
    """None if the rows must go through Arrow."""
    if _frames.is_from("pandas", rows):
        # pandas's public ways to a row are slower, and give all its numbers one type.
        if len(rows) > MOST_ROWS or not hasattr(rows, "_iter_column_arrays"):
            return None
        columns = map(_values_of, rows._iter_column_arrays())
        names, count = rows.columns.tolist(), len(rows)
        values = [value for row in zip(*columns, strict=True) for value in row]
    else:
        rows = [rows] if _frames.is_one_row(rows) else rows
        if not isinstance(rows, list | tuple) or len(rows) > MOST_ROWS:
            return None
        names, count = _frames.names_in(rows), len(rows)
        values = [row.get(name) for row in rows for name in names]
    try:
        return list(map(str, names)), count, list(map(_plain, values))
    except _NotPlain:
        return None


def _values_of(array: Any) -> Any:
    if type(array) is np.ndarray:
        return array.tolist() if array.dtype in PLAIN_TYPES else array
    if type(array) is sys.modules["pandas"].arrays.ArrowStringArray:
        return array.__arrow_array__().to_pylist()
    return [array[i] for i in range(len(array))]


def _plain(value: Any, in_list: bool = False) -> object:
    kind = type(value)
    if kind is str or kind is float or kind is bool or value is None:
        return value
    if kind is np.float64:
        return float(value)
    if kind is int or isinstance(value, np.integer) and not isinstance(value, np.timedelta64):
        return int(value) if -(2**63) <= value < 2**63 else str(value)
    if kind is np.float32 or kind is np.float16:  # 3.9, and not 3.9000000953.
        return float(value) if value.is_integer() else float(str(value))
    if kind is np.bool_ or kind is np.str_:
        return value.item()
    if kind in (list, tuple, np.ndarray) and not in_list:
        return [_plain(item, True) for item in value]
    if (pandas := sys.modules.get("pandas")) and (value is pandas.NA or value is pandas.NaT):
        return None
    if isinstance(value, dt.datetime):
        utc = value.astimezone(dt.UTC).replace(tzinfo=None) if value.tzinfo else value
        text = utc.isoformat(" ")
        return text.rstrip("0") if "." in text else text
    if kind is dt.date:
        return value.isoformat()
    raise _NotPlain
