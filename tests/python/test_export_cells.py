"""The export's script repeats the encoder, so generated cells must mean the same to both.

Each row is refused by both, or gets the same prediction. CLICKMILL_CELL_SEED gives other cells.
"""

import json
import math
import os
import random
import re
import runpy
import tarfile

import pytest
from support import FP32, ROOT, Server, clickmill, settings

SEED = os.environ.get("CLICKMILL_CELL_SEED", "1")
Model = runpy.run_path(str(ROOT / "export" / "score.py"))["Model"]

MARKERS = ["", "NA", "\\N", "NaN", "null", "N/A", "#N/A", "None", "?"]
FLAGS = ["0", "1", "-1", "true", "false", "t", "f", "y", "n", "yes", "no"]
ODD_NUMBERS = [
    *["inf", "-inf", "Infinity", "nan", "-nan", "1e400", "1e-99", "0e999", "1e39"],
    *["-0", "-0.0", "-.0", ".0", "0.", "+-1", "-+1", "1_0", "0x10", "1,5", "1 000", "1e", "."],
    *["1.23457E+15", "1.2346E+11", "0.0012E+12", "9.9999E+10", "+.12345E+15", "1.2345E+1x"],
    *["9007199254740993", "9223372036854775808", "9" * 30, "0.49999999999999994", "1e+22"],
]
TYPED = [None, True, False, math.nan, 0, 1, -1, 7, 1.0, 2.5, -0.0, 1e16, 1e-7, 2**70]
NOISE = [*"0019+-.eE_ ,:/TZ'\"[]|;", "\t", "\n", "\x1f", "\xa0", "\u2003", "٣", "３", "²", "é"]
MONTHS = ["Jan", "February", "MAR", "apr", "May", "June", "Sept", "Dec", "Ma", "Marc", "Mars"]
ZONES = ["Z", "z", " UTC", "+05:30", "-0800", " +01", "-3", "+530", "+5:30", "+1:5", " GMT"]


def one_of(rng, *choices):
    return rng.choice(choices)


def mutated(rng, cell):
    """Half of the cells get a slip or two."""
    while rng.random() < 0.45:
        at = rng.randint(0, len(cell))
        cell = one_of(
            rng,
            cell[:at] + rng.choice(NOISE) + cell[at:],
            cell[:at] + rng.choice(NOISE) + cell[at + 1 :],
            cell[:at] + cell[at + 1 :],
            rng.choice(NOISE) + cell,
            cell + rng.choice(NOISE),
            one_of(rng, cell.upper(), cell.lower(), f" {cell} ", cell + ".0"),
            cell.replace("1", one_of(rng, "١", "１")),
        )
    # Versions of fast_float differ on whether 1e-400 is a number.
    return re.sub(r"([eE]-\d\d)\d+", r"\1", cell)


def number(rng, top=50):
    if rng.random() < 0.2:
        return rng.choice(ODD_NUMBERS)
    n = rng.randrange(top)
    return one_of(rng, "", "", "", "", "-", "+", "0", "00") + one_of(
        rng,
        f"{n}",
        f"{n}.{one_of(rng, '', '0', '00', '5', '25', '75', '10')}",
        f"{n / 10}{one_of(rng, 'e1', 'E1', 'e+01', 'E-1', 'e0')}",
        f"{n}{one_of(rng, 'e0', 'e+0', 'E+00', '0e-1', 'e+1')}",
        f".{n}e2",
    )


def word(rng):
    return one_of(rng, "a", "b", "US", "é", "a b", "7", "07", "1e5", "10", "1.5", "-", "١")


def name(rng):
    return one_of(rng, word(rng), word(rng), number(rng, 12), rng.choice(MARKERS))


def flag(rng):
    return one_of(rng, rng.choice(FLAGS), number(rng, 2))


