"""A frame gives the same model and the same scores as a file, whatever its library and types."""

import ctypes
import datetime as dt
import decimal
import tarfile
import uuid

import clickmill
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import BUILD, ROOT, shop_rows
from support import clickmill as command

pytestmark = pytest.mark.filterwarnings("ignore:.*give the label away")
QUIET = {"verbose": False, "epochs": 1, "workers": 1}
EXACT = {"table.min_count": 1, "data.find_crosses": False}


def shop_frame(count, seed):
    frame = pd.DataFrame(shop_rows(count, seed)).drop(columns="order")
    frame["at"] = (
        pd.to_datetime(frame["at"]).dt.tz_convert("Asia/Kolkata").where(frame.index % 17 > 0)
    )
    frame["visits"] = pd.array([None if i % 9 == 0 else i % 7 for i in range(count)], "Int64")
    frame["zone"] = pd.Categorical(np.arange(count) % 40 * 10)
    frame["user"] = frame["user"].astype(str)
    return frame.astype({"size": "float32", "member": "boolean", "shop": "category"})


def by_the_command(model, path):
    return np.array(command("predict", model, "--data", path).split(), np.float32)


@pytest.fixture(scope="module")
def shop():
    return clickmill.train(shop_frame(3000, 1), "label", model="deepfm", **QUIET)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.table])
def test_a_frame_trains_and_scores_as_its_parquet_file(convert, tmp_path):
    old, new = shop_frame(3000, 1), shop_frame(5000, 2)
    for each in (old, new):  # Polars has categoricals only of text.
        each["zone"] = each["zone"].cat.rename_categories(str)
    old.to_parquet(tmp_path / "old")
    new.to_parquet(tmp_path / "new")
    job = ["--model", "fm", "--epochs", 1, "--workers", 1, "--data", tmp_path / "old"]
    command("train", *job, "--out", tmp_path / "model")
    expected = by_the_command(tmp_path / "model", tmp_path / "new")
    assert expected.std() > 0.01
    model = clickmill.train(convert(old), "label", model="fm", **QUIET)
    assert model.predict(convert(new)) == pytest.approx(expected, abs=1e-6)
    assert model.predict(tmp_path / "new") == pytest.approx(expected, abs=1e-6)


def test_types_give_kinds(shop, desk):
    kinds = {each["name"]: each["kind"] for each in desk.inspect(shop.path)["columns"]}
    assert (kinds["zone"], kinds["size"], kinds["tags"]) == ("category", "number", "list")
    assert kinds["at"] == "time"


def test_a_row_scores_the_same_however_it_is_given(shop):
    frame = shop_frame(40, 2)
    expected = pytest.approx(shop.predict(frame), abs=1e-6)
    assert [shop.predict(frame[i : i + 1])[0] for i in range(40)] == expected
    assert [shop.predict(pl.from_pandas(frame)[i])[0] for i in range(40)] == expected
    rows = pa.table(frame).to_pylist()
    assert shop.predict(rows) == expected
    assert shop.predict(rows * 3)[40:80] == expected
    assert [shop.predict(row)[0] for row in rows] == expected
    assert shop.predict(frame[frame.columns[::-1]].rename(columns=str.upper)) == expected
    assert shop.predict(pd.concat([frame] * 3))[40:80] == expected
    assert shop.predict(frame[:0]).shape == shop.predict([]).shape == (0,)


def test_one_row_of_numbers_keeps_each_columns_type():
    ids = np.arange(600) % 6
    frame = pd.DataFrame({"id": 2**60 + ids, "price": np.float32(ids + 0.9), "label": ids % 2})
    kinds = {"data.categories": ["id", "price"]}
    model = clickmill.train(frame, model="lr", settings=EXACT | kinds, **QUIET)
    for part in (frame[:6], frame[:6].astype({"price": str}).astype({"price": float})):
        assert [model.predict(part[i : i + 1])[0] for i in range(6)] == pytest.approx(
            model.predict(frame)[:6], abs=1e-6
        )


def times(unit, zone=None):
    return pa.array([1_700_000_123 + 987_654 * i for i in range(4)], pa.timestamp(unit, zone))


