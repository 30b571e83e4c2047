"""Columns of vectors, a length of embedding for each column, and files of embeddings."""

import csv
import io
import json

import numpy as np
import pytest
from safetensors.numpy import load_file
from support import clickmill, expect_same_scores, random_log, refusal, settings, shop_rows

SMALL = settings("model.width=32", "model.depth=2")


def pictures(count, seed):
    """The label follows one direction of a vector that is far from 0, and small."""
    rng = np.random.default_rng(seed)
    plain = rng.normal(size=(count, 6))
    labels = rng.random(count) < 1 / (1 + np.exp(-2 * (plain[:, 1] - plain[:, 4])))
    vectors = (100 + plain / 10).round(4).tolist()
    rows = enumerate(zip(labels, vectors, strict=True))
    return [{"label": int(y), "price": i % 7 / 2, "picture": str(v)} for i, (y, v) in rows]


@pytest.mark.parametrize("name", [None, "lr", "fm", "dlrm", "ladder"])
def test_a_vector_is_found_and_learned(name, desk):
    log, rows = desk.write_rows("log.csv", pictures(20_000, 1)), pictures(500, 2)
    job = [*SMALL, "--test", desk.write_rows("test.csv", rows), "--epochs", 2]
    assert desk.train(log, *job, name=name)["test"]["auc"] > 0.87
    assert desk.kinds()["picture"] == "vector"
    rows[0]["picture"] = None
    expect_same_scores(desk, rows, error=1e-3)


def test_every_way_to_write_a_vector_is_the_same(desk):
    desk.train(desk.write_rows("log.csv", pictures(2000, 1)), *settings("data.vectors=picture"))
    numbers = ["100.1", "99.9", "1e2", "100", "100.25", "99.75"]
    forms = [f"[{', '.join(numbers)}]", f"[ {'  '.join(numbers)} ]", ";".join(numbers)]
    forms += [f"{{{','.join(numbers)}}}", f"({', '.join(numbers)})"]
    predictions = desk.predict(["price,picture", *(f'1,"{form}"' for form in forms), "1,", "1,[]"])
    assert len(set(predictions[:5])) == 1
    assert predictions[5] == predictions[6] != predictions[0]
    row = {"price": 1, "picture": [float(x) for x in numbers]}
    lines = desk.write("new.jsonl", [json.dumps(row)])
    assert float(clickmill("predict", desk.model, "--data", lines)) == pytest.approx(predictions[0])
    assert expect_same_scores(desk, [row], error=1e-3) == [predictions[0]]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("[1.5, 2]", "a vector of 6 numbers: it has 2"),
        ("[1.5, 2, NaN, 4, 5, 6]", "item 3 is not a finite number"),
        ("[1.5, 2, 3, 1e99, 5, 6]", "item 4 is not a finite number"),
        ("0,12 -0,5 1,3", "item 3 is not a finite number with a point"),
        ("[1.5,, 3, 4, 5, 6, 7]", "item 2 is not a finite number"),
    ],
)
def test_a_wrong_vector_names_its_line(cell, cause, desk):
    rows = pictures(500, 1)
    rows[298]["picture"] = cell
    log = desk.write_rows("log.csv", rows)
    said = refusal(*desk.training(log))
    assert "log.csv:300:3: picture is" in said
    assert cause in said
    assert desk.train(log, *settings("data.max_bad_rows=1"))["rows"] == 499


def table_shapes(desk):
    tensors = load_file(desk.folder / "export" / "tables.safetensors")
    return {each.shape[1]: len(each) for name, each in tensors.items() if name.endswith("vectors")}


@pytest.mark.parametrize("name", ["dnn", "fm"])
def test_each_column_stores_only_its_own_length(name, desk):
    rows = [
        {k: row[k] for k in ("label", "colour", "member", "tags")} for row in shop_rows(3000, 1)
    ]
    log = desk.write_rows("log.csv", rows)
    dims = settings("model.dims={colour = 24, member = 2}", "model.dim=6", "table.min_count=1")
    desk.train(log, *SMALL, *dims, "--servers", 2, "--workers", 2, name=name)
    expect_same_scores(desk, rows[:100])
    colours = len({row["colour"] for row in rows})
    assert table_shapes(desk) == {24: 1 + colours, 2: 1 + 3, 6: 1 + 21 + 1}

    # The first table is then left with no column.
    later = desk.write_rows("later.csv", [row | {"tags": None} for row in rows[::-1]])
    again = [
        "--init-from",
        desk.model,
        "--out",
        desk.folder / "next",
        *settings("data.ignore=tags"),
    ]
    clickmill("train", "--data", later, *again)
    desk.model = desk.folder / "next"
    expect_same_scores(desk, rows[:100])