def time(rng):
    def part(most, *odd):
        value = rng.choice(odd) if rng.random() < 0.12 else rng.randint(1, most)
        return one_of(rng, f"{value:02}", f"{value:02}", f"{value}")

    odd_year = one_of(rng, 0, 1, 999, 1899, 1900, 1968, 1969, 2000, 2068, 2099, 2100, 9999)
    year = f"{one_of(rng, odd_year, rng.randint(1960, 2040)):04}"
    month, day = part(12, 0, 2, 13), part(one_of(rng, 12, 28), 0, 29, 30, 31, 32)
    parts = [part(23, 0, 12, 24, 25), part(59, 0, 60), part(59, 0, 60, 61)][: rng.randrange(4)]
    clock = one_of(rng, " ", " ", " ", "T", "T", ", ", ":") + ":".join(parts) if parts else ""
    for endings in ([".5", ".", ".1234567891"], [" AM", " PM", "pm"], ZONES):
        clock += rng.choice(endings) if rng.random() < 0.25 else ""
    mark, any_year = rng.choice("//--. "), one_of(rng, year, year[2:])
    unix = one_of(rng, rng.randrange(10**9, 22 * 10**8), 10**8, 73 * 10**8) + rng.randint(-1, 1)
    return one_of(
        rng,
        mark.join([year, month, day]) + clock,
        "-".join([year, month, day][: one_of(rng, 2, 3, 3)]) + clock,
        mark.join([day, month, any_year]) + clock,
        mark.join([month, day, any_year]) + clock,
        mark.join([day, rng.choice(MONTHS), any_year]) + clock,
        f"{rng.choice(MONTHS)} {day}{one_of(rng, ', ', ' ', ',')}{year}{clock}",
        any_year + "".join(each.zfill(2) for each in [month, day, *parts]),
        one_of(rng, str(unix * 1000 ** rng.randrange(5)), f"{unix}.5", f"{unix:e}", number(rng, 2)),
    )


def hour(rng):
    year = one_of(rng, "14", "00", "99", "4", "2024", "1969", "0000")
    return f"{year}{rng.randrange(14):02}{rng.randrange(33):02}{rng.randrange(26):02}"


def joined(rng, items, separator):
    """A list as one tool or another writes it, or as a request's own."""
    if rng.random() < 0.2:
        return [rng.choice(TYPED) if rng.random() < 0.1 else item for item in items]
    quote = one_of(rng, "", "", "", "", "", "'", '"')
    mark = one_of(rng, separator, separator, separator, f"{separator} ", ",", ", ", " ", "\x1f")
    ends = one_of(rng, "", "", "", "[]", "[]", "{}", "()")
    last = mark if rng.random() < 0.1 else ""
    return ends[:1] + mark.join(quote + item + quote for item in items) + last + ends[1:]


def list_of(item, separators):
    return lambda rng: joined(
        rng, [item(rng) for _ in range(rng.randrange(6))], rng.choice(separators)
    )


def vector(rng):
    size = one_of(rng, 3, 3, 3, 3, 3, 3, 0, 2, 4)
    items = [number(rng) if rng.random() < 0.15 else fraction(rng) for _ in range(size)]
    return joined(rng, items, rng.choice([*",;| ", "\n ", "\t"]))


def cell_of(rng, grammar):
    """Mostly from the column's grammar, but any column may be given anything."""
    chance = rng.random()
    if chance < 0.05:
        return rng.choice([*TYPED, [], ["a"]])
    cell = rng.choice(MARKERS) if chance < 0.15 else grammar(rng)
    return mutated(rng, cell) if isinstance(cell, str) else cell


# These write the training rows, which settle a column's kind and form.


def among(*cells):
    return lambda rng: rng.choice(cells)


def whole(top, pattern="{}"):
    return lambda rng: pattern.format(rng.randrange(top))


def fraction(rng):
    return f"{rng.uniform(-5, 50):.2f}"


def any_name(rng):
    """In odd spellings too, so that those have keys. Training refuses a spreadsheet's."""
    return name(rng).replace("E+1", "e+1")


def dated(pattern):
    def write(rng):
        day, month, hour = rng.randint(1, 28), rng.randint(1, 12), rng.randrange(24)
        return pattern.format(d=f"{day:02}", m=f"{month:02}", h=f"{hour:02}")

    return write


def listed(item, separator, ends=""):
    return lambda rng: ends[:1] + separator.join(item(rng) for _ in range(3)) + ends[1:]


def with_gaps(write, marker=""):
    return lambda rng: marker if rng.random() < 0.1 else write(rng)


def verdicts(model, requests):
    """For each request's rows: the program's predictions and the script's, or None if refused."""
    clickmill("export", model, "--out", model / "export")
    script = Model(model / "export")
    with Server(model, *FP32) as server:
        connection = server.connect()
        for rows in requests:
            status, body = server.ask("/predict", json.dumps({"rows": rows}), connection=connection)
            assert status in (200, 400), body
            try:
                own = script.predict(rows)
            except ValueError:
                own = None
            yield rows, json.loads(body).get("predictions"), own
        connection.close()


