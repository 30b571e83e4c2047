"""predict, serve, and the export under ONNX Runtime give the same numbers."""

import os
import re
import runpy
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import onnx
import pytest
from support import (
    FP32,
    PROGRAM,
    ROOT,
    SHOP,
    SMALL,
    Server,
    clickmill,
    predictions,
    refusal,
    run,
    settings,
    shop_rows,
    train,
    write_csv,
)

MODELS = re.search(r"from (.*)", refusal("train", "--model=x", "--data=x", "--out=x"))[1].split(
    ", "
)
SEQUENCES = ["sequence.key=user", "sequence.time=at", "sequence.window=5"]
OPTIONS = [
    ("fide", "model.gate=scalar", "model.bilinear=each", "model.squeeze=max"),
    ("fide", "model.bilinear=all", "model.attention=false", "model.deep=mlp"),
    ("ladder", "model.cross_layers=2", "data.fill_numbers=mean", "data.fill_categories=commonest"),
    ("ladder", "model.dim=3"),
    ("lr", "model.gate=vector", "model.deep=hgr"),
    ("autoint", "model.cross_width=4"),
    ("gru", "data.unique=order", "sequence.window=1"),
    ("rnn", "data.unique=order"),
    ("fide", "data.crosses=user*member,size"),
    ("lr", "data.crosses=user*at"),
    ("ladder", "data.crosses=user"),
    ("dcnv2", "model.stacked=true", "model.cross_rank=2", "model.batch_norm=true"),
    ("deepfm", "data.keep_negatives=0.3", "table.precision=fp16"),
]


def expect_agreement(model, rows, data, folder, error=1e-5):
    expected = predictions(model, data)
    assert len(expected) == len(rows)
    assert np.std(expected) > 1e-3
    clickmill("export", model, "--out", folder / "export")
    onnx.checker.check_model(folder / "export" / "tower.onnx", full_check=True)
    exported = runpy.run_path(str(folder / "export" / "score.py"))["Model"]()
    assert exported.predict(rows) == pytest.approx(expected, abs=error)
    assert exported.predict(rows[:1]) == pytest.approx(
        exported.predict(rows[:1] * 2)[:1], abs=error
    )
    with Server(model, *FP32) as server:
        assert server.predict(rows) == pytest.approx(expected, abs=error)
        assert server.predict(rows[:1]) == pytest.approx(exported.predict(rows[:1]), abs=error)
    return expected


@pytest.mark.parametrize(
    "case", [(name,) for name in MODELS if name != "esmm"] + OPTIONS, ids=" ".join
)
def test_every_model(case, log, tmp_path):
    name, *options = case
    own = settings(*(SEQUENCES if name in ("gru", "rnn") else []), *options)
    model = tmp_path / "model"
    train(name, log, model, *own)
    rows = shop_rows(700, 2)
    rows[5] = {**dict.fromkeys(rows[5]), "at": rows[5]["at"]}
    rows[9]["order"] = rows[3]["order"]
    rows[11]["label"] = None
    error = 5e-5 if name == "autoint" else 1e-5  # Its sharp softmax magnifies rounding.
    expect_agreement(model, rows, write_csv(tmp_path / "new.csv", rows), tmp_path, error)


@pytest.mark.parametrize("limit", ["THREAD_LIMIT=1", "DYNAMIC=true", "MAX_ACTIVE_LEVELS=0"])
def test_under_a_limit_on_openmp(limit, log, tmp_path):
    clickmill("train", "--model", "dnn", "--data", log, *SHOP, "--out", tmp_path)
    command = ["predict", tmp_path, "--data", log, *FP32, "--threads", 2 * os.cpu_count()]
    limited = run("env", f"OMP_{limit}", PROGRAM, *command).split()
    assert list(map(float, limited)) == pytest.approx(predictions(tmp_path, log), abs=1e-5)


