"""The reader on each form of a log, and on logs that are ten times as large in one way."""

import gzip
import resource
import subprocess
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import pyarrow as pa
from common import CRITEO_FIELDS, PROGRAM, WORK, made_once, run, train
from pyarrow import csv, parquet

from timings.figure import Figure
from timings.timing import alternate, cached, first_rows

ROWS = 500_000
NAMES = ["label", *CRITEO_FIELDS]
Cells = list[str]


def stored(name: str, write: Callable[[Path], object]) -> Path:
    return made_once(WORK / f"form-{name}", write)


def rewritten(name: str, line: Callable[[Cells], str], header: str, rows: int = ROWS) -> Path:
    def write(path: Path) -> None:
        with first_rows(rows).open() as lines, path.open("w", newline="") as out:
            out.write(header)
            out.writelines(line(each[:-1].split("\t")) for each in lines)

    return stored(name, write)


def write_parquet(path: Path) -> None:
    options = csv.ReadOptions(column_names=NAMES), csv.ParseOptions(delimiter="\t")
    parquet.write_table(csv.read_csv(first_rows(2_000_000), *options), path)


def bytes_per_second(path: Path, text: Path, piped: bool = False) -> float:
    """Of the text that the file stands for, while lr trains on it."""
    launcher = ["sh", "-c", f'cat "{path}" | "$@"', "sh"] if piped else []
    result = train("--model", "lr", "--data", "-" if piped else cached(path), launcher=launcher)
    return result["rows_per_second"] * text.stat().st_size / result["rows"] / 1e6


def forms() -> Iterator[Figure]:
    """MB/s of text in each form against Criteo's tabs."""
    tabs, header = first_rows(ROWS), ",".join(NAMES) + "\n"

    def with_commas(cells: Cells) -> str:
        return ";".join([cells[0], *(c and c + ",5" for c in cells[1:14]), *cells[14:]]) + "\n"

    def with_last(text: Callable[[Cells], str]) -> Callable[[Cells], str]:
        return lambda cells: ",".join([*cells[:-1], text(cells)]) + "\n"

    texts: dict[str, tuple[Callable[[Cells], str], str]] = {
        "commas and CRLF": (lambda cells: ",".join(cells) + "\r\n", header),
        "spaces around cells": (lambda cells: ", ".join(cells) + "\n", header),
        "every cell quoted": (lambda cells: '"' + '","'.join(cells) + '"\n', header),
        "line breaks in cells": (with_last(lambda cells: f'"{cells[-1]}\n""x"""'), header),
        "decimal commas": (with_commas, header.replace(",", ";")),
        "lists": (with_last(lambda cells: "|".join(cells[14:24])), header),
        "times": (with_last(lambda cells: f"2024-01-07 {len(cells[1]):02}:05:09"), header),
    }
    logs = {name: (rewritten(name, *how),) * 2 for name, how in texts.items()}
    logs["gzip"] = stored("gz", lambda p: p.write_bytes(gzip.compress(tabs.read_bytes(), 4))), tabs
    zstd = pa.Codec("zstd")
    logs["zstd"] = stored("zst", lambda p: p.write_bytes(zstd.compress(tabs.read_bytes()))), tabs
    logs["standard input"] = (first_rows(2_000_000),) * 2
    table = stored("parquet", write_parquet)
    if subprocess.run([PROGRAM, "inspect", table], capture_output=True).returncode == 0:
        logs["Parquet"] = table, first_rows(2_000_000)
    for name, (path, text) in logs.items():
        ours = partial(bytes_per_second, path, text, name == "standard input")
        plain = tabs if text.stat().st_size < 2 * tabs.stat().st_size else text
        rates = alternate(ours, partial(bytes_per_second, plain, plain))
        yield Figure(name, rates[0], rates[1], 0.5)


def peak_megabytes(command: Sequence[object]) -> float:
    """Of its largest process."""
    probe = (
        "import resource, subprocess, sys; "
        "subprocess.run(sys.argv[1:], capture_output=True, check=True); "
        f"print(resource.getrusage({resource.RUSAGE_CHILDREN}).ru_maxrss / 1024)"
    )
    return float(run(["python3", "-c", probe, *command]))


def sizes() -> Iterator[Figure]:
    """MB/s where rows are ten times as large, against usual ones."""

    def columns(times: int) -> tuple[Callable[[Cells], str], str]:
        names = ["label", *(f"x{i}" for i in range(39 * times))]
        return lambda cells: ",".join(cells[:1] + cells[1:] * times) + "\n", ",".join(names) + "\n"

    def long_cell(times: int) -> tuple[Callable[[Cells], str], str]:
        return lambda cells: f"{cells[0]},{''.join(cells) * times}\n", "label,x\n"

    def items(times: int) -> tuple[Callable[[Cells], str], str]:
        return lambda cells: f"{cells[0]},{'|'.join(cells[14:] * times)}\n", "label,x\n"

    for name, shape in (("columns", columns), ("line length", long_cell), ("list items", items)):
        logs = [rewritten(f"{name}-{n}", *shape(n), rows=ROWS // n) for n in (10, 1)]
        job = [PROGRAM, "train", "--model", "lr", "--out", WORK / "sizes", "--overwrite", "--data"]
        large, usual = (peak_megabytes([*job, log]) for log in logs)
        rates = alternate(*(partial(bytes_per_second, log, log) for log in logs))
        note = f"(peak memory {large:.0f} and {usual:.0f} MiB)"
        yield Figure(name, rates[0], rates[1], 0.5, note)
