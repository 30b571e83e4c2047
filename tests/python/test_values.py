"""One value has one key however it is written, and two values have two."""

import datetime as dt
import random

import pytest
from support import Server, refusal, settings


def log_of(clicked, others):
    return ["label,x,site"] + [
        f"{y},{x},a" for y, xs in ((1, clicked), (0, others)) for x in xs
    ] * 200


def scores(desk, cells, x="x"):
    """From `predict`, with which the export's script must agree."""
    found = desk.predict([f"{x},site"] + [f"{cell},a" for cell in cells])
    rows = [{x: cell.strip('"'), "site": "a"} for cell in cells]
    assert desk.exported(rows) == pytest.approx(found, abs=1e-5)
    return found


@pytest.mark.parametrize(
    ("clicked", "others", "like_clicked", "like_others"),
    [
        (
            ["100000"],
            ["12345678"],
            ["1e+05", "1.0E5", "100000.0"],
            ["1.2345678E7", "1.2345678e+07"],
        ),
        (["1e+05"], ["x7"], ["100000"], []),
        (["1"], ["0"], ["true", "TRUE", "t", "yes", "1.0"], ["false", "f", "No", "0.0"]),
        (["True"], ["False"], ["1", "t"], ["0", "no"]),
        (["1"], ["0", "-1", "2"], ["true", "1.25"], ["false"]),
        (["true"], ["false", "unknown"], ["True", "1"], ["0"]),
        (["t"], ["y", "f", "n", "x"], [], []),
        (["t"], ["f"], ["true"], ["0"]),
        (["20"], ["1", "10"], ["20.25", "20.75", "17.5"], ["1.25", "0.5"]),
        (["00501"], ["10001"], ["501", "501.0"], ["10001"]),
        (["NA"], [""], ['"NA"'], ["\\N", "null"]),
        (["NA"], ["US", "DE"], [], []),
        (["null"], ["", "smith"], [], ["NA"]),
        (["NA"], ["red", "blue"], ["", "null"], []),
        (["9.10"], ["9.1", "9.2"], [], []),
        (["1e5"], ["100000", "05db9164", "a7"], [], []),
        (["7"], ["007"], [], []),
    ],
)
def test_spellings(desk, clicked, others, like_clicked, like_others):
    desk.train(log_of(clicked, others), "--epochs", 3)
    high, low, *rest = scores(desk, [clicked[0], others[0], *like_clicked, *like_others])
    assert high > 0.7 > 0.3 > low
    assert rest == [high] * len(like_clicked) + [low] * len(like_others)


def test_a_gap_among_codes_is_not_the_code_na(desk):
    desk.train(log_of(["NA"], ["US", "DE"]))
    assert len(set(scores(desk, ["NA", ""]))) == 2


def test_a_third_value_of_a_flag_is_not_false(desk):
    desk.train(log_of(["true"], ["false"]))
    assert len(set(scores(desk, ["true", "false", "-1"]))) == 3


def test_json_booleans_are_a_flags_ones_and_zeros(desk):
    desk.train(log_of(["1"], ["0"]))
    with Server(desk.model) as server:
        found = server.predict([{"x": x, "site": "a"} for x in (True, False, 1, 0)])
    assert found[:2] == found[2:] != found[:1:-1]


def test_many_whole_numbers_that_gain_fractions(desk):
    desk.train(log_of(range(50, 100), range(50)))
    assert scores(desk, ["70.25", "9.75"]) == scores(desk, ["70", "10"])


def test_an_id_that_a_spreadsheet_rounded_is_refused(desk):
    desk.train(log_of(["1234567890123456"], ["7"]))
    assert "spreadsheet has rounded" in desk.refusal_to_predict(["x,site", "1.23457E+15,a"])


def hours_log(form, first_day=4, days=14):
    start = dt.datetime(2024, 3, first_day)
    times = [start + dt.timedelta(hours=hour) for hour in range(24 * days)]
    return ["label,x,site"] + [f"{int(t.hour >= 12)},{t.strftime(form)},a" for t in times] * 4


@pytest.mark.parametrize(
    ("form", "options"),
    [
        ("%Y%m%d%H", ["data.times=x"]),
        ("%y%m%d%H", ["data.times=x"]),
        ("%Y%m%d%H%M", ["data.times=x"]),
        ("%Y%m%d%H%M%S", ["data.times=x"]),
        ("%d/%m/%Y %H:%M", []),
        ("%m/%d/%Y %I:%M %p", []),
        ("%d.%m.%Y %H:%M:%S", []),
        ("%d-%b-%Y %H:%M", []),
        ("%d/%m/%y %H:%M", []),
        ("%m/%d/%y %H:%M", []),
        ("%d.%m.%y %H:%M", []),
        ("%d/%b/%Y:%H:%M:%S", []),
        ("%b %d %Y %H:%M", []),
    ],
)
def test_a_time_in_any_form_gives_the_same_model(desk, form, options):
    times = [dt.datetime(2024, 4, 2, 3), dt.datetime(2024, 4, 6, 15)]
    desk.train(hours_log("%Y-%m-%d %H:%M"))
    expected = scores(desk, [str(time) for time in times])
    desk.train(hours_log(form), *settings(*options))
    assert scores(desk, [time.strftime(form) for time in times]) == expected
    assert expected[0] < 0.5 < expected[1]