def test_any_spelling_of_a_value(model, tmp_path):
    spellings = {
        "user": [f"{2**70 + 3}.00", f" {2**70 + 3} ", 2**70 + 3, "NA", "\\N", "nan", "NULL", ".0"],
        "size": ["2.50", "+1e1", -3, "N/A", "None", " 7", 0, 1e300],
        "tags": ["t1|t2", "['t1', 't2']", "{t1,t3}", "['t1' 't2']", "[]", " t1 ||NA", "[1 2]", ""],
        "at": [
            1709254800,
            1709254800123,
            "2024/3/1 1:05 PM",
            "2024-03-01T23:59:59.9Z",
            "2024-03-02",
            "2024.03.05 10:00 -0800",
            "",
            "2024-03",
        ],
        "member": ["TRUE", "False", 1, 0.0, "-1", "maybe", "", True],
    }
    rows = [{**shop_rows(1, 2)[0], name: value} for name in spellings for value in spellings[name]]
    data = write_csv(tmp_path / "new.csv", rows)
    expected = expect_agreement(model, rows, data, tmp_path)
    printed = run(sys.executable, tmp_path / "export" / "score.py", data).split()
    assert list(map(float, printed)) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("name", "data", "new"),
    [
        ("fm", "criteo/valid.tsv.gz", "forms/criteo_counts_as_floats.txt"),
        ("dnn", "avazu/valid.csv.gz", "forms/avazu_unlabelled.csv"),
        ("lr", "forms/criteo_terabyte.gz", "forms/criteo_terabyte.gz"),
        ("ladder", "forms/alimama_native.txt", "forms/alimama_native.txt"),
        ("gru", "forms/assistments_raw_bom.csv", "forms/assistments_raw_bom.csv"),
    ],
)
def test_the_script_on_real_logs(name, data, new, tmp_path):
    if not os.environ.get("CLICKMILL_DATA"):
        pytest.skip("CLICKMILL_DATA is unset")
    folder = Path(os.environ["CLICKMILL_DATA"])
    clickmill("train", "--model", name, "--data", folder / data, *SMALL, "--out", tmp_path / "m")
    clickmill("export", tmp_path / "m", "--out", tmp_path)
    printed = run(sys.executable, tmp_path / "score.py", folder / new).split()
    expected = predictions(tmp_path / "m", folder / new)
    assert list(map(float, printed)) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("line", "options"),
    [('{}, "{}", {}\n', []), ('{}\t"{}" x\t{}\n', ["data.quotes=false"]), ("{}|{}|{}\n", [])],
)
def test_the_script_on_other_forms(line, options, tmp_path):
    data = tmp_path / "log.txt"
    head = line.replace('"{}" x', "{}").format("label", "colour", "size")
    data.write_text(
        head
        + "".join(line.format(r["label"], r["colour"], r["size"] or 1) for r in shop_rows(900, 1))
    )
    clickmill(
        "train", "--model", "lr", "--data", data, *settings(*options), "--out", tmp_path / "m"
    )
    clickmill("export", tmp_path / "m", "--out", tmp_path)
    printed = run(sys.executable, tmp_path / "score.py", data).split()
    assert list(map(float, printed)) == pytest.approx(predictions(tmp_path / "m", data), abs=1e-5)


def test_models_of_the_first_format(tmp_path):
    with tarfile.open(ROOT / "tests" / "fixtures" / "models-format-1.tar.gz") as archive:
        archive.extractall(tmp_path)
    models = [path.parent for path in tmp_path.rglob("clickmill.model")]
    assert models
    for model in models:
        clickmill("export", model, "--out", model / "export")
        exported = runpy.run_path(str(model / "export" / "score.py"))["Model"]()
        with Server(model, *FP32) as server:
            assert server.predict([{}]) == pytest.approx(exported.predict([{}]), abs=1e-5)
        assert "Settings" in clickmill("report", model, "--out", "-")


def test_export_replaces_nothing_unasked(model, tmp_path):
    (tmp_path / "score.py").write_text("mine")
    assert "--overwrite" in refusal("export", model, "--out", tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    clickmill("export", model, "--out", tmp_path, "--overwrite")
    assert len(list(tmp_path.iterdir())) == 4


@pytest.mark.parametrize(
    ("options", "log", "rows", "cause"),
    [
        ("--model=gru --set=sequence.key=u --set=data.ignore=u", "label,u,a\n", "a\nx\n", "a, u"),
        ("--model=lr --label=column1 --set=data.weight=column2", "", "1,x\n", "or the weight"),
    ],
)
def test_the_script_refuses_rows_that_it_would_misread(options, log, rows, cause, tmp_path):
    (tmp_path / "log").write_text(log + "1,2,x\n0,3,y\n")
    (tmp_path / "rows").write_text(rows)
    clickmill("train", *options.split(), "--data", tmp_path / "log", "--out", tmp_path / "m")
    clickmill("export", tmp_path / "m", "--out", tmp_path)
    script = [sys.executable, tmp_path / "score.py", tmp_path / "rows"]
    assert cause in subprocess.run(script, capture_output=True, text=True).stderr
