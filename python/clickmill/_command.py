"""Runs the clickmill program, with frames in place of files."""

import contextlib
import os
import re
import subprocess
import tempfile
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, Any

from clickmill import _frames
from clickmill.__main__ import PROGRAM
from clickmill._errors import DataWarning, Error, InputError

# By these the program would take itself for a rank, in a notebook that srun or mpirun started.
RANK_VARIABLES = ("OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK")
SECONDS_TO_SAVE = 60


class Command:
    """One run of the program. As a context, it keeps a folder for the frames that it is given."""

    def __init__(self, *words: str | Path) -> None:
        self.words = list(words)
        self._scratch = tempfile.TemporaryDirectory(prefix="clickmill-")
        self.folder = Path(self._scratch.name)

    def __enter__(self) -> "Command":
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.cleanup()

    def add(self, **flags: object) -> None:
        """None and False leave a flag out."""
        for name, value in flags.items():
            flag = "--" + name.replace("_", "-")
            if value is True:
                self.words.append(flag)
            elif value is not None and value is not False:
                self.words.append(f"{flag}={value}")

    def add_rows(self, flag: str, rows: Any) -> None:
        if rows is None:
            return
        if (paths := _frames.paths_in(rows)) is None:
            paths = _frames.write_parquet(rows, str(self.folder / flag))
        self.words += [f"--{flag}={path}" for path in paths]

    def run(self, show: Callable[[list[str]], None] | None = None) -> str:
        """Returns its standard output. While it runs, `show` gets any new messages now and then."""
        environment = {k: v for k, v in os.environ.items() if k not in RANK_VARIABLES}
        environment["CLICKMILL_PARENT"] = str(os.getpid())  # It then dies if Python is killed.
        out, err = self.folder / "out", self.folder / "err"
        said: list[str] = []
        with out.open("wb") as out_file, err.open("wb") as err_file, err.open("rb") as messages:
            process = subprocess.Popen(
                [PROGRAM, *self.words],
                stdin=subprocess.DEVNULL,
                stdout=out_file,
                stderr=err_file,
                env=environment,
                start_new_session=True,  # A terminal's Ctrl-C and ours would count as two.
            )
            try:
                for _ in _until_it_ends(process):
                    lines = [self._as_called(line) for line in whole_lines(messages)]
                    said += lines
                    if show:
                        show([line for line in lines if not line.startswith("clickmill: ")])
            finally:
                _end(process)
        if process.returncode != 0:
            causes = [line[11:] for line in said if line.startswith("clickmill: ")]
            cause = causes[-1] if causes else f"the program ended with {process.returncode}"
            raise (InputError if process.returncode == 2 else Error)(cause)
        for line in said:
            if line.startswith("warning: ") and not show:
                warnings.warn(line[9:], DataWarning, stacklevel=3)
        return out.read_text(errors="replace")

    def _as_called(self, message: str) -> str:
        """Names a frame by its argument, and not by the file that held it."""

        def place(found: re.Match[str]) -> str:
            # Line 1 may also stand for the columns' names.
            row = int(found[2]) + int(found[3] or 1) - 1
            return found[1] + (f", row {row} (from 0)" if row > 0 else "")

        return re.sub(
            re.escape(f"{self.folder}/") + r"(\w+)-(\d+)\.frame(?::(\d+):\d+)?", place, message
        )


def whole_lines(file: IO[bytes]) -> list[str]:
    """The lines that a growing file has gained."""
    *lines, rest = file.read().split(b"\n")
    file.seek(-len(rest), os.SEEK_CUR)
    return [line.decode(errors="replace") for line in lines]


def _until_it_ends(process: "subprocess.Popen[bytes]") -> Iterable[None]:
    while process.poll() is None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(0.2)
        yield
    yield


def _end(process: "subprocess.Popen[bytes]") -> None:
    """The job may save a checkpoint, unless Ctrl-C comes again. Its roles die with it."""
    try:
        process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(SECONDS_TO_SAVE)
    finally:
        process.kill()
        process.wait()
