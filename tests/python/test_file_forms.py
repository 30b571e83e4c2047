"""Files as people really save them give the same result as a clean one, or a clear refusal."""

import gzip
import json
import random
import struct
import zlib

import pytest
from support import PROGRAM, attempt, clickmill, predictions, random_log, refusal, settings

LOG = random_log(600, 1)
SPLIT = settings("split.test=0.2")


def outcome(desk, log, *more):
    test = desk.train(log, *SPLIT, *more)["test"]
    return test, desk.predict(LOG[:20])


@pytest.mark.parametrize(
    "lines",
    [
        [*LOG, "", ""],
        [*LOG[:9], ",,", " , ,", '"","",""', *LOG[9:], ",,"],
        [*LOG[:300], LOG[0], *LOG[300:400], "\ufeff" + LOG[0] + "\r", *LOG[400:]],
    ],
    ids=["blank lines", "empty rows", "joined files"],
)
def test_lines_that_are_no_rows_change_nothing(desk, lines):
    assert outcome(desk, lines) == outcome(desk, LOG)
    assert desk.predict(lines) == desk.predict(LOG)


def test_a_lone_missing_cell_is_a_row(desk):
    desk.train(LOG, *settings("data.ignore=id"))
    assert len(desk.predict(["colour", "c1", '""', "c2"])) == 3


def test_joined_files_whose_columns_differ_are_refused(desk):
    assert "log.csv:602" in refusal(*desk.training([*LOG, "label,colour,id", "1,c1,r1"]))


@pytest.mark.parametrize("words", [("f", "t"), ("no", "yes"), ("N", "Y")])
def test_labels_in_words(desk, words):
    lines = [words[int(line[0])] + line[1:] for line in LOG[1:]]
    desk.train(LOG)
    expected = desk.predict(LOG)
    desk.train([LOG[0], *lines])
    assert desk.predict(LOG) == expected
    assert desk.train(lines)["rows"] == len(lines)
    assert "--label" in refusal(*desk.training([f"{line},{i % 2}" for i, line in enumerate(lines)]))


def test_gzip_with_padding_and_a_header_checksum_across_a_read(desk):
    text = "".join(f"{line}\n" for line in LOG).encode()
    head = b"\x1f\x8b\x08\x0a" + bytes(6) + b"name.csv\0"
    head += struct.pack("<H", zlib.crc32(head) & 0xFFFF)
    first, second = gzip.compress(text[:999]), head + gzip.compress(text[999:])[10:]
    expected = outcome(desk, LOG)
    for before_the_cut in (1, 5, 12, len(head) - 1):
        padding = bytes((64 << 10) - before_the_cut - len(first))
        (desk.folder / "log.gz").write_bytes(first + padding + second + bytes(512))
        assert outcome(desk, desk.folder / "log.gz") == expected


def test_zstd_with_the_largest_window(desk):
    text = "".join(f"{line}\n" for line in LOG).encode()
    frame = b"\x28\xb5\x2f\xfd\x00" + bytes([(31 - 10) << 3])
    (desk.folder / "log.zst").write_bytes(frame + (len(text) << 3 | 1).to_bytes(3, "little") + text)
    assert outcome(desk, desk.folder / "log.zst") == outcome(desk, LOG)


def test_a_headerless_model_reads_the_header_that_pandas_adds(desk):
    desk.train(LOG[1:])
    rows = [line[2:] for line in LOG[1:9]]
    expected = desk.predict(rows)
    assert desk.predict(["1,2", *rows]) == desk.predict(["0,1", *rows]) == expected
    assert desk.predict(["0,1,2", *LOG[1:9]]) == expected
    assert desk.predict([",0,1,2", *(f"{i},{row}" for i, row in enumerate(LOG[1:9]))]) == expected


def test_a_headerless_file_that_loses_its_last_column_is_refused(desk):
    desk.train(LOG[1:])
    assert "lack another column" in desk.refusal_to_predict([line[:-3] for line in LOG[1:4]])
    assert "lack another" in desk.refusal_to_predict(["0,1", *(line[:-3] for line in LOG[1:4])])
    desk.train(["0,1,2", *LOG[1:]], "--init-from", desk.model)
    clickmill("synth", desk.folder / "criteo.tsv", "--rows", 500)
    lines = (desk.folder / "criteo.tsv").read_text().splitlines()
    desk.train(lines)
    assert len(desk.predict([line.partition("\t")[2] for line in lines])) == 500
    assert "lack another column" in desk.refusal_to_predict(
        [line.rpartition("\t")[0] for line in lines]
    )


def sparse_line(form, rng):
    x, y, user = rng.random(), rng.random(), rng.randrange(20)
    noise = [rng.randrange(1000, 9000) for _ in range(rng.randrange(3))]
    label, entries = {
        "numbers": (x > 0.5, f"qid:3 1:{x:.3f} 2:{y:.3f}" if x > 0.2 else f"2:{y:.3f} # none"),
        "one-hot": (user < 10, f"{user}:1 {500 + rng.randrange(9)}:1"),
        "hashed": (user < 10, " ".join(f"{i}:1" for i in sorted([5000 + user, *noise]))),
        "mixed": (x > 0.5, f"1:{x:.3f} " + " ".join(f"{i}:1" for i in noise)),
        "signs": (x > 0.5, f"{300 + 50 * user + len(noise)}:{x - 0.5:.3f}"),
        "ffm numbers": (x > 0.5, f"0:0:{x:.3f} 1:1:{y:.3f}"),
        "ffm names": (user < 10, f"0:{user}:0.7 " + " ".join(f"1:{i}:0.7" for i in noise)),
    }[form]
    return f"{'+1' if label else '-1'} {entries}"


