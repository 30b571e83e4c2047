"""What a Python value means as a cell. It is what the value would mean in an Arrow column."""

import datetime as dt
import decimal
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np


class NotPlain(Exception):
    """A value that only Arrow reads, such as a dict."""


def plain(value: Any, in_list: bool = False) -> Any:
    """None, a bool, a number of 64 bits, a text, or a list of those."""
    kind = type(value)
    if kind is float or kind is bool or value is None:
        return value
    if kind is str:  # Half of an emoji has no UTF-8.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if kind is int:
        return value if -(2**63) <= value < 2**63 else str(value)
    if (pandas := sys.modules.get("pandas")) and (value is pandas.NA or value is pandas.NaT):
        return None
    if isinstance(value, np.generic):
        return _plain_from_numpy(value)
    if isinstance(value, list | tuple | np.ndarray) and not in_list:
        return [plain(item, True) for item in value]
    if isinstance(value, list | tuple | np.ndarray | Mapping | bytes):
        raise NotPlain
    if isinstance(value, dt.datetime):
        utc = value.astimezone(dt.UTC).replace(tzinfo=None) if value.tzinfo else value
        return _without_idle_zeros(utc.isoformat(" "))
    if isinstance(value, dt.time):
        return _without_idle_zeros(value.replace(tzinfo=None).isoformat())
    if isinstance(value, dt.timedelta):
        return value / dt.timedelta(seconds=1)
    return plain(format(value, "f") if kind is decimal.Decimal else str(value))


def _plain_from_numpy(value: Any) -> Any:
    if isinstance(value, np.datetime64 | np.timedelta64) and np.isnat(value):
        return None
    if isinstance(value, np.timedelta64):
        return float(value / np.timedelta64(1, "s"))
    if isinstance(value, np.datetime64):
        is_date = value.dtype == "M8[D]"
        text = np.datetime_as_string(value, "D" if is_date else "ns").replace("T", " ")
        return _without_idle_zeros(text)
    if isinstance(value, np.floating):  # A float32 is 3.9, and not 3.9000000953.
        return float(value) if value.is_integer() else float(str(value))
    return plain(value.item())


def names_durations(kind: object) -> bool:
    """For a type of NumPy, pandas, Polars or Arrow."""
    return any(word in str(kind) for word in ("timedelta64", "Duration(", "duration["))


def holds_durations(values: Any) -> bool:
    """For a column, or the list in a cell."""
    kind = getattr(values, "dtype", getattr(values, "type", "object"))
    if str(kind).lower() != "object":
        return names_durations(kind)
    types = set(map(type, values))
    if any(issubclass(each, dt.timedelta | np.timedelta64) for each in types):
        return True
    lists = types & {list, tuple, np.ndarray}
    return bool(lists) and any(holds_durations(each) for each in values if type(each) in lists)


def _without_idle_zeros(time: str) -> str:
    return time.rstrip("0").rstrip(".") if "." in time else time


def as_text(value: Any) -> Any:
    """None, a text, or a list of those."""
    try:
        value = plain(value)
    except NotPlain:
        return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    if isinstance(value, list):
        return [as_text(item) for item in value]
    if value is None or value != value:
        return None
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).lower() if isinstance(value, bool) else str(value)
