"""The Python package: what a model does, and how it behaves in its caller's process."""

import html
import json
import multiprocessing
import os
import pickle
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import clickmill
import numpy as np
import pandas as pd
import pytest
from jupyter_client import KernelManager
from support import BUILD, DEADLINE, ROOT, Server, run, wait_until
from support import clickmill as command

IMPORTABLE = {**os.environ, "PYTHONPATH": str(BUILD / "python")}
QUICK = {"model": "fm", "verbose": False, "epochs": 1}


@pytest.fixture(scope="module")
def frame(log):
    return pd.read_csv(log, dtype={"user": str})


def test_it_evaluates_and_explains_as_the_commands_do(model, log, frame):
    loaded = clickmill.load(model)
    expected = json.loads(command("eval", model, "--data", log, "--group", "user", "--json"))
    scores = loaded.evaluate(frame, group="user")
    for key in ("rows", "auc", "logloss", "group_auc"):
        assert scores[key] == pytest.approx(expected[key])
    expected = json.loads(command("explain", model, "--data", log, "--json"))["columns"]
    assert loaded.importance(log).to_dict("records") == expected
    assert loaded.importance(frame)["name"][0] == "colour"
    assert "Settings" in html.unescape(loaded._repr_html_())


def test_embeddings_are_the_commands(model, tmp_path):
    (tmp_path / "values.txt").write_text("c3\nc1\n")
    lines = command("embeddings", model, "--column", "colour", "--values", tmp_path / "values.txt")
    expected = np.array([line.split(",")[1:] for line in lines.split()[1:]], np.float32)
    found = clickmill.load(model).embeddings("colour", pd.Series(["c3", "new", "c1", "c3"]))
    assert np.array_equal(found[[0, 2, 3]], expected[[0, 1, 0]])
    assert np.isnan(found[1]).all()


def test_a_model_outlasts_its_folders_next_ones(frame, tmp_path):
    again = {"out": tmp_path / "model", "overwrite": True, **QUICK}
    first = clickmill.train(frame, **again)
    before = first.predict(frame), first.evaluate(frame)["logloss"]
    for seed in (1, 2):
        later = clickmill.train(frame, init_from=first, seed=seed, **again)
    assert later.evaluate(frame)["logloss"] < before[1] == first.evaluate(frame)["logloss"]
    first.save(tmp_path / "saved")
    for copy in (first, clickmill.load(tmp_path / "saved"), pickle.loads(pickle.dumps(first))):
        assert np.array_equal(copy.predict(frame), before[0])
    with pytest.raises(clickmill.InputError, match="has a model"):
        later.save(tmp_path / "saved")


def test_a_model_with_no_folder_leaves_nothing(frame, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    model = clickmill.train(frame, valid=frame[:500], **QUICK)
    assert model.training["valid"]["rows"] == 500
    assert list(tmp_path.iterdir()) == [model.path]
    del model
    assert not list(tmp_path.iterdir())


def test_settings_of_every_form(frame):
    settings = {
        "model": {"dim": np.int64(3)},
        "data.ignore": frame.columns[:2],
        "data.lists.tags": "|",
        "model.dims": {"shop": 2},
        "train.check": False,
        "table.weight_decay": 0.5,
    }
    model = clickmill.train(frame, settings=settings, **QUICK)
    assert "user" not in model.columns
    assert model.embeddings("tags", ["t1"]).shape == (1, 3)
    assert model.embeddings("shop", ["s1"]).shape == (1, 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"label": "lable"}, '^data: no column is named "lable"'),
        ({"settings": {"model.dmi": 3}}, "unknown setting.*model.dim"),
        ({"label": pd.Series([0, 1])}, "names of columns"),
        ({"model": "--overwrite"}, "model.name is"),
        ({"valid": pd.DataFrame({"x": [1, 2, 3], "label": [0, 1, 7]})}, r"^valid, row 2 \(from 0"),
    ],
)
def test_errors_have_the_commands_messages(arguments, message):
    frame = pd.DataFrame({"x": [1, 2] * 50, "label": [0, 1, 1, 1] * 25})
    with pytest.raises(clickmill.InputError, match=message):
        clickmill.train(frame, **QUICK | arguments)


def test_a_long_frames_bad_row_is_named():
    frame = pd.DataFrame({"x": np.arange(300_000) % 3, "label": np.arange(300_000) % 2})
    frame.loc[290_000, "label"] = 7
    with pytest.raises(clickmill.InputError, match=r"^data, row 290000 \(from 0"):
        clickmill.train(frame, **QUICK)