def expect_agreement(model, requests):
    """Returns the requests that were not refused, each with its predictions."""
    found = list(verdicts(model, requests))
    differences = [
        f"{rows}: the program gives {expected}, and the script {own}"
        for rows, expected, own in found
        if own != (expected and pytest.approx(expected, abs=2e-6))
    ]
    assert not differences, "\n".join([f"{len(differences)} differ", *differences[:20]])
    return [(rows, expected) for rows, expected, _ in found if expected]


def train(desk, rng, writers, *options, model="lr"):
    """Labels are random, so each key gets a weight of its own."""
    rows = [
        {"label": rng.randrange(2)} | {column: write(rng) for column, write in writers.items()}
        for _ in range(1500)
    ]
    log = desk.write_rows("log.csv", rows)
    small = ["table.min_count=1", "model.width=8", "train.batch=64"]
    desk.train(log, *settings(*small, *options), name=model)


def expect_agreement_in_columns(desk, columns, *options, model="lr", cells):
    """Each column has what its schema must say, its training cells' writer, and its grammar."""
    rng = random.Random(SEED)
    train(desk, rng, {key: each[1] for key, each in columns.items()}, *options, model=model)
    requests = [
        [{column: cell_of(rng, grammar)}]
        for column, (_, _, grammar) in columns.items()
        for _ in range(cells)
    ]
    scored = expect_agreement(desk.model, requests)
    fields = json.loads((desk.model / "export" / "schema.json").read_bytes())["fields"]
    for column, (facts, _, _) in columns.items():
        field = next(each for each in fields if each["name"] == column)
        assert facts.items() <= (field | field.get("form", {})).items(), column
        distinct = {round(scores[0], 4) for rows, scores in scored if column in rows[0]}
        assert len(distinct) >= 3, f"the model hardly tells the values of {column} apart"


@pytest.mark.parametrize("fill", ["none", "commonest"])
def test_names(desk, fill):
    codes = among("US", "DE", "FR", "NA")
    few = {"kind": "category", "few_numbers": [0, 2, 3, 10, 40]}
    columns = {
        "text": ({"kind": "category", "whole_numbers": False}, any_name, name),
        "code": ({"named_markers": ["NA"]}, codes, lambda rng: one_of(rng, codes, name)(rng)),
        "word": ({"named_markers": ["null"]}, with_gaps(among("a", "b", "null")), name),
        "few": (few, with_gaps(among(0, 2, 3, 10, 40)), number),
        "declared": ({"unpadded": True, "whole_numbers": False}, whole(50), number),
        "padded": ({"unpadded": False}, among("7", "07", "007", "10", "010", "3"), number),
        "yes": ({"kind": "truth"}, with_gaps(among("yes", "no")), flag),
        "bit": ({"kind": "truth", "whole_numbers": True}, with_gaps(among(0, 1, -1)), flag),
    }
    options = ["data.categories=declared,text", f"data.fill_categories={fill}"]
    expect_agreement_in_columns(desk, columns, *options, cells=120)


@pytest.mark.parametrize(("model", "fill"), [("lr", "none"), ("ladder", "mean")])
def test_numbers(desk, model, fill):
    skewed = with_gaps(lambda rng: int(rng.expovariate(0.2)))
    columns = {
        "price": ({"kind": "number"}, with_gaps(fraction), number),
        "count": ({"kind": "size", "whole_numbers": True}, with_gaps(whole(50)), number),
        "version": (
            {"kind": "version"},
            lambda rng: f"{rng.randrange(50)}.{one_of(rng, 5, 10)}",
            number,
        ),
        "shop": ({"kind": "frequency"}, skewed, lambda rng: number(rng, 20)),
    }
    options = ["data.frequencies=shop", f"data.fill_numbers={fill}"]
    expect_agreement_in_columns(desk, columns, *options, model=model, cells=150)


def test_times(desk):
    unordered = {"day_first": False, "month_first": False}
    columns = {
        "iso": (
            unordered | {"digits_are_dates": True},
            with_gaps(dated("2024-{m}-{d} {h}:00")),
            time,
        ),
        "european": ({"day_first": True}, with_gaps(dated("{d}/{m}/2024 {h}:00")), time),
        "american": ({"month_first": True}, with_gaps(dated("{m}/{d}/2024 {h}:00")), time),
        "ts": ({"digits_are_dates": False}, with_gaps(whole(10**8, "19{:08}")), time),
        "hour": ({"any_time": False}, with_gaps(dated("14{m}{d}{h}")), hour),
    }
    expect_agreement_in_columns(desk, columns, "data.hours=hour", cells=300)


