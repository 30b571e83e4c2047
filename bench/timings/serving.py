"""`serve` under wrk, which runs on the same cores."""

import json
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from common import CRITEO_FIELDS, PROGRAM, run

from timings.figure import Figure
from timings.timing import alternate, first_rows, seconds
from timings.training import job

ROWS = 1_000_000
SCRIPT = """
local requests, sent = {}, 0
function init(arguments)
  for body in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("POST", "/predict", nil, body)
  end
end
function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end
function done(summary, latency)
  local e = summary.errors
  print(string.format('{"requests": %d, "seconds": %f, "p99": %f, "errors": %d}', summary.requests,
    summary.duration / 1e6, latency:percentile(99) / 1e6,
    e.connect + e.read + e.write + e.status + e.timeout))
end
"""


@contextmanager
def served(model: Path) -> Iterator[tuple[str, int]]:
    """The server's address and process id."""
    command = [str(PROGRAM), "serve", str(model), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            yield server.stderr.readline().split()[-1], server.pid
        finally:
            server.terminate()


def write_bodies(path: Path, size: int) -> Path:
    def row(line: str) -> dict[str, object]:
        cells = zip(CRITEO_FIELDS, line.split("\t")[1:], strict=True)
        return {name: int(cell) if name[0] == "I" else cell for name, cell in cells if cell}

    rows = list(map(row, first_rows(100_000).read_text().splitlines()))
    bodies = (json.dumps({"rows": rows[i : i + size]}) for i in range(0, len(rows), size))
    path.write_text("\n".join(bodies))
    return path


def resident_mib(pid: int) -> float:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def serving() -> Iterator[Figure]:
    """Serving deepfm: latency, batches against predict, and a million requests."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model, script = folder / "model", folder / "load.lua"
        run([PROGRAM, "train", *job("deepfm"), "--out", model])
        script.write_text(SCRIPT)
        bodies = {size: write_bodies(folder / f"{size}.json", size) for size in (1, 100, 1000)}
        with served(model) as (address, pid):

            def load(size: int, connections: int, duration: int = 5) -> dict[str, float]:
                options = ["-t1", f"-c{connections}", f"-d{duration}", "-s", script]
                printed = run(["wrk", *options, address, "--", bodies[size]])
                return json.loads(printed.splitlines()[-1])

            for connections in (1, 4):
                one = load(1, connections)
                note = f"(p99 is {1000 * one['p99']:.2f} ms)"
                yield Figure(f"1 / p99, {connections} at once", 1 / one["p99"], 500, 1, note)

            def rate(size: int) -> float:
                result = load(size, 8)
                return size * (result["requests"] - result["errors"]) / result["seconds"]

            predict = [PROGRAM, "predict", model, "--data", first_rows(ROWS), "--out", "/dev/null"]
            of_100, of_1000, from_file = alternate(
                lambda: rate(100), lambda: rate(1000), lambda: ROWS / seconds(predict)
            )
            yield Figure("rows/s, 100 a request", of_100, from_file, 0.7)
            yield Figure("rows/s, 1,000 a request", of_1000, from_file, 0.7)

            load(1, 64)
            before, turns = resident_mib(pid), [load(1, 64, 10)]
            while (sent := sum(turn["requests"] for turn in turns)) < 1_000_000:
                turns.append(load(1, 64, 10))
            note = f"({sent / sum(turn['seconds'] for turn in turns):,.0f} a second)"
            good = sent - sum(turn["errors"] for turn in turns)
            yield Figure("requests with no error, 64 at once", good, sent, 1, note)
            yield Figure("MiB before them, against after", before, resident_mib(pid), 0.99)
