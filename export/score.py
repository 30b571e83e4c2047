"""Score raw rows with the clickmill model that was exported to this file's folder.

    pip install numpy onnxruntime safetensors xxhash    # Python 3.11 or later
    python score.py rows.csv

Or from Python: Model().predict([{"column": value, ...}, ...])
"""

import argparse
import contextlib
import csv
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

# The words and limits by which cells are read. They are the encoder's own, from schema.json.
RULES: dict[str, Any] = {}

NUMBER = re.compile(r"\+?-?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
DATE = re.compile(
    r"(\d{4})[-/.](\d{1,4})(?:[-/.](\d{1,4})(?!\d))?+"
    r"(?:[T ](\d{1,4}))?+(?::(\d{1,4}))?+(?::(\d{1,4}))?+(?: *\.(\d*))?"
    r"(?i:( *AM)?( *PM)? *(?:Z|UTC|((?:[+-]\d{1,4})?(?::\d{1,4})?)))",
    re.ASCII,
)
MONTH_FIRST = re.compile(r"([A-Za-z]{3,}) +(\d\d?)\b,? *(\d{4})(?!\d)(.*)", re.ASCII | re.DOTALL)
YEAR_LAST = re.compile(
    r"(\d\d?)([-/. ])(\d\d?|[A-Za-z]{3,})\2(\d{4}|\d\d)(?!\d)(.*)", re.ASCII | re.DOTALL
)
LISTS = (list, tuple, np.ndarray)


def text(value: Any) -> str:
    """The cell that a file would have for a single value."""
    if isinstance(value, LISTS):
        raise ValueError(f"{value} is not a single value")
    if value is None or value != value:
        return ""
    return str(value).lower() if isinstance(value, bool | np.bool_) else str(value).strip(" ")


def is_missing(cell: str) -> bool:
    return cell in RULES["missing_markers"] or cell.lower() in RULES["missing_markers_any_case"]


def is_absent(cell: str) -> bool:
    """Where a number, a time or a vector belongs, more words mean that it is missing."""
    more = cell in RULES["absent_words"] or cell.lower() in RULES["absent_words_any_case"]
    return more or is_missing(cell)


def number_in(cell: str) -> float | None:
    """Stricter than float(), which also takes inf, 1_000 and the digits of other scripts."""
    number = float(cell.removeprefix("+")) if NUMBER.fullmatch(cell) else math.nan
    return number if math.isfinite(number) else None


def without_zero_fraction(cell: str) -> str:
    return whole[1] if (whole := re.fullmatch(r"(-[0-9]*|[0-9]+)\.0+", cell)) else cell


def usual_spelling(form: Field, cell: str) -> str:
    """260.0 is 260, and 1e+05 is 100000. Among whole numbers, 20.25 is 20 and 007 may be 7."""
    cell = without_zero_fraction(cell)
    exponent = re.match(r"-?+(?=.{4})(?=.*[eE])(.\.|..\+)", cell)
    rounds = exponent or (form["whole_numbers"] and "." in cell)
    if rounds and (number := number_in(cell)) is not None:
        if number.is_integer():
            return str(int(number))
        if form["whole_numbers"]:
            known = form["few_numbers"] or [math.floor(number + 0.5)]
            return str(int(min(known, key=lambda each: abs(each - number))))
    return (cell.lstrip("0") or "0") if form["unpadded"] and re.fullmatch("[0-9]+", cell) else cell


def flag_in(cell: str) -> bool | None:
    number, word = number_in(cell), cell.lower()
    if number == 1 or word in RULES["true_words"] + RULES["yes_words"]:
        return True
    return False if number == 0 or word in RULES["false_words"] + RULES["no_words"] else None


def label_in(cell: str) -> bool | None:
    label = False if number_in(cell) == -1 else flag_in(cell)
    if label is None and not is_absent(cell) and cell != RULES["unknown_label"]:
        raise ValueError(f"{cell!r} is not a label")
    return label


def truth(field: Field, cell: str) -> bool | None:
    if "form" in field:
        flag = flag_in(cell)
        return flag_in(usual_spelling(field["form"], cell)) if flag is None else flag
    # Older models know fewer words, and take -1 for false.
    if cell.lower() in RULES["yes_words"] + RULES["no_words"]:
        return None
    return False if number_in(cell) == -1 else flag_in(cell)


def date_in(cell: str) -> tuple[int, int] | None:
    """The Unix time and the nanoseconds of a date that starts with its year."""
    if not (date := DATE.fullmatch(cell)):
        return None
    year, month, day, hour, minute, second = (int(part or 0) for part in date.groups()[:6])
    fraction, am, pm, zone = date.groups("")[6:]
    if am or pm:
        hour = hour % 12 + 12 * bool(pm)
    ahead, _, more = zone.lstrip("+-").partition(":")
    if hour > 24 or minute > 59 or second > 60:
        return None
    if not more and len(ahead) > 2:  # As in +0530.
        ahead, more = ahead[:-2], ahead[-2:]
    minute -= (60 * int(ahead or 0) + int(more or 0)) * (-1 if zone.startswith("-") else 1)
    with contextlib.suppress(ValueError):  # Unlike datetime, NumPy has a year 0.
        start = np.datetime64(f"{year:04}-{month:02}-{day if date[3] else 1:02}", "s").astype(int)
        return int(start) + 3600 * hour + 60 * minute + second, int(fraction[:9].ljust(9, "0"))
    return None


def month_named(word: str) -> int:
    """From 1, or 0 if no month's name starts with it."""
    months = enumerate(RULES["month_names"], 1)
    return next((month for month, name in months if name.startswith(word.lower())), 0)


def with_year_first(form: Field, cell: str) -> str:
    """Such as 04/03/2024, Mar 4, 2024 or 20240304. Any other cell stays as it is."""
    years = range(RULES["earliest_year"], RULES["latest_year"] + 1)
    if date := MONTH_FIRST.fullmatch(cell):
        month, day, year, clock = month_named(date[1]), int(date[2]), int(date[3]), date[4]
    elif date := YEAR_LAST.fullmatch(cell):
        day, mark, year, clock = int(date[1]), date[2], int(date[4]), date[5]
        named = date[3].isalpha()
        month = month_named(date[3]) if named else int(date[3])
        if len(date[4]) == 2 and (named or mark == "/" or ":" in clock):  # 1.2.30 is a code.
            year += 2000 if year < RULES["two_digit_year_pivot"] else 1900
        if year not in years or (mark == " " and not named):
            return cell
        if not (named or mark == "." or day == month or form["day_first"]):
            if not form["month_first"]:
                return cell
            day, month = month, day
    else:
        digits = without_zero_fraction(cell)
        if form["digits_are_dates"] and re.fullmatch(r"([0-9]{2}){4,7}", digits):
            for full in (digits, "20" + digits)[: 2 if len(digits) == 8 else 1]:
                time = ":".join(re.findall("..", full[8:]))
                separated = f"{full[:4]}-{full[4:6]}-{full[6:8]} {time}".strip()
                if int(full[:4]) in years and date_in(separated):
                    return separated
        return cell
    return f"{year}-{month}-{day}" + re.sub("^[,:T ]+", " ", clock)


def seconds_of(field: Field, cell: str) -> float | None:
    """The Unix time in a cell of a column of times, or of hours."""
    if not field["any_time"]:
        hour = re.fullmatch(r"(\d\d|\d{4})(\d\d)(\d\d)([01]\d|2[0-3])(?:\.0+)?", cell, re.ASCII)
        if not hour:
            return None
        cell = "20" * (len(hour[1]) == 2) + "{}-{}-{} {}".format(*hour.groups())
    elif "form" in field:
        cell = with_year_first(field["form"], cell)
    if (unix := number_in(cell)) is None:
        return date[0] if (date := date_in(cell)) else None
    for _ in ("milliseconds", "microseconds", "nanoseconds"):
        unix /= 1000 if unix > RULES["latest_unix_time"] else 1
    return unix if RULES["earliest_unix_time"] <= unix <= RULES["latest_unix_time"] else None


def place_in_time(cell: str) -> tuple[float, int]:
    """What orders the rows of a sequence. Its second part has the digits that a float loses."""
    if (number := number_in(cell)) is not None:
        digits = re.match("-?[0-9]+", cell)
        exact = int(digits[0]) if digits and abs(number) >= 2**53 else 0
        return number, exact if -(2**63) <= exact < 2**63 else 0
    if not (date := date_in(cell)):
        raise ValueError(f"{cell!r} is not a number, or a date that starts with the year")
    return date


def split(field: Field, cell: str, brackets: bool) -> list[str]:
    separator, edges = field["separator"] or RULES["item_separator"], " "
    if brackets and cell[:1] + cell[-1:] in ("[]", "{}"):
        cell, edges = cell[1:-1], RULES["item_edges"]
        if separator not in cell:  # NumPy writes no commas.
            spaced = "' '" if cell.startswith("'") else "," if cell.strip("-0123456789. ") else " "
            separator = "," if "," in cell else spaced
    marks = [separator[0], *field["separator"]] if field["several_separators"] else [separator]
    gaps = field.get("parallel_to") and marks[0] != " " and cell.strip(" ")
    items = (item.strip(edges) for item in re.split("|".join(map(re.escape, marks)), cell))
    return [item for item in items if item or gaps]


def items_of(field: Field, value: Any) -> list[str]:
    """In parallel lists, a missing item holds its place."""
    if not isinstance(value, LISTS):
        cell = text(value)
        no_history = "history_length" in field and is_missing(cell)
        return [] if no_history else split(field, cell, field["brackets"])
    if field["several_separators"]:
        return [item for group in value for item in split(field, text(group), False)]
    return [item for item in map(text, value) if item or field.get("parallel_to")]


def vector_of(field: Field, value: Any) -> list[float]:
    """Standardised, or empty if it is missing."""
    if isinstance(value, LISTS):
        if not (items := [text(item) for item in value]):
            return []
    elif is_absent(cell := text(value)) or cell == "[]":
        return []
    else:
        spaces = RULES["vector_spaces"]
        cell = (cell[1:-1] if cell[0] + cell[-1] in ("[]", "{}", "()") else cell).strip(spaces)
        if mark := next((each for each in RULES["vector_separators"] if each in cell), None):
            items = [item.strip(spaces) for item in cell.removesuffix(mark).split(mark)]
        else:
            items = re.split(f"[{spaces}]+", cell)
    with np.errstate(over="ignore"):
        numbers = np.array([number_in(item) for item in items], np.float32)  # None becomes NaN.
    if len(numbers) != len(field["centres"]) or not np.isfinite(numbers).all():
        raise ValueError(f"{field['name']} needs {len(field['centres'])} finite numbers")
    limit = field["furthest"]
    return list(np.clip((numbers - field["centres"]) / field["spreads"], -limit, limit))


def match_numbers(history: list[int], candidate: int) -> list[float]:
    count = history.count(candidate)
    recency = 1 / (1 + history[::-1].index(candidate)) if count else 0
    return [count > 0, math.log1p(count), recency, math.log1p(len(history)) / 2]


def name_key(field: Field, cell: str) -> int:
    form = field.get("form")
    if is_missing(cell) and not (form and cell in form["named_markers"]):
        return int(field["missing"], 16)
    cell = usual_spelling(form, cell) if form else without_zero_fraction(cell)
    return xxh3_64_intdigest(cell.encode(errors="surrogateescape"), int(field["seed"], 16))


def is_rounded_by_spreadsheet(cell: str) -> bool:
    shaped = re.fullmatch(r".\..{4,5}E\+..", cell)
    return bool(shaped) and (number_in(cell) or 0) >= RULES["least_rounded_id"]


def quantity(field: Field, cell: str) -> float | None:
    if field["kind"] == "frequency":
        return float(field["counts"].get(f"{name_key(field, cell):016x}", 1))
    number = number_in(cell)
    if number is None and field["kind"] == "number" and not is_absent(cell):
        raise ValueError(f"{field['name']} is {cell!r}, which is not a plain number")
    return None if number == field.get("missing_number") else number


def keys_of(field: Field, value: Any) -> list[int]:
    kind, missing = field["kind"], [int(field["missing"], 16)]
    if kind == "previous_label":
        return [int(field["keys"][2 if value is None else value], 16)]
    if kind == "vector":
        return [int(field["present"], 16)] if vector_of(field, value) else missing
    if kind == "list":
        keys = [name_key(field, item) for item in items_of(field, value)]
        if "history_length" in field:
            return keys[-field["history_length"] :]
        if len(keys) > RULES["most_list_items"]:
            raise ValueError(f"{field['name']} has over {RULES['most_list_items']} items")
        return keys or missing
    cell = text(value)
    if "edges" in field:
        if (number := quantity(field, cell)) is None:
            return missing
        return [int(field["keys"][bisect_right(field["edges"], number)], 16)]
    if "any_time" in field:
        if is_absent(cell) or number_in(cell) in RULES["never_times"]:
            return missing
        if (seconds := seconds_of(field, cell)) is None:
            raise ValueError(f"{field['name']} is {cell!r}, which is not a time")
        days, hour = divmod(math.floor(seconds) // 3600, 24)
        weekday = (days + 4) % 7  # 1970 began on a Thursday.
        return [int(field["keys"][weekday if kind == "weekday" else hour], 16)]
    if kind == "truth" and (said := truth(field, cell)) is not None:
        cell = "true" if said else "false"
    if kind != "truth" and "form" in field and is_rounded_by_spreadsheet(cell):
        raise ValueError(f"a spreadsheet has rounded the id {cell}")
    return [name_key(field, cell)]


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
        RULES.update(self.schema["rules"])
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
                x = quantity(field, text(row.get(field["name"])))
                x = field.get("fill") if x is None else x
                inputs["numbers"] += [math.copysign(math.log1p(abs(x or 0)), x or 0), x is None]
        return inputs

    def windows_of(self, rows: list[Row]) -> tuple[list[list[int]], list[int]]:
        """Sequences in windows, and the first of each row's repeats. It notes previous labels."""
        sequence = self.schema["sequence"]

        def cell(i: int, name: str) -> str:
            return text(rows[i].get(name.lower())) if name else ""

        def name_in(i: int, column: str) -> str:
            return "" if is_missing(cell(i, column)) else without_zero_fraction(cell(i, column))

        every, seen = range(len(rows)), dict[Any, int]()
        firsts = [seen.setdefault(name_in(i, sequence["unique"]) or i, i) for i in every]
        labels = [label_in(cell(i, self.schema["label"])) for i in every]
        timed = any(cell(i, sequence["time"]) for i in every)
        times = [place_in_time(cell(i, sequence["time"]) if timed else "0") for i in every]
        order = sorted(
            ([name_in(i, key) for key in sequence["key"]], times[i], i) for i in seen.values()
        )
        windows, size = [], sequence["window"]
        for _, group in itertools.groupby(order, lambda place: place[0]):
            own = [place[-1] for place in group]
            for i, before in zip(own, [None, *own], strict=False):
                rows[i][""] = None if before is None else labels[before]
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