NUMBERS = [1, 2, 100, 127]
TEXTS = ["a", " é ", "a text of over twelve bytes", "another text, as long"]
DECIMALS = [decimal.Decimal(text) for text in ("1.50", "-0.05", "300.00", "0.00")]
LISTS = [["a", "b"], ["c", None], ["b", "d"], ["e", "a"]]
ARRAYS = [
    *(pa.array(NUMBERS, f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)),
    pa.array([2**64 - 1, 2**63, 5, 2**64 - 2], pa.uint64()),
    *(pa.array(np.array([3.9, 0.1, -2, 1e4], f"float{bits}")) for bits in (16, 32, 64)),
    pa.array([True, False, True, False]),
    *(pa.array(TEXTS, kind) for kind in (pa.string(), pa.large_string(), pa.string_view())),
    pa.array([b"ab", b"cd", b"ef", b"g "], pa.binary(2)),
    pa.array([uuid.UUID(int=7**40 + i).bytes for i in range(4)], pa.uuid()),
    *(pa.array(DECIMALS, kind(8, 2)) for kind in (pa.decimal32, pa.decimal64, pa.decimal128)),
    *(pa.array([dt.date(1960 + 20 * i, 3, 1) for i in range(4)], f"date{n}") for n in (32, 64)),
    *(pa.array([dt.time(i, 5, i) for i in range(4)], t) for t in (pa.time32("s"), pa.time64("ns"))),
    *(times(unit) for unit in ("s", "ms", "us", "ns")),
    times("ms", "Asia/Kolkata"),
    pa.array(NUMBERS, pa.duration("ms")),
    pa.array(TEXTS).dictionary_encode(),
    pa.array(LISTS),
    pa.array(LISTS, pa.large_list(pa.string())),
    pa.array([[1, 2], [3, 4], [5, 6], [7, 8]], pa.list_(pa.int16(), 2)),
    pa.array([{"inner": {"x": text}} for text in TEXTS]),
]


def test_every_arrow_type_reads_as_in_parquet(tmp_path):
    rng = np.random.default_rng(1)

    def column(array):
        picks = rng.integers(4, size=3000)
        return array.take(pa.array(picks, mask=rng.random(3000) < 0.2))

    def table():
        views = [array.type == pa.string_view() for array in ARRAYS]  # `take` lacks them.
        columns = [
            column(array.cast(pa.string())).cast(array.type) if view else column(array)
            for array, view in zip(ARRAYS, views, strict=True)
        ]
        return pa.table(columns, [f"c{i}" for i in range(len(columns))])

    old = table().append_column("label", [rng.integers(2, size=3000)])
    # As a category, a value that is read differently has another row, and so another score.
    single = [each.name for each in old.flatten().flatten().schema if each.type.num_fields == 0]
    kinds = {"data.categories": single[:-1], "train.check": False}
    model = clickmill.train(old, model="lr", settings=EXACT | kinds, **QUIET)
    assert len(model.columns) == len(ARRAYS)
    new = pa.concat_tables([table().slice(3, 500), table().slice(0, 0), table().slice(77)])
    pq.write_table(new, tmp_path / "new")
    expected = by_the_command(model.path, tmp_path / "new")
    assert model.predict(new) == pytest.approx(expected, abs=1e-6)


def test_numbered_columns_may_hold_their_own_names():
    frame = pd.DataFrame([["0", "1", "1"], ["1", "0", "0"]] * 50)
    assert clickmill.train(frame, 2, model="lr", **QUIET).predict(frame).std() > 0


def test_a_column_of_mixed_types_is_text():
    values = [1, "b", 2**70, None, 2.5, np.nan] * 100
    frame = pd.DataFrame({"x": values, "label": [0, 1, 1, 0, 1, 0] * 100})
    model = clickmill.train(frame, model="lr", settings=EXACT, **QUIET)
    scores = model.predict(pd.DataFrame({"x": ["1", "b", str(2**70), "", "2.5", ""]}))
    assert model.predict(frame[:6]) == pytest.approx(scores)
    assert model.predict(frame)[:6] == pytest.approx(scores)
    assert (scores > 0.5).tolist() == frame["label"][:6].astype(bool).tolist()


