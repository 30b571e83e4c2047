"""A training job that runs while a script does things to its roles."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from common import PROGRAM, Json


@dataclass
class Job:
    process: subprocess.Popen[str]
    out: Path
    messages: IO[str]

    def roles(self) -> dict[int, str]:
        """Its supervisor's children, by process id."""
        found = {}
        for status in Path("/proc").glob("[0-9]*/status"):
            with suppress(OSError, IndexError):
                if f"PPid:\t{self.process.pid}\n" in status.read_text():
                    role = (status.parent / "cmdline").read_text().split("\0")[1]
                    found[int(status.parent.name)] = role
        return found

    def ends_within(self, seconds: float) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(seconds)
        return self.process.returncode is not None

    def wait_until_training(self) -> None:
        while not (self.out / "logs").exists() and not self.ends_within(0.01):
            pass

    def result(self) -> Json:
        text = self.process.communicate()[0]
        if self.process.returncode != 0:
            self.messages.seek(0)
            sys.exit(self.messages.read())
        return json.loads(text)


@contextmanager
def training(*arguments: object) -> Iterator[Job]:
    with tempfile.TemporaryDirectory() as out, tempfile.TemporaryFile("w+") as messages:
        command = [str(word) for word in (PROGRAM, "train", "--json", "--out", out, *arguments)]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=messages, text=True)
        try:
            yield Job(process, Path(out), messages)
        finally:
            process.kill()
            process.wait()
