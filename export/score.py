"""Score raw rows with the clickmill model that was exported to this file's folder.

    pip install numpy onnxruntime safetensors xxhash    # Python 3.11 or later
    python score.py rows.csv

Or from Python: Model().predict([{"column": value, ...}, ...])
"""

import argparse
import contextlib
import csv
import datetime as dt
import gzip
import itertools
import json
import math
import re
import sys
from bisect import bisect_right
from collections import defaultdict
from pathlib import Path
from struct import pack
from typing import Any

import numpy as np
import onnxruntime
from safetensors.numpy import load_file
from xxhash import xxh3_64_intdigest

Row = dict[str, Any]
Field = dict[str, Any]
NUMBER = re.compile(r"\+?-?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
DATE = re.compile(
    r"(\d{4})[-/.](\d+)(?:[-/.](\d+))?(?:[T ](\d+))?(?::(\d+))?(?::(\d+(?:\.\d*)?))?"
    r" *([AP]M)? *(?:Z|UTC|([+-])(\d\d?):?(\d\d)?)?",
    re.IGNORECASE,
)
YEAR_LAST = re.compile(r"(\d\d?)([-/. ])(\d\d?|[A-Za-z]{3,9})\2(\d{4}|\d\d)\b[,:T ]*(.*)")
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
ABSENT = ("", "N/A", "#N/A", "NONE")
FLAGS = {"1": 1, "+1": 1, "true": 1, "0": 0, "false": 0}
WORDS = {"t": 1, "y": 1, "yes": 1, "f": 0, "n": 0, "no": 0}


def text(value: Any, field: Field | None = None) -> str:
    """A value as the model tells it from others: 260.0 is 260, and a missing one is empty."""
    cell = str(value).lower() if isinstance(value, bool) else str(value).strip(" ")
    named = (field or {}).get("form", {}).get("named_markers", [])
    marker = cell in ("NA", "\\N") or cell.lower() in ("nan", "null")
    if value is None or (np.ndim(value) == 0 and value != value) or (marker and cell not in named):
        return ""
    return re.sub(r"^(-?[0-9]*(?<=.))\.0+$", r"\1", cell)


def usual_spelling(form: Field, cell: str) -> str:
    """1e+05 is 100000. In a column of whole numbers, 20.25 is 20 and 007 may be 7."""
    if NUMBER.fullmatch(cell) and math.isfinite(number := float(cell.lstrip("+"))):
        rounds = form["whole_numbers"] and "." in cell
        if number.is_integer() and (rounds or re.match(r"-?\d(\..*[eE]|[eE]\+)", cell)):
            return str(int(number))
        if rounds:
            known = form["few_numbers"] or [math.floor(number + 0.5)]
            return str(int(min(known, key=lambda each: abs(each - number))))
    return (cell.lstrip("0") or "0") if form["unpadded"] and cell.isdigit() else cell


def label_of(cell: str) -> int | None:
    return (FLAGS | WORDS | {"-1": 0}).get(cell.lower())


def truth(field: Field, cell: str) -> int | None:
    if "form" not in field:
        return (FLAGS | {"-1": 0}).get(cell.lower())
    return (FLAGS | WORDS).get(usual_spelling(field["form"], cell).lower())


def with_year_first(form: Field, cell: str) -> str:
    if date := YEAR_LAST.fullmatch(re.sub(r"^([A-Za-z]+) (\d+),? ", r"\2 \1 ", cell)):
        day, mark, month, year, time = date.groups()
        if month.isalpha():
            month = str(1 + MONTHS.index(month[:3].lower()))
        elif mark != "." and form["month_first"]:
            day, month = month, day
        elif mark != "." and not form["day_first"] and int(day) != int(month):
            return cell
        century = "" if len(year) == 4 else "20" if int(year) < 69 else "19"
        return f"{century}{year}-{month}-{day} {time}".strip()
    for digits in (cell, "20" + cell)[: 2 if len(cell) == 8 else 1]:
        if form["digits_are_dates"] and re.fullmatch(r"(19|20)(\d\d){3,6}", digits):
            with contextlib.suppress(ValueError):
                return str(dt.datetime.fromisoformat(f"{digits[:8]}T{digits[8:] or '00'}"))
    return cell


def seconds(cell: str) -> float:
    """A date as a Unix time, or a number as it is."""
    if re.fullmatch(r"[-+0-9.eE]+", cell) and not re.match(r"\d{4}(-|\.\d+\.)", cell):
        return int(cell) if cell.isdigit() else float(cell)
    if not (date := DATE.fullmatch(cell)):
        raise ValueError(f"{cell!r} is not a time")
    year, month, day, hour, minute, second, half, sign, ahead, more = date.groups("0")
    hours = int(hour) if half == "0" else int(hour) % 12 + 12 * (half.upper() == "PM")
    minutes = int(minute) - (-1 if sign == "-" else 1) * (60 * int(ahead) + int(more))
    start = dt.datetime(int(year), int(month), int(day) or 1, tzinfo=dt.UTC)
    return start.timestamp() + 3600 * hours + 60 * minutes + float(second)


def time_of(field: Field, cell: str) -> dt.datetime:
    if not field["any_time"]:
        return dt.datetime.strptime(cell.rjust(9, "0").rjust(10, "2"), "%Y%m%d%H")
    unix = seconds(with_year_first(field["form"], cell) if "form" in field else cell)
    while unix > 7.3e9:  # Milli-, micro- or nanoseconds.
        unix /= 1000
    return dt.datetime.fromtimestamp(math.floor(unix), dt.UTC)


def items_of(field: Field, value: Any) -> list[Any]:
    gaps = bool(field.get("parallel_to"))  # In parallel lists, a missing item holds its place.
    if isinstance(value, list | tuple | np.ndarray):
        given = [item for item in value if gaps or (item is not None and str(item).strip(" "))]
        if not field["several_separators"]:
            return given
        return items_of(field | {"brackets": False}, field["separator"][0].join(map(str, given)))
    cell, separator, edges = str(value if value is not None else ""), field["separator"], " "
    if field["brackets"] and re.fullmatch(r"\[.*\]|\{.*\}", cell := cell.strip(" "), re.DOTALL):
        cell, edges = cell[1:-1], " '\""
        if not separator or separator not in cell:  # NumPy writes no commas.
            spaced = "' '" if cell.startswith("'") else "," if cell.strip("-0123456789. ") else " "
            separator = "," if "," in cell else spaced
    marks = field["separator"] if field["several_separators"] else [separator or "\x1f"]
    items = (item.strip(edges) for item in re.split("|".join(map(re.escape, marks)), cell))
    return [item for item in items if item or (gaps and separator != " " and cell.strip(" "))]


def vector_of(field: Field, value: Any) -> list[float]:
    """Standardised, or empty if it is missing."""
    if not isinstance(value, list | tuple | np.ndarray):
        cell = text(value).strip("[]{}() ")
        value = [] if cell.upper() in ABSENT else re.split(r"\s*[,;|]\s*|\s+", cell.strip())
    numbers = np.array(value, np.float32)
    if not len(numbers):
        return []
    if len(numbers) != len(field["centres"]) or not np.isfinite(numbers).all():
        raise ValueError(f"{field['name']} needs {len(field['centres'])} finite numbers")
    limit = field["furthest"]
    return list(np.clip((numbers - field["centres"]) / field["spreads"], -limit, limit))


def match_numbers(history: list[int], candidate: int) -> list[float]:
    count = history.count(candidate)
    recency = 1 / (1 + history[::-1].index(candidate)) if count else 0
    return [count > 0, math.log1p(count), recency, math.log1p(len(history)) / 2]


def category(field: Field, cell: str) -> int:
    if not cell:
        return int(field["missing"], 16)
    if "form" in field:
        if re.fullmatch(r"\d\.\d{4,5}E\+(1[1-9]|[2-9]\d)", cell):
            raise ValueError(f"a spreadsheet has rounded the id {cell}")
        cell = usual_spelling(field["form"], cell)
    return xxh3_64_intdigest(cell.encode(errors="surrogateescape"), int(field["seed"], 16))


def quantity(field: Field, cell: str) -> float | None:
    if field["kind"] == "frequency":
        return float(field["counts"].get(f"{category(field, cell):016x}", 1))
    if field["kind"] in ("size", "version"):
        return float(cell) if NUMBER.fullmatch(cell) and math.isfinite(float(cell)) else None
    absent = cell.upper() in ABSENT
    return (
        field.get("fill") if absent or float(cell) == field.get("missing_number") else float(cell)
    )


def keys_of(field: Field, value: Any) -> list[int]:
    kind, cell = field["kind"], text(value, field)
    if kind == "vector":
        return [int(field["present" if vector_of(field, value) else "missing"], 16)]
    if "history_length" in field:
        items = items_of(field, value)[-field["history_length"] :] if cell else []
        return [category(field, text(item, field)) for item in items]
    if kind == "list":
        return [category(field, text(item, field)) for item in items_of(field, value) or [""]]
    if kind == "truth" and (said := truth(field, cell)) is not None:
        return [category(field, ("false", "true")[said])]
    if kind == "previous_label":
        index = 2 if value is None else value
    elif "edges" in field and (number := quantity(field, cell)) is not None:
        index = bisect_right(field["edges"], number)
    elif "any_time" in field and cell.upper() not in ("", "0", "-1", "N/A", "#N/A", "NONE"):
        time = time_of(field, cell)
        index = time.isoweekday() % 7 if kind == "weekday" else time.hour
    else:
        return [category(field, "" if "keys" in field else cell)]
    return [int(field["keys"][index], 16)]


def stacked(parts: list[Any], shape: list[Any]) -> Any:
    """One input of the tower. Histories are filled up with zeros, to the longest."""
    if not isinstance(shape[1], str):
        return np.array(parts, np.float32).reshape(-1, *shape[1:])
    padded = np.zeros((len(parts), max(1, *map(len, parts)), *shape[2:]), np.float32)
    for row, part in zip(padded, parts, strict=True):
        row[: len(part)] = part
    return padded


class Model:
    def __init__(self, folder: str | Path = Path(__file__).parent) -> None:
        self.schema = json.loads(Path(folder, "schema.json").read_bytes())
        self.fields = self.schema["fields"]
        for field in self.fields:
            field["name"], field["counts"] = field["name"].lower(), dict(field.get("counts", []))
        sequence = self.schema.get("sequence", {})
        order = [name.lower() for name in (*sequence.get("key", []), sequence.get("time", ""))]
        self.names = {*order, *(field["name"] for field in self.fields)} - {""}
        self.table = load_file(Path(folder, "tables.safetensors"))
        self.tower = onnxruntime.InferenceSession(Path(folder, "tower.onnx"))

    def inputs_of(self, row: Row) -> dict[str, Any]:
        """Each field's keys' rows, pooled. A key that has no row takes the rare one."""
        if row.keys() - {""} and not row.keys() & {
            *self.names,
            *map(str.lower, self.schema["columns"]),
        }:
            raise ValueError(f"the model reads none of {list(row)}")
        inputs: dict[str, Any] = defaultdict(list)
        own = [keys_of(field, row.get(field["name"])) for field in self.fields]
        for f, field in enumerate(self.fields):
            if name := field.get("parallel_to"):
                others = zip(own, self.fields, strict=True)
                count = max(len(keys) for keys, each in others if each.get("parallel_to") == name)
                own[f] = own[f] or [int(field["missing"], 16)] * count
                if len(own[f]) != count:
                    raise ValueError(f"{field['name']} and the lists beside it differ in length")
        items = {}
        for table in self.schema["tables"]:
            known = self.table[table["prefix"] + "keys"]
            names = (table["prefix"] + "vectors", table["prefix"] + "weights")
            for f in table.get("fields", []):
                keys = np.array([*own[f], int(self.fields[f]["rare"], 16)], np.uint64)
                at = np.minimum(known.searchsorted(keys), len(known) - 1)
                at = np.where(known[at] == keys, at, at[-1])[:-1]
                count = 1 if self.fields[f].get("pooling") == "sum" else max(1, len(at))
                items[f] = self.table[names[0]][at]
                for name in names:
                    inputs[name].append(self.table[name][at].sum(0) / count)
            for cross in table.get("crosses", []):  # A value with no row has had no rows or clicks.
                key = np.uint64(xxh3_64_intdigest(pack("<QQ", *own[cross[0]], *own[cross[-1]])))
                at = np.minimum(known.searchsorted(key), len(known) - 1)
                for name in names:
                    inputs[name].append(self.table[name][at] * (known[at] == key))
        for f, candidate in self.schema.get("matches", []):
            inputs["matches"] += match_numbers(own[f], own[candidate][0])
        for i, lists in enumerate(self.schema.get("histories", [])):
            inputs[f"history{i}"] = np.hstack([items[f] for f in lists])
            inputs[f"history{i}/mask"] = np.ones(len(own[lists[0]]))
        for field in self.fields:
            if field["kind"] == "vector":
                inputs["numbers"] += vector_of(field, row.get(field["name"])) or [0] * len(
                    field["centres"]
                )
            if field["kind"] in ("number", "frequency") and self.schema["plain_numbers"]:
                x = quantity(field, text(row.get(field["name"]), field))
                inputs["numbers"] += [math.copysign(math.log1p(abs(x or 0)), x or 0), x is None]
        return inputs

    def windows_of(self, rows: list[Row]) -> tuple[list[list[int]], list[int]]:
        """Sequences in windows, and the first of each row's repeats. It notes previous labels."""
        sequence = self.schema["sequence"]

        def cell(i: int, name: str) -> str:
            return text(rows[i].get(name.lower())) if name else ""

        seen: dict[Any, int] = {}
        firsts = [seen.setdefault(cell(i, sequence["unique"]) or i, i) for i in range(len(rows))]
        order = sorted(
            (
                [cell(i, key) for key in sequence["key"]],
                seconds(cell(i, sequence["time"]) or "0"),
                i,
            )
            for i in seen.values()
        )
        windows, size = [], sequence["window"]
        for _, group in itertools.groupby(order, lambda place: place[0]):
            own = [place[-1] for place in group]
            labels = [label_of(cell(i, self.schema["label"])) for i in own]
            for i, label in zip(own, [None, *labels], strict=False):
                rows[i][""] = label
            windows += [own[start : start + size] for start in range(0, len(own), size)]
        return windows, firsts

    def predict(self, rows: list[Row]) -> list[Any]:
        """A number for each row, or with several labels a dict of them."""
        rows = [{name.strip().lower(): value for name, value in row.items()} for row in rows]
        windows, firsts = [[i] for i in range(len(rows))], list(range(len(rows)))
        size = self.schema.get("sequence", {}).get("window", 1)
        found: dict[int, list[float]] = {}
        if "sequence" in self.schema:
            windows, firsts = self.windows_of(rows)
        for start in range(0, len(windows), 256):
            batch = windows[start : start + 256]
            # A short window is filled up with its last row, which the rows before cannot see.
            places = [i for window in batch for i in (window + window[-1:] * size)[:size]]
            inputs = {i: self.inputs_of(rows[i]) for i in set(places)}
            feed = {
                each.name: stacked([inputs[i][each.name] for i in places], each.shape)
                for each in self.tower.get_inputs()
            }
            outputs = np.stack([each.ravel() for each in self.tower.run(None, feed)], 1)
            for i, predictions in zip(places, outputs.tolist(), strict=True):
                found.setdefault(i, predictions)
        if labels := self.schema.get("labels"):
            return [dict(zip(labels, found[first], strict=True)) for first in firsts]
        return [found[first][0] for first in firsts]


def short_names(lines: list[list[str]], schema: dict[str, Any]) -> list[str]:
    """The columns of lines that lack the label, and perhaps the weight."""
    unweighted = [name for name in schema["columns"] if name != schema["weight"]]
    targets = schema.get("labels", [schema["label"]])
    if len(lines[0]) <= len(unweighted) - len(targets):
        return [name for name in unweighted if name not in targets]
    labels = {cell for line in lines for cell in line[unweighted.index(schema["label"]) :][:1]}
    if all(re.fullmatch(r"[-+]?[01](\.0*)?|true|false", cell.strip(), re.I) for cell in labels):
        raise ValueError("the lines lack either the label or the weight; add a header")
    return [name for name in schema["columns"] if name not in targets]


def read_rows(path: Path, model: Model) -> list[Row]:
    """Delimited text. With no header it has the training log's columns, label or not."""
    csv.field_size_limit(1 << 30)
    opener: Any = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", newline="", encoding="utf-8-sig", errors="surrogateescape") as file:
        first = file.readline()
        if re.match(r'\{ *"|(\S+ )?(qid|\d+):[-.\d]+(:\S+)?(\s|$)', first):
            raise ValueError("JSON lines, libsvm and libffm are not read")
        separator = max(",\t;|", key=first.count) if re.search(r"[,\t;|]", first) else " "
        quoting: Any = csv.QUOTE_MINIMAL if model.schema["quotes"] else csv.QUOTE_NONE
        file.seek(0)
        form = {"delimiter": separator, "quoting": quoting, "skipinitialspace": separator != " "}
        lines = [line for line in csv.reader(file, **form) if len(line) == 1 or any(line)]
    if not lines:
        return []
    heads, names = {cell.strip().lower() for cell in lines[0]}, model.schema["columns"]
    if model.names <= heads:
        names = lines[0]
        lines = [line for line in lines[1:] if line != names or len(names) == 1]
    elif len(lines[0]) < len(names):
        names = short_names(lines, model.schema)
    if model.names & heads not in (set(), model.names) or any(
        len(line) != len(names) for line in lines
    ):
        raise ValueError(f"each line needs the same cells, with {', '.join(sorted(model.names))}")
    if separator != "," and any(re.fullmatch(r"-?\d+,0+", cell) for line in lines for cell in line):
        raise ValueError("decimal commas are not read")
    return [dict(zip(names, line, strict=True)) for line in lines]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("rows", type=Path)
    rows_file, exported = parser.parse_args().rows, Model()
    try:
        results = exported.predict(read_rows(rows_file, exported))
        if "labels" in exported.schema:
            names = ("'" * (name[0] in "=+-@") + name for name in exported.schema["labels"])
            csv.writer(sys.stdout, lineterminator="\n").writerow(names)
        for result in results:
            print(
                ",".join(
                    f"{p:.8g}" for p in (result.values() if isinstance(result, dict) else [result])
                )
            )
    except (OSError, ValueError, csv.Error) as error:
        parser.exit(2, f"{rows_file}: {error}\n")
