"""A few rows as plain Python values. Making Arrow of one row takes longer than scoring it."""

import sys
from typing import Any

import numpy as np

from clickmill import _frames
from clickmill._values import NotPlain, plain

MOST_ROWS = 64
PLAIN_TYPES = {np.dtype(np.int64), np.dtype(np.float64)}
Cells = tuple[list[str], int, list[object]]  # The columns' names, the rows, and each row's cells.


def cells_in(rows: Any) -> Cells | None:
    """None if the rows must go through Arrow."""
    try:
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
        return _frames.distinct(names), count, list(map(plain, values))
    except NotPlain:
        return None


def _values_of(array: Any) -> Any:
    if type(array) is np.ndarray:
        return array.tolist() if array.dtype in PLAIN_TYPES else array
    kinds = sys.modules["pandas"].arrays
    if type(array) is kinds.ArrowStringArray:
        return array.__arrow_array__().to_pylist()
    if isinstance(array, kinds.ArrowExtensionArray) and array.dtype.kind in "fO":
        raise NotPlain  # pandas would widen a float32.
    return [array[i] for i in range(len(array))]
