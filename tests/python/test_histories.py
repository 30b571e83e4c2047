"""Lists that hold another column's earlier values."""

import json
import random

import pytest
from support import PROGRAM, attempt, clickmill, expect_same_scores, refusal, settings

SMALL = settings("model.width=32", "model.dim=8")
LINKS = settings("data.histories.seen=item", "data.histories.seen_kinds=kind")


def visits(count, seed, items=60, longest=8):
    """A click is likely if the item is among those seen."""
    rng = random.Random(seed)
    rows = []
    for _ in range(count):
        seen = [rng.randrange(items) for _ in range(rng.randrange(longest))]
        item = rng.choice(seen) if seen and rng.random() < 0.4 else rng.randrange(items)
        row = {"label": int(rng.random() < (0.9 if item in seen else 0.1))}
        row |= {"item": f"i{item}", "kind": f"k{item % 10}", "seen": [f"i{i}" for i in seen]}
        rows.append(row | {"seen_kinds": [f"k{i % 10}" for i in seen]})
    return rows


def histories(desk, path=None, *more):
    columns = desk.inspect(path, *more)["columns"]
    return {each["name"]: each["history_of"] for each in columns if "history_of" in each}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        (None, []),
        ("din", ["model.dims.kind=3"]),
        ("lr", ["data.find_histories=true"]),
        ("gru", ["data.find_histories=true", "sequence.window=4"]),
    ],
)
def test_histories_are_found_and_every_interface_agrees(name, options, desk):
    log = desk.write_rows("log.csv", visits(20_000, 1))
    test = desk.write_rows("test.csv", visits(1000, 2))
    job = [
        *SMALL,
        *settings(*options),
        "--test",
        test,
        "--workers",
        2,
        "--servers",
        2,
        "--epochs",
        2,
    ]
    assert desk.train(log, *job, name=name)["test"]["auc"] > 0.85
    assert histories(desk) == {"seen": "item", "seen_kinds": "kind"}
    rows = visits(300, 3, items=70, longest=120)
    rows[0] |= {"seen": ["i1", "", "i2"], "seen_kinds": ["k1", "k5", ""]}
    rows[1] |= {"seen": [], "seen_kinds": ["k1"]}
    rows[2] |= {"seen": ["i1"], "seen_kinds": None}
    expect_same_scores(desk, rows)


def test_attention_finds_what_a_mean_blurs(desk):
    """The label says whether any item seen is the candidate's neighbour, which no match shows."""

    def log(name, count, seed):
        rng = random.Random(seed)
        rows = []
        for _ in range(count):
            item, seen = rng.randrange(30), rng.sample(range(30), 10)
            row = {"label": int(item ^ 1 in seen), "item": f"i{item}"}
            rows.append(row | {"seen": [f"i{i}" for i in seen]})
        return desk.write_rows(name, rows)

    job = [log("log.csv", 60_000, 1), *SMALL, "--test", log("test.csv", 2000, 2), "--batch", 128]
    job += ["--epochs", 2]
    with_attention = desk.train(*job, name="din")["test"]["auc"]
    with_means = desk.train(*job, *settings("model.attention=false"), name="din")["test"]["auc"]
    assert with_attention > with_means + 0.1


def test_rows_are_shared_and_only_the_latest_items_count(desk):
    log = desk.write_rows("log.csv", visits(3000, 1))
    result = desk.train(log, *LINKS, *SMALL, *settings("data.history_length=2"), name="din")
    assert result["keys"] == (1 + 60) + (1 + 10)
    lines = ["item,kind,seen,seen_kinds", "i1,k1,i2|i1,k2|k1", "i1,k1,i7|i9|i2|i1,k7|k9|k2|k1"]
    short, long, reordered = desk.predict([*lines, "i1,k1,i1|i2,k1|k2"])
    assert short == long != reordered


def test_parallel_lists_that_differ_in_length_name_their_line(desk):
    desk.train(desk.write_rows("log.csv", visits(500, 1)), *LINKS, *SMALL, name="din")
    lines = ["item,kind,seen,seen_kinds", "i1,k1,i2|i1,k2|k1", "i1,k1,i2|i1|i3,k2|k1"]
    assert "new.csv:3:4: seen_kinds has 2 items, and seen has 3" in desk.refusal_to_predict(lines)