def test_lists(desk):
    ids = with_gaps(whole(12))
    columns = {
        f"tags{i}": ({"separator": mark}, listed(ids, mark), list_of(name, [mark]))
        for i, mark in enumerate(";|^ ")
    } | {
        "array": ({"separator": ","}, listed(word, ", ", "[]"), list_of(name, ",")),
        "named": ({"separator": "::"}, listed(name, "::"), list_of(name, ["::", ":"])),
    }
    options = ["data.lists.named=::", "data.lists.tags3= "]
    expect_agreement_in_columns(desk, columns, *options, cells=120)


def test_the_forms_that_only_a_preset_gives(desk):
    groups = ({"several_separators": True}, listed(word, ";"), list_of(name, ";:,"))
    plain = ({"several_separators": False}, listed(word, ";"), list_of(name, ";"))
    score = ({"missing_number": -1}, with_gaps(fraction, "-1"), among("-1", "-1e0", "9", "45"))
    columns = {
        "predict_category_property": groups,
        "item_category_list": plain,
        "item_property_list": plain,
        "shop_score_service": score,
        "context_timestamp": ({"any_time": True}, whole(10**8, "15{:08}"), time),
        "instance_id": ({"kind": "category"}, word, name),
    }
    options = ["data.label=label", "data.categories=instance_id", "data.fill_numbers=zero"]
    expect_agreement_in_columns(desk, columns, *options, model="ladder", cells=80)


def test_vectors(desk):
    columns = {"image": ({"kind": "vector"}, with_gaps(listed(fraction, ", ", "[]")), vector)}
    expect_agreement_in_columns(desk, columns, model="fm", cells=400)


def test_histories(desk):
    rng = random.Random(SEED)
    values = with_gaps(among("a", "b", "7", "10", "US", "NA"))
    writers = dict.fromkeys(["item", "brand", "shop"], values)
    writers |= dict.fromkeys(["items", "brands"], listed(values, "|"))
    writers["shops"] = lambda rng: " ".join(word(rng) for _ in range(rng.randrange(5)))
    links = [f"data.histories.{column}s={column}" for column in ("item", "brand", "shop")]
    train(desk, rng, writers, *links, "data.history_length=4", "data.lists.shops= ", model="din")
    requests = []
    for _ in range(400):
        row = {column: cell_of(rng, values) for column in ("item", "brand", "shop")}
        for column in one_of(rng, ["items"], ["shops"], ["items", "brands"]):
            row[column] = cell_of(rng, list_of(one_of(rng, values, name), "| "))
        requests.append([row])
    assert len(expect_agreement(desk.model, requests)) > 200
    fields = json.loads((desk.model / "export" / "schema.json").read_bytes())["fields"]
    parallel = {each["name"]: each["parallel_to"] for each in fields if "parallel_to" in each}
    assert parallel == {"items": "items", "brands": "items", "shops": ""}


def test_sequences(desk):
    """The key, the time, the label and the id of a row decide which rows come before it."""
    rng = random.Random(SEED)
    writers = {"user": whole(50), "at": whole(1000), "order": whole(10**9), "item": word}
    options = ["sequence.key=user", "sequence.time=at", "sequence.window=3", "data.unique=order"]
    train(desk, rng, writers, *options, "data.ignore=user,at,order", model="gru")
    close = [
        among(*(str(2**60 + i) for i in range(4))),
        among(*(f"2024-03-05 10:00:00.00000000{i}" for i in range(4))),
    ]
    same = among("7", "7.0", "07", "NA", "null")
    grammars = {"user": [same], "order": [same], "label": [flag], "at": [time, number, *close]}
    requests = []
    for _ in range(400):
        column = one_of(rng, "at", *grammars)
        grammar = rng.choice(grammars[column])
        rows = [{"user": 7, "at": i, "item": word(rng), "label": i % 2} for i in range(2)]
        requests.append([row | {column: cell_of(rng, grammar)} for row in rows])
    assert len(expect_agreement(desk.model, requests)) > 150


def test_a_model_whose_columns_have_no_form(tmp_path):
    with tarfile.open(ROOT / "tests" / "fixtures" / "models-format-1.tar.gz") as archive:
        archive.extractall(tmp_path)
    rng = random.Random(SEED)
    columns = json.loads(clickmill("inspect", tmp_path / "lr", "--json"))["columns"]
    grammars = [name, flag, time, list_of(name, ";|")]
    requests = [
        [{rng.choice(columns)["name"]: cell_of(rng, rng.choice(grammars))}] for _ in range(600)
    ]
    assert len(expect_agreement(tmp_path / "lr", requests)) > 300
