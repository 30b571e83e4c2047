"""`export --serving` writes a smaller model that scores nearly the same, and cannot be trained."""

import json
import tarfile

import numpy as np
import pytest
from clickmill import load
from support import (
    ROOT,
    Server,
    clickmill,
    expect_same_scores,
    predictions,
    refusal,
    settings,
    shop_rows,
    train,
    wait_until,
)


def size_of(model):
    return sum(file.stat().st_size for file in model.glob("checkpoint-*/*"))


@pytest.mark.parametrize(
    "case", [("lr",), ("deepfm", "data.crosses=user*member"), ("dnn", "model.dims={shop = 3}")]
)
def test_everything_that_scores_opens_it(case, log, desk):
    whole = desk.folder / "whole"
    train(case[0], log, whole, *settings(*case[1:]))
    clickmill("export", whole, "--serving", "--out", desk.model)
    rows = shop_rows(300, 2)
    scores = expect_same_scores(desk, rows)
    assert scores == pytest.approx(predictions(whole, desk.folder / "same.csv"), abs=5e-3)
    assert load(desk.model, precision="fp32").predict(rows) == pytest.approx(scores, abs=1e-5)
    on_servers = clickmill("eval", desk.model, "--data", log, "--json", "--servers", 2)
    expected = json.loads(clickmill("eval", whole, "--data", log, "--json"))["auc"]
    assert json.loads(on_servers)["auc"] == pytest.approx(expected, abs=3e-4)
    assert "serving model" in clickmill("inspect", desk.model)


def test_a_row_takes_a_byte_for_each_number(desk):
    lines = ["label,id", *(f"{i % 3 == 0},r{i // 2}" for i in range(60_000))]
    desk.train(lines, *settings("model.dim=16", "data.find_crosses=false"), "--epochs=1", name="fm")
    clickmill("export", desk.model, "--serving", "--out", desk.folder / "small")
    assert size_of(desk.folder / "small") < 0.4 * size_of(desk.model)
    ids = [f"r{i}" for i in range(1000)]
    exact, rounded = (load(desk.folder / name).embeddings("id", ids) for name in ("model", "small"))
    step = np.abs(exact).max(1, keepdims=True) / 126
    assert (np.abs(exact - rounded) <= step / 2).all()


def test_serve_follows_it_and_rollback_undoes_it(model, log, desk):
    train("lr", log, desk.folder / "first")
    clickmill("export", desk.folder / "first", "--serving", "--out", desk.model)
    rows = shop_rows(5, 2)
    with Server(desk.model) as server:
        before = server.predict(rows)
        assert "--overwrite" in refusal("export", model, "--serving", "--out", desk.model)
        clickmill("export", model, "--serving", "--out", desk.model, "--overwrite")
        wait_until(lambda: server.predict(rows) != before)
        clickmill("rollback", desk.model)
        wait_until(lambda: server.predict(rows) == before)


def test_it_is_not_trained_and_does_not_replace_its_source(model, log, desk):
    clickmill("export", model, "--serving", "--out", desk.model)
    job = ["train", "--data", log]
    assert "serving model" in refusal(*job, "--init-from", desk.model, "--out", desk.folder / "m")
    assert "serving model" in refusal(*job, "--resume", "--out", desk.model)
    assert "already" in refusal("export", desk.model, "--serving", "--out", desk.folder / "m")
    assert "own folder" in refusal("export", model, "--serving", "--out", model, "--overwrite")
    other = desk.folder / "other"
    train("lr", log, other)
    assert "can be trained" in refusal("export", model, "--serving", "--out", other, "--overwrite")


def test_models_of_the_first_format(tmp_path):
    with tarfile.open(ROOT / "tests" / "fixtures" / "models-format-1.tar.gz") as archive:
        archive.extractall(tmp_path)
    models = [path.parent for path in tmp_path.rglob("clickmill.model")]
    assert models
    for model in models:
        clickmill("export", model, "--serving", "--out", model / "small")
        with Server(model) as whole, Server(model / "small") as small:
            assert small.predict([{}]) == pytest.approx(whole.predict([{}]), abs=2e-3)