def durations(unit):
    return pd.Series(pd.to_timedelta([1.5, 60, 7200], unit="s")).dt.as_unit(unit)


MIXED = {
    "durations": durations("ns"),
    "dates among times": [dt.date(2024, 1, 1), dt.datetime(2024, 1, 2, 18), 1704218400],
    "times among text": [pd.Timestamp(1700000000123456789, tz="Asia/Tokyo"), "later", True],
    "floats of two widths": [np.float32(3.9), 1.1, 2],
    "Arrow's floats": pd.Series([1.1, 3.9, 2.2], dtype="float[pyarrow]"),
    "decimals": [decimal.Decimal(text) for text in ("1.5", "2.25", "3")],
    "intervals": pd.cut(pd.Series([1, 5, 9]), 3),
    "periods": pd.Series(pd.period_range("2024-01", periods=3, freq="M")),
    "half an emoji": ["a\ud83d", "b", "c"],
}


@pytest.mark.parametrize("name", MIXED)
def test_a_value_does_not_depend_on_the_rows_around_it(name):
    values = MIXED[name] if hasattr(MIXED[name], "iloc") else pd.Series(MIXED[name], dtype=object)
    picks = np.arange(900) % 3
    frame = pd.DataFrame(
        {"x": values[picks].reset_index(drop=True), "label": np.arange(900) % 8 < 3 * picks}
    )
    model = clickmill.train(frame, model="lr", settings={"data.categories": "x"}, **QUIET)
    scores = model.predict(frame)[:3]
    assert scores[0] < scores[1] < scores[2]
    for i in range(3):
        alone = frame[i : i + 1]
        for rows in (alone, pd.concat([alone] * 70)):
            assert model.predict(rows)[0] == pytest.approx(scores[i], abs=1e-6)
    if name == "durations":
        other = pd.DataFrame({"x": durations("ms")})
        for rows in (pa.table(other), other.to_dict("records")):
            assert model.predict(rows) == pytest.approx(scores, abs=1e-6)


def test_a_model_that_counted_ticks_refuses_durations(tmp_path):
    with tarfile.open(ROOT / "tests" / "fixtures" / "models-format-2.tar.gz") as archive:
        archive.extractall(tmp_path)
    model = clickmill.load(tmp_path / "fm")
    frame = pd.read_csv(tmp_path / "log.csv")[:99]
    waits = pd.to_timedelta(np.arange(99), unit="s")
    assert np.array_equal(model.predict(frame.assign(unread=waits)), model.predict(frame))
    wrong = frame.assign(price=waits)
    as_objects = wrong.astype({"price": object})
    for rows in (wrong, wrong[:1], as_objects, wrong.to_dict("records"), pl.from_pandas(wrong)):
        with pytest.raises(clickmill.InputError, match="price holds durations"):
            model.predict(rows)
    columns = dict(zip(wrong, pa.table(wrong).columns, strict=True))
    for rows in (wrong, pl.from_pandas(wrong), pa.table(wrong), columns):
        with pytest.raises(clickmill.InputError, match="price holds durations"):
            model.evaluate(rows)
        with pytest.raises(clickmill.InputError, match="price holds durations"):
            clickmill.train(rows, init_from=model.path, **QUIET)
    with pytest.raises(clickmill.InputError, match="price holds durations"):
        model.predict(pa.table(wrong).to_reader())


def test_a_list_of_structs_of_one_field_is_a_list_of_that_field(shop):
    table = pa.table(shop_frame(100, 2))
    tags = [["a", None, "b"][: i % 4] for i in range(100)]
    wrapped = [[tag and {"id": tag} for tag in each] for each in tags]
    place = table.column_names.index("tags")
    plain, nested = (table.set_column(place, "tags", pa.array(own)) for own in (tags, wrapped))
    assert np.array_equal(shop.predict(nested[1:]), shop.predict(plain[1:]))