def test_a_folder_with_no_model_is_refused(tmp_path):
    with pytest.raises(clickmill.InputError, match=str(tmp_path)):
        clickmill.load(tmp_path)


def test_a_quiet_job_still_warns_of_a_leak(frame):
    with pytest.warns(clickmill.DataWarning, match="paid"):
        clickmill.train(frame.assign(paid=frame["label"] * 3), "label", **QUICK)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_and_forks_score_at_once(model, frame):
    loaded = clickmill.load(model, threads=2)
    frame = pd.concat([frame] * 2)
    expected = loaded.predict(frame)

    def agrees(rows=None):
        return np.allclose(loaded.predict(frame[:rows]), expected[:rows], atol=1e-6)

    with ThreadPoolExecutor(4) as pool:
        results = pool.map(agrees, [None, 1, 100, 5000] * 10)
        fork = multiprocessing.get_context("fork")
        children = [fork.Process(target=lambda: sys.exit(not agrees())) for _ in range(4)]
        for child in children:
            child.start()
        assert all(results)
    for child in children:
        child.join(DEADLINE)
        child.kill()
        assert child.exitcode == 0


def processes_naming(text):
    def command_of(folder):
        try:
            return (folder / "environ").read_bytes()
        except OSError:
            return b""

    return [each for each in Path("/proc").glob("[0-9]*") if text.encode() in command_of(each)]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_job_ends_with_its_caller(stop, log, tmp_path):
    call = f"clickmill.train({str(log)!r}, out='.', epochs=100_000, workers=2)"
    script = f"import clickmill\ntry: {call}\nexcept KeyboardInterrupt: print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    marked = IMPORTABLE | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, env=marked, **pipes) as own:
        try:
            wait_until((tmp_path / "clickmill.resume").exists)
            assert len(processes_naming(f"TMPDIR={tmp_path}")) > 4
            own.send_signal(stop)
            own.stdout.readline()
            if stop == signal.SIGINT:
                assert processes_naming(f"TMPDIR={tmp_path}") == [Path(f"/proc/{own.pid}")]
        finally:
            own.kill()
    wait_until(lambda: not processes_naming(f"TMPDIR={tmp_path}"))


def test_it_changes_nothing_in_its_process(model, log):
    script = f"""
import signal, sys, numpy
def state():
    tiny = numpy.float32(1e-40)
    return tiny * 2 > 0, [signal.getsignal(n) for n in (2, 13, 15)], open("/proc/self/status").read()
before = state()
import clickmill
model = clickmill.load({str(model)!r})
model.predict(dict.fromkeys(model.columns))
after = state()
masks = [[line for line in own[2].splitlines() if line[:6] in ("SigBlk", "SigIgn")] for own in (before, after)]
assert before[:2] == after[:2] and after[0] and masks[0] == masks[1]
assert not {{"pyarrow", "pandas", "sklearn"}} & set(sys.modules)
assert not any(name in open("/proc/self/maps").read() for name in ("libarrow", "libmpi", "libzmq"))
"""  # noqa: E501
    run(sys.executable, "-c", script, env=IMPORTABLE)


def test_a_notebook_shows_a_bar(log, tmp_path):
    kernel = KernelManager(transport="ipc", ip=str(tmp_path / "kernel"))
    kernel.start_kernel(env=IMPORTABLE | {"IPYTHONDIR": str(tmp_path)})
    pages = []

    def note(message):
        pages.append(message["content"].get("data", {}).get("text/html", ""))
        if re.search(r'<progress value="[.\d]+"></progress> epoch', pages[-1]):
            kernel.interrupt_kernel()

    try:
        client = kernel.client()
        client.start_channels()
        client.wait_for_ready(DEADLINE)
        cell = f"import clickmill; clickmill.train([{str(log)!r}] * 50, epochs=1000)"
        reply = client.execute_interactive(cell, timeout=DEADLINE, output_hook=note)
    finally:
        kernel.shutdown_kernel(now=True)
    assert reply["content"]["ename"] == "KeyboardInterrupt"
    last = [page for page in pages if page][-1]
    assert "training gated-wide-deep" in last
    assert "<progress" not in last


def test_the_tutorial(tmp_path, monkeypatch):
    page = (ROOT / "docs" / "tutorial.md").read_text()
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["model"].evaluate(names["later"])["auc"] > 0.7
    row = json.loads(re.search(r"-d '(.*)'", page)[1])["rows"]
    with Server(re.search(r"clickmill serve (\S+)", page)[1]) as server:
        assert server.predict(row) == pytest.approx(names["model"].predict(row), abs=1e-6)