@pytest.mark.parametrize(
    "form", ["numbers", "one-hot", "hashed", "mixed", "signs", "ffm numbers", "ffm names"]
)
def test_libsvm_and_libffm(desk, form):
    rng = random.Random(1)
    lines = [sparse_line(form, rng) for _ in range(3000)]
    assert desk.train(lines, *SPLIT)["test"]["auc"] > 0.97
    expected = desk.predict(lines)
    assert desk.predict(lines[7:8]) == expected[7:8]
    assert desk.predict([line[3:] for line in lines[:50]]) == expected[:50]


@pytest.mark.parametrize(
    "line", ["1 |n a:0.6 b:0.9", "-1 | price:.2 red", "1 2 'tag|user u7 |ad a9", "1|u a b|i c"]
)
def test_vowpal_wabbit_is_refused_by_name(desk, line):
    assert "Vowpal Wabbit" in refusal(*desk.training([line] * 9))


def test_json_lines_are_read_as_the_same_table(desk):
    rng = random.Random(1)
    rows = [
        (i % 2, f"u{rng.randrange(9) + i % 2}", rng.randrange(99) / 4, f"t{i % 3}")
        for i in range(900)
    ]
    table = ["label,user.id,price,tags"] + [f"{y},{u},{p or ''},{t}|t9" for y, u, p, t in rows]
    objects = [
        {"label": bool(y), "user": {"id": u}, "price": p or None, "tags": [t, "t9"], "deep": [{}]}
        for y, u, p, t in rows
    ]
    lines = [json.dumps({k: v for k, v in row.items() if v is not None}) for row in objects]
    desk.train(table)
    expected = desk.predict(table)
    assert desk.predict(lines) == expected
    desk.train(desk.write("log.jsonl.gz", lines))
    assert desk.predict(lines) == expected
    no_price = next(i for i, row in enumerate(rows) if not row[2])
    assert desk.predict([lines[no_price]]) == [expected[no_price]]
    assert "user.id" in desk.refusal_to_predict([lines[0].replace("user", "customer")])
    assert "price" in desk.refusal_to_predict([line.replace("price", "cost") for line in lines])
    assert "new.csv:2:1: the line is not a JSON" in desk.refusal_to_predict([lines[0], '{"user": '])
    assert "JSON lines" in refusal(*desk.training(json.dumps(objects)))


def test_a_json_member_that_only_late_lines_have_is_not_dropped(desk):
    lines = [json.dumps({"label": i % 2, "a": "x" * 2000}) for i in range(2200)]
    late = [*lines, '{"label": 1, "late": "y"}']
    assert "log.csv:2201" in refusal(*desk.training(late))
    desk.train(late, *settings("data.names=late"))
    assert "late" in desk.kinds()


def test_messages_name_the_right_columns(desk):
    head = ",".join(f"A_rather_long_name_{i}" for i in range(9))
    assert '"Clicked_on_Ad"' in refusal(*desk.training([f"{head},Clicked_on_Ad", "7.5," * 9 + "1"]))
    desk.train(["label,C1,C2", "1,a,x", "0,b,y"])
    assert "did you mean" not in desk.refusal_to_predict(["C1", "a"])


def test_too_many_columns_are_refused_as_that(desk):
    lines = [",".join(["label", *(f"c{i}" for i in range(10_000))]), "1" + ",a" * 10_000]
    assert "over 10,000 columns" in refusal(*desk.training(lines))


def test_long_lists_have_their_distinct_values_counted(desk):
    lines = ["label,items"] + [
        f"{i % 2}," + "|".join(f"item{j}" for j in range(900)) for i in range(9)
    ]
    assert desk.inspect(desk.write("log.csv", lines))["columns"][0]["distinct"] == 900


def test_a_tower_that_cannot_fit_is_refused_before_it_is_made(desk):
    lines = [
        ",".join(["label", *(f"c{i}" for i in range(2000))]),
        "1" + ",a" * 2000,
        "0" + ",b" * 2000,
    ]
    message = refusal(*desk.training(lines, *settings("model.width=8192"), name="fide"))
    assert "GiB for its tower" in message and "model.dim" in message


def test_a_file_size_limit_is_one_clear_error(desk):
    limited = ["prlimit", "--fsize=20000", PROGRAM]
    done = attempt(*limited, *desk.training(LOG, name="deepfm"))
    assert (done.returncode, done.stderr.count("File too large")) == (1, 1)
    assert "starting it again" not in done.stderr
    desk.train(LOG, name="deepfm")
    done = attempt(*limited, "export", desk.model, "--out", desk.folder / "export")
    assert done.returncode == 1 and not list((desk.folder / "export").iterdir())
    assert predictions(desk.model, desk.folder / "log.csv")
