"""Child processes that all end by one deadline."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from common import PROGRAM, ROOT, Json


class Failed(Exception):
    """A check did not pass, or could not run."""


class Child:
    def __init__(self, command: Sequence[object], files: Path) -> None:
        self.out, self.err = files / "out", files / "err"
        with self.out.open("w") as out, self.err.open("w") as err:
            self.process = subprocess.Popen(
                [str(word) for word in command],
                stdin=subprocess.PIPE,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )

    def stop(self) -> None:
        if self.process.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def output(self, deadline: float) -> str:
        """Close its input, and return what it printed once it has succeeded."""
        try:
            self.process.communicate(timeout=max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            self.stop()
            raise Failed("out of time") from None
        if self.process.returncode != 0:
            raise Failed((self.out.read_text()[-3000:] + self.err.read_text()[-1500:]).strip())
        return self.out.read_text()


class Runner:
    def __init__(self, work: Path, seconds: float) -> None:
        self.work = work
        self.started = time.monotonic()
        self.deadline = self.started + seconds
        self.quiet_from = self.started + 0.62 * seconds  # The rest is for timing.
        self.children: list[Child] = []
        self.nvcc = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
        folders = [str(PROGRAM.parent / "lib"), os.environ.get("LD_LIBRARY_PATH", "")]
        if self.nvcc:
            folders.append(str(Path(self.nvcc).resolve().parents[1] / "lib64"))
        # Only for our programs: PyTorch must not load the archive's libraries.
        self.ours = ["env", "LD_LIBRARY_PATH=" + ":".join(filter(None, folders))]

    def start(self, command: Sequence[object]) -> Child:
        self.children.append(Child(command, Path(tempfile.mkdtemp(dir=self.work))))
        return self.children[-1]

    def run(self, command: Sequence[object]) -> str:
        return self.start(command).output(self.deadline)

    def clickmill(self, *arguments: object) -> str:
        return self.run([*self.ours, PROGRAM, *arguments])

    def train(self, *arguments: object) -> Json:
        """Train into `model`, and return train's JSON."""
        shutil.rmtree(self.model, ignore_errors=True)
        return json.loads(self.clickmill("train", "--json", "--out", self.model, *arguments))

    @property
    def model(self) -> Path:
        return self.work / "model"

    def rebuild_module(self) -> None:
        version = self.clickmill("--version").split()[-1]
        flags = ["-std=c++20", "-O3", "-arch=native", "-shared", "-Xcompiler=-fPIC", "-lcublas"]
        flags += [f"-I{ROOT}", f'-DCLICKMILL_VERSION="{version}"']
        module = PROGRAM.with_name("libclickmill_cuda.so")
        self.run([self.nvcc, ROOT / "compute/cuda/gpu.cu", "-o", module, *flags])

    def stop(self) -> None:
        for child in self.children:
            child.stop()