def test_dates_whose_order_does_not_show_are_refused(desk):
    assert "data.dates" in refusal(*desk.training(hours_log("%d/%m/%Y %H:%M", days=4)))
    desk.train(hours_log("%d/%m/%Y %H:%M", days=4), *settings("data.dates=day-first"))
    assert desk.kinds()["x"] == "time"
    desk.train(hours_log("%Y-%m-%d %H:%M"))
    assert "starts with the year" in desk.refusal_to_predict(["x,site", "02/04/2024 03:10,a"])


@pytest.mark.parametrize("space", [" ", "\u00a0", "\u202f", "."])
def test_thousands_marks_beside_decimal_commas(desk, space):
    prices = [f"{price:,.2f}" for price in (37.25 * i for i in range(80))]
    lines = [f"{int(i > 40)};{p.replace(',', '_').replace('.', ',')}" for i, p in enumerate(prices)]
    desk.train(["label;price", *(line.replace("_", "") for line in lines)])
    expected = desk.predict(["price;y", "1950,55;a", "12,55;a"])
    desk.train(["label;price", *(line.replace("_", space) for line in lines)])
    assert desk.predict(["price;y", f"1{space}950,55;a", "12,55;a"]) == expected
    assert expected[0] > expected[1]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (['"1 950,55"', '"12,55"'], "plain number"),
        (["1 950", "12 000", "7"], "plain number"),
        (['"1,234,567"', "12"], "plain number"),
        (['"[0.12, 0.5]"', '"[0.3, 1.0, 2]"'], "vectors of numbers"),
        (["0.12;0.5;1", "0.3;1"], "vectors of numbers"),
    ],
)
def test_numbers_that_look_like_lists_are_refused(desk, cells, cause):
    assert cause in refusal(*desk.training(log_of(cells[:1], cells[1:])))


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (['"(150,250]"', '"[0,150]"'], "category"),
        (['"(0.5, 1.5]"', '"(-inf, 0.5]"'], "category"),
        (["101 205", "333 205 101"], "list"),
        (['"137,860,597"', '"7,101,205"', '"237,860,597"', '"337,860,597"'], "list"),
        (["9.10", "9.2"], "version"),
        (["9.10", "9.2", "9.05"], "number"),
    ],
)
def test_kinds_that_are_easy_to_mistake(desk, cells, kind):
    desk.train(log_of(cells[:1], cells[1:]))
    assert desk.kinds()["x"] == kind


@pytest.mark.parametrize("cell", ["{:,}", "{:,},00"])
def test_whole_thousands_beside_decimal_commas(desk, cell):
    lines = [
        f"{int(i >= 50)};{cell.format(1000 * i).replace(',', ' ', 1)};1,5" for i in range(1, 100)
    ]
    desk.train(["label;count;price", *lines * 30])
    low, high = desk.predict(["count;price", "12 000;1,5", "80 000,25;1,5"])
    assert low < 0.3 < 0.7 < high


def test_a_name_that_occurs_in_training_is_never_split(desk):
    desk.train(log_of(["300 250"], ["auto"] * 30))
    assert (
        desk.predict(["x,site", "300 250,a"])
        == desk.predict(["x,site", "300 250,a", *["auto,a"] * 99])[:1]
    )


def test_single_tags_that_become_lists(desk):
    desk.train(log_of(["a", "b"], ["c", "d"]), "--epochs", 3)
    single = desk.predict(["x,site", "a,a", "c,a"])
    lists = desk.predict(["x,site", "a|a,a", "c,a", "a|c,a"])
    assert lists[:2] == pytest.approx(single) and single[0] > lists[2] > single[1]

    desk.train(
        log_of(["a|b"], ["c|d"]), "--init-from", desk.model, *settings("table.linear_rate=1e-9")
    )
    assert desk.kinds()["x"] == "list"
    assert desk.predict(["x,site", "a,a"])[0] > 0.7

    valid = desk.write("valid.csv", log_of(["a|b"], ["c"]))
    assert "holds lists" in refusal(*desk.training(log_of(["a"], ["c"]), "--valid", valid))
    desk.train(log_of(["a"], ["c"]), *settings("data.crosses=x*site"))
    assert "holds lists" in desk.refusal_to_predict(["x,site", "a|c,a"])


def test_a_column_that_was_empty_fills_up(desk):
    rng = random.Random(1)
    desk.train(["label,site,price"] + [f"{i % 2},s{i % 4}," for i in range(999)], name="fm")
    assert len(set(desk.predict(["site,price", "s1,", "s1,9.5"]))) == 1
    prices = [rng.uniform(0, 100) for _ in range(8000)]
    day = ["label,site,price"] + [f"{int(p > 50)},s{i % 4},{p:.3f}" for i, p in enumerate(prices)]
    result = desk.train(day, "--init-from", desk.model, *settings("split.test=0.2"), name=None)
    assert desk.kinds()["price"] == "number"
    assert result["test"]["auc"] > 0.95
