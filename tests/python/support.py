"""Real processes and logs for the tests of what a trained model is used for."""

import csv
import gzip
import http.client
import json
import os
import random
import re
import runpy
import select
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CLICKMILL_BUILD", ROOT / "build"))
PROGRAM = os.environ.get("CLICKMILL_SANITIZED_PROGRAM", BUILD / "clickmill")
sys.path.insert(0, str(BUILD / "python"))  # The package.
FP32 = ["--set", "compute.precision=fp32"]
DEADLINE = 120


def attempt(*command, **options):
    words = [str(word) for word in command]
    text = {"text": True, "errors": "surrogateescape"}
    return subprocess.run(words, capture_output=True, timeout=5 * DEADLINE, **text, **options)


def run(*command, **options):
    done = attempt(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def clickmill(*arguments, **options):
    return run(PROGRAM, *arguments, **options)


def refusal(*arguments, **options):
    done = attempt(PROGRAM, *arguments, **options)
    assert (done.returncode, done.stdout) == (2, ""), done.stderr
    return done.stderr


def settings(*assignments):
    return [word for assignment in assignments for word in ("--set", assignment)]


def predictions(model, data):
    return [float(line) for line in clickmill("predict", model, "--data", data, *FP32).split()]


def shop_rows(count, seed):
    """Rows with a column of every kind. Some cells are missing, and seeds differ in some values."""
    rng = random.Random(seed)
    rows = []
    for i in range(count):
        colour, size = rng.randrange(6), round(rng.lognormvariate(1, 1), 2)
        row = {
            "user": 2**70 + rng.randrange(12),
            "colour": f"c{colour}" if rng.random() < 0.9 else f"é{seed}-{i}",
            "size": size,
            "tags": [f"t{rng.randrange(20 + seed)}" for _ in range(rng.randrange(4))],
            "at": f"2024-03-{rng.randrange(1, 29):02} {rng.randrange(24):02}:{i % 60:02}:07+05:30",
            "member": rng.random() < 0.5,
            "shop": f"s{int(rng.expovariate(0.2))}",
        }
        chance = 0.1 + 0.1 * colour + 0.2 * (size > 3) + 0.1 * ("t1" in row["tags"])
        for name in ("colour", "size", "member", "shop"):
            if rng.random() < 0.05:
                row[name] = None
        rows.append({"order": f"o{seed}-{i}", **row, "label": int(rng.random() < chance)})
    return rows


SHOP = settings("data.lists.tags=|", "data.frequencies=shop", "data.ignore=order")
SMALL = settings("model.width=32", "model.depth=2")


def write_csv(path, rows):
    with open(path, "w", newline="", encoding="utf-8", errors="surrogateescape") as file:
        writer = csv.writer(file)
        writer.writerow(rows[0])
        for row in rows:
            writer.writerow(
                "|".join(map(str, v)) if isinstance(v, list) else v for v in row.values()
            )
    return path


def train(name, log, out, *more):
    arguments = ["--model", name, "--data", log, *SHOP, *SMALL, "--out", out, "--json", *more]
    return json.loads(clickmill("train", *arguments))


def wait_until(condition):
    end = time.monotonic() + DEADLINE
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.005)  # Leaves the cores to what is awaited.


class Server:
    """`clickmill serve` on a free port, which must end well."""

    def __init__(self, model, *arguments, token=None):
        environment = {k: v for k, v in os.environ.items() if k != "CLICKMILL_TOKEN"}
        self.headers = {}
        if token:
            environment["CLICKMILL_TOKEN"] = token
            self.headers["Authorization"] = f"Bearer {token}"
        command = [str(word) for word in (PROGRAM, "serve", model, "--port", 0, *arguments)]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, env=environment)
        self.said = ""

    def __enter__(self):
        try:
            self.port = int(self.wait_for(r"http://\S+:(\d+)\n")[1])
        except BaseException:
            self.process.kill()
            raise
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            assert self.process.wait(DEADLINE) == 0
        finally:
            self.process.kill()

    def wait_for(self, pattern):
        while not (found := re.search(pattern, self.said)):
            assert select.select([self.process.stderr], [], [], DEADLINE)[0], self.said
            more = os.read(self.process.stderr.fileno(), 4096)
            assert more, self.said
            self.said += more.decode()
        return found

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=DEADLINE)

    def ask(self, path, body=None, headers=None, connection=None):
        """The status and the body."""
        own = connection or self.connect()
        own.request("GET" if body is None else "POST", path, body, headers or self.headers)
        answer = own.getresponse()
        result = answer.status, answer.read().decode()
        if not connection:
            own.close()
        return result

    def predict(self, rows, connection=None):
        status, body = self.ask("/predict", json.dumps({"rows": rows}), connection=connection)
        assert status == 200, body
        return json.loads(body)["predictions"]


class Desk:
    """A folder in which small logs are written, trained on and scored."""

    def __init__(self, folder):
        self.folder, self.model = folder, folder / "model"

    def write(self, name, lines):
        path = self.folder / name
        text = lines if isinstance(lines, str) else "".join(f"{line}\n" for line in lines)
        path.write_bytes(gzip.compress(text.encode(), 1) if name.endswith(".gz") else text.encode())
        return path

    def write_rows(self, name, rows):
        return write_csv(self.folder / name, rows)

    def training(self, log, *more, name="lr"):
        data = log if isinstance(log, Path) else self.write("log.csv", log)
        model = ["--model", name] if name else []
        out = [] if "--out" in more else ["--out", self.model]
        again = [] if "--resume" in more else ["--overwrite"]
        return ["train", *model, "--data", data, *out, *again, "--json", *more]

    def train(self, log, *more, name="lr"):
        return json.loads(clickmill(*self.training(log, *more, name=name)))

    def predict(self, lines):
        return predictions(self.model, self.write("new.csv", lines))

    def refusal_to_predict(self, lines):
        return refusal("predict", self.model, "--data", self.write("new.csv", lines))

    def inspect(self, path=None, *more):
        return json.loads(clickmill("inspect", path or self.model, "--json", *more))

    def kinds(self):
        return {column["name"]: column["kind"] for column in self.inspect()["columns"]}

    def exported(self, rows):
        clickmill("export", self.model, "--out", self.folder / "export", "--overwrite")
        return runpy.run_path(str(self.folder / "export" / "score.py"))["Model"]().predict(rows)


def expect_same_scores(desk, rows, error=2e-5):
    """From predict, serve and the export. Returns them: numbers, or with several labels dicts."""
    text = clickmill("predict", desk.model, "--data", desk.write_rows("same.csv", rows), *FP32)
    if "labels" in desk.inspect():
        table = csv.DictReader(text.splitlines())
        expected = [{name: float(cell) for name, cell in row.items()} for row in table]
    else:
        expected = [float(line) for line in text.split()]
    assert len(expected) == len(rows)
    close = [pytest.approx(each, abs=error, rel=error) for each in expected]
    with Server(desk.model, *FP32) as server:
        assert server.predict(rows) == close
    assert desk.exported(rows) == close
    return expected


def random_log(count, seed, chance=None, first_id=0):
    """Lines with an id, and a colour that gives the click rate. By default it rises with that."""
    rng = random.Random(seed)
    lines = ["label,id,colour"]
    for i in range(first_id, first_id + count):
        colour = rng.randrange(5)
        rate = chance(colour) if chance else 0.1 + 0.2 * colour
        lines.append(f"{int(rng.random() < rate)},r{i},c{colour}")
    return lines