def test_the_ladder_stores_no_padding(desk):
    lines = ["label,few,many,price", *(f"{i % 2},f{i % 4},m{i % 200},{i / 8}" for i in range(2000))]
    desk.train(lines, *SMALL, name="ladder")
    desk.exported([{"few": "f1"}])
    shapes = table_shapes(desk)
    assert (shapes[2], shapes[6], set(shapes)) == (1 + 4, 1 + 200, {0, 2, 6})


@pytest.mark.parametrize(
    ("name", "dim", "cause"),
    [
        ("fm", "color=4", "no column"),
        ("fm", "colour=0", "from 1 to"),
        ("lr", "colour=4", "no embeddings"),
    ],
)
def test_lengths_that_cannot_be(name, dim, cause, desk):
    assert cause in refusal(
        *desk.training(random_log(100, 1), *settings(f"model.dims.{dim}"), name=name)
    )


def embeddings(desk, values):
    text = clickmill("embeddings", desk.model, "--column", "Item", "--values", values)
    return text, list(csv.reader(io.StringIO(text)))


def test_embeddings_go_out_and_come_back(desk):
    names = ["=a", "b,c", "7"]
    log = desk.write_rows(
        "log.csv", [{"label": i % 2, "item": names[i % 3], "c": i % 2} for i in range(300)]
    )
    desk.train(log, *settings("model.dims.item=3", "data.categories=item"), name="fm")
    text, lines = embeddings(desk, log)
    assert [line[0] for line in lines] == ["item", "'=a", "b,c", "7"]
    assert lines[0][1:] == ["item_0", "item_1", "item_2"]
    desk.exported([{"item": "7"}])
    stored = load_file(desk.folder / "export" / "tables.safetensors")["dim3/vectors"].tolist()
    assert all(np.float32(line[1:]).tolist() in stored for line in lines[1:])
    plain = embeddings(desk, desk.write("values.txt", ["7.0", "New York"]))[1]
    assert plain[1:] == [["7.0", *lines[3][1:]], ["New York", "", "", ""]]

    file = desk.write("vectors.csv", text + "unused,1,2,3\nunknown,,,\n")
    frozen = settings(
        "model.dim=3", f"table.pretrained.item={file}", "table.rate=1e-30", "data.categories=item"
    )
    desk.train(log, *frozen, "--servers", 3, "--seed", 2, name="fm")
    values = desk.write_rows("values.csv", [{"item": x} for x in (*names, "unused", "unknown")])
    assert embeddings(desk, values)[0] == file.read_text()

    as_vectors = desk.write("vectors.jsonl", ['{"id": "7", "embedding": [0.5, 0.25, -1]}'])
    desk.train(log, *frozen, *settings(f"table.pretrained.item={as_vectors}"), name="fm")
    assert embeddings(desk, log)[1][3] == ["7", "0.5", "0.25", "-1"]
    commas = desk.write("commas.csv", ["item;a;b;c", "7;0,5;0,25;-1,5"])
    desk.train(log, *frozen, *settings(f"table.pretrained.item={commas}"), name="fm")
    assert embeddings(desk, log)[1][3] == ["7", "0.5", "0.25", "-1.5"]
    said = refusal(*desk.training(log, *settings(f"table.pretrained.item={file}"), name="fm"))
    assert 'vectors.csv:2:1: the row has 3 numbers, and the embeddings of "item" have 16' in said
    assert "reads no column" in refusal("embeddings", desk.model, "--column=x", "--values", log)


def test_a_column_that_is_mostly_zeros_is_still_a_vector(desk):
    rows = pictures(2000, 1)
    for row in rows[:1500]:
        row["picture"] = str([0.0] * 6)
    assert desk.inspect(desk.write_rows("log.csv", rows))["columns"][1]["kind"] == "vector"