def test_empty_and_unused_columns_may_be_of_any_type(shop):
    frame = shop_frame(100, 2).assign(tags=None)
    expected = shop.predict(frame)
    odd = frame.assign(tags=np.nan, notes=[[1], "x", {"a": 1}, object()] * 25)
    assert np.array_equal(shop.predict(odd), expected)
    assert shop.evaluate(odd)["mean_prediction"] == pytest.approx(expected.mean(), abs=1e-5)
    objects = pl.Series("user", frame["user"].tolist(), pl.Object)
    assert np.array_equal(shop.predict(pl.from_pandas(frame).with_columns(objects)), expected)


def test_several_labels_give_a_frame_of_the_same_library():
    frame = shop_frame(1500, 1).assign(buy=lambda own: own["label"] * (own.index % 2))
    frame.index += 100
    model = clickmill.train(frame, ["label", "buy"], model="dnn", **QUIET)
    scores = model.predict(frame)
    assert list(scores) == model.labels == ["label", "buy"]
    assert scores.index.equals(frame.index)
    assert scores["label"].mean() > scores["buy"].mean()
    assert model.predict(pl.from_pandas(frame)).equals(pl.from_pandas(scores))
    assert model.predict(pa.table(frame))["buy"].to_pylist() == scores["buy"].tolist()


def test_rows_of_a_sequence_are_each_others_history(tmp_path):
    frame = pd.concat([shop_frame(2500, 1).dropna(subset="at")] * 8)
    frame.to_parquet(tmp_path / "log")
    order = {"sequence": {"key": "user", "time": "at", "window": 5}, "model.width": 16}
    model = clickmill.train(frame[:2000], model="gru", settings=order, **QUIET)
    expected = by_the_command(model.path, tmp_path / "log")
    assert clickmill.load(model.path, threads=2).predict(frame) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.rename(columns={"colour": "color"}), 'named "colour".*color'),
        (lambda f: f.assign(size=["x" if i in (2500, 4500) else "1" for i in f.index]), "row 2500"),
        (lambda f: f.assign(colour=f["tags"]), "holds lists"),
        (lambda f: f.assign(colour=[[[1]]] * len(f)), "nested too deep"),
        (lambda f: f.to_dict(), "not a dict"),
        (lambda f: pd.concat([f, f["size"]], axis=1), 'two columns are named "size"'),
        (lambda f: f["size"], "this is a Series"),
        (lambda f: f.to_numpy(), "this is a ndarray"),
        (lambda f: pl.Series([1]), "one column"),
    ],
)
def test_bad_frames_are_refused_with_the_cause(shop, change, message):
    with pytest.raises(clickmill.InputError, match=message):
        shop.predict(change(shop_frame(5000, 2)))


def test_the_c_library_takes_arrow_and_text(shop):
    frame = shop_frame(3, 2)
    library = ctypes.CDLL(BUILD / "libclickmill.so")
    library.clickmill_open.restype = ctypes.c_void_p
    library.clickmill_error.restype = ctypes.c_char_p
    model = ctypes.c_void_p(library.clickmill_open(bytes(shop.path), 0))
    pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    scores = (ctypes.c_float * 3)()

    def predict_arrow(rows):
        capsule = frame.__arrow_c_stream__()
        stream = ctypes.c_void_p(pointer_in(capsule, b"arrow_array_stream"))
        return library.clickmill_predict_arrow(model, stream, ctypes.c_size_t(rows), scores)

    assert (predict_arrow(2), library.clickmill_error()) == (2, b"the stream has 3 rows, and not 2")
    assert (predict_arrow(3), list(scores)) == (0, shop.predict(frame).tolist())
    texts = [{"tags": b"t1\x1ft2", "size": b" 2.5"}.get(name) for name in shop.columns]
    cells = (ctypes.c_char_p * len(texts))(*texts)
    assert library.clickmill_predict(model, cells, ctypes.c_size_t(1), scores) == 0
    assert scores[0] == shop.predict(
        dict.fromkeys(shop.columns) | {"tags": ["t1", "t2"], "size": 2.5}
    )
    library.clickmill_close(model)


def test_a_changed_column_is_named(shop):
    with pytest.warns(clickmill.DataWarning, match="shop: 100.0% unseen"):
        shop.predict(shop_frame(2000, 1).assign(shop="elsewhere"))