def test_recommend_matches_each_item_against_the_users_history(desk):
    desk.train(desk.write_rows("log.csv", visits(20_000, 1)), *LINKS, *SMALL, name="din")
    users = desk.write("users.csv", ["user,seen,seen_kinds", "ann,i3|i14,k3|k4", "bob,i25,k5"])
    items = desk.write("items.csv", ["item,kind", *(f"i{i},k{i % 10}" for i in range(60))])
    lines = clickmill("recommend", desk.model, "--users", users, "--items", items, "--top", 2)
    best = [line.split(",")[2] for line in lines.splitlines()[1:]]
    assert (sorted(best[:2]), best[2]) == (["i14", "i3"], "i25")
    ranked = json.loads(
        clickmill("explain", desk.model, "--data", desk.folder / "log.csv", "--json")
    )
    importance = {each["name"]: each["importance"] for each in ranked["columns"]}
    assert importance["seen"] == importance["seen_kinds"] > 0.3


def test_a_warm_start_keeps_histories_even_without_their_candidate(desk):
    desk.train(desk.write_rows("log.csv", visits(3000, 1)), *LINKS, *SMALL, name="din")
    later, out = desk.write_rows("later.csv", visits(3000, 2)), desk.folder / "next"
    again = ["train", "--data", later, "--init-from", desk.model, "--out", out, "--overwrite"]
    clickmill(*again)
    assert histories(desk, out) == histories(desk)
    clickmill(*again, *settings("data.ignore=kind"))
    assert len(clickmill("predict", out, "--data", later).split()) == 3000

    clickmill(*again, *settings("data.lists.seen=;"))
    assert histories(desk, out) == histories(desk)
    clickmill(*again, *settings("data.frequencies=item"))
    assert histories(desk, out) == {"seen_kinds": "kind"}


def test_numbers_that_overlap_by_chance_are_only_suggested(desk):
    rng = random.Random(1)
    lines = ["label,shop,tags"]
    lines += [
        f"{i % 2},{rng.randrange(20)},{rng.randrange(20)}|{rng.randrange(20)}" for i in range(500)
    ]
    log = desk.write("log.csv", lines)
    assert histories(desk, log) == {}
    assert "data.histories.tags=shop" in attempt(PROGRAM, "inspect", log).stdout
    assert histories(desk, desk.write("b.csv", ["label,shop,recent", *lines[1:]])) == {
        "recent": "shop"
    }


@pytest.mark.parametrize(
    ("link", "cause"),
    [
        ("sen=item", "no column"),
        ("kind=item", "not read as a list"),
        ("seen=seen_kinds", "single names"),
    ],
)
def test_links_that_cannot_be(link, cause, desk):
    log = desk.write_rows("log.csv", visits(200, 1))
    assert cause in refusal(*desk.training(log, *settings(f"data.histories.{link}")))


def test_gaps_and_other_separators_leave_lists_parallel(desk):
    rows = visits(500, 1)
    rows[3] |= {"seen": ["i1"], "seen_kinds": []}
    rows[4] |= {"seen": ["i1", "Smith, Inc"], "seen_kinds": ["", "k1"]}
    text = desk.write_rows("log.csv", rows).read_text().replace("|", "/")
    lists = settings("data.lists.seen=/", "data.lists.seen_kinds=/")
    desk.train(desk.write("log.csv", text), *LINKS, *lists, *SMALL, name="din")
    assert "seen of item, beside seen_kinds of kind" in clickmill("inspect", desk.model)
    first, second = desk.predict(["item,kind,seen,seen_kinds", "i1,k1,,k2/k3", "i1,k1,,k7/k8"])
    assert first != second


def test_a_history_that_holds_the_rows_own_click_is_a_leak(desk):
    rows = visits(3000, 1)
    assert desk.inspect(desk.write_rows("log.csv", rows))["leaks"] == []
    rows = [row | {"seen": ["i99", *(row["item"],) * row["label"]]} for row in rows]
    assert "seen" in desk.inspect(desk.write_rows("log.csv", rows), *LINKS)["leaks"]


def test_a_candidate_that_turns_into_a_list_is_refused(desk):
    rows = visits(500, 1)
    desk.train(desk.write_rows("log.csv", rows), *LINKS, *SMALL, name="fm")
    doubled = desk.write_rows("new.csv", [row | {"item": [row["item"]] * 2} for row in rows])
    assert "holds lists" in refusal("eval", desk.model, "--data", doubled)
