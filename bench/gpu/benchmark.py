"""Training rows per second, end to end from text, against the PyTorch peer."""

import json
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from common import GPU_MODELS, print_heading, print_row, settings

from gpu.runner import Child, Failed, Runner

LARGE_BATCH = 16_384
WANTED_RATIO = 2


class Benchmark:
    """The peers compile from when this is made, while other checks run."""

    def __init__(self, runner: Runner, log: Path, device: str, models: Sequence[str]) -> None:
        self.runner, self.log, self.device = runner, log, device
        cases = [(model, GPU_MODELS[model][0]) for model in models]
        cases += [(model, LARGE_BATCH) for model in models]
        self.peers = {case: self.start_peer(*case) for case in cases}

    def start_peer(self, model: str, batch: int, *flags: str) -> Child:
        command: list[object] = ["env", "TORCHINDUCTOR_COMPILE_THREADS=2", sys.executable, "-B"]
        command += ["-m", "gpu.peer_run", self.log, "--model", model, "--batch", batch]
        return self.runner.start([*command, "--device", self.device, "--seconds", 2, *flags])

    def await_peers(self) -> None:
        """Leave nothing compiling, and enough time to measure."""
        for peer in self.peers.values():
            while "ready" not in peer.out.read_text() and peer.process.poll() is None:
                if time.monotonic() > self.runner.quiet_from:
                    peer.stop()
                time.sleep(0.2)

    def peer_speed(self, model: str, batch: int) -> tuple[int, bool]:
        """That of its faster mode, and whether it ran in both."""
        try:
            text = self.peers[model, batch].output(self.runner.deadline)
        except Failed:
            text = self.start_peer(model, batch, "--eager").output(self.runner.deadline)
        runs = [json.loads(line) for line in text.splitlines() if line.startswith("{")]
        return max(run["rows_per_second"] for run in runs), len(runs) == 2

    def run(self) -> str:
        self.await_peers()
        faults = []
        print_heading("model", "batch", "clickmill", "PyTorch", "ratio")
        for model, batch in self.peers:
            job = ["--model", model, "--batch", str(batch), *settings(GPU_MODELS[model][1])]
            try:
                peer, compiled = self.peer_speed(model, batch)
                result = self.runner.train(
                    *job, "--data", self.log, "--device", self.device, "--workers", 1
                )
            except Failed as error:
                faults.append(f"{model} at {batch}: {error}")
                continue
            ours = result["rows_per_second"]
            print_row(f"`{model}`", batch, f"{ours:,.0f}", f"{peer:,}", f"{ours / peer:.2f}")
            if not compiled:
                faults.append(
                    f"{model} at {batch}: the peer did not compile in time, and ran eager"
                )
            if self.device == "cuda" and batch != LARGE_BATCH and ours < WANTED_RATIO * peer:
                faults.append(f"{model} at {batch}: under {WANTED_RATIO} times the peer's speed")
        if faults:
            raise Failed("\n".join(faults))
        return "passed"
