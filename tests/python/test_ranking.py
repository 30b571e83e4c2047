"""Candidates that share a context score as whole rows do."""

import json
import random

import clickmill
import pandas as pd
import pytest
from support import SMALL, Desk, Server, settings

OF_USER = ("user", "age", "taste", "seen", "seen_genres")


def rows_of(count, seed):
    rng = random.Random(seed)
    rows = []
    for _ in range(count):
        item, seen = rng.randrange(30), [rng.randrange(30) for _ in range(rng.randrange(1, 6))]
        row = {"user": f"u{rng.randrange(20)}", "item": f"i{item}", "genre": f"g{item % 4}"}
        row |= {"age": rng.uniform(18, 80), "price": rng.uniform(1, 9)}
        row |= {"taste": [rng.random(), rng.random()], "look": [rng.random(), rng.random()]}
        row |= {"seen": [f"i{i}" for i in seen], "seen_genres": [f"g{i % 4}" for i in seen]}
        click = rng.random() < 0.2 + 0.5 * (item in seen) + 0.2 * row["taste"][0]
        rows.append(row | {"click": int(click), "buy": int(click and row["price"] < 5)})
    return rows


@pytest.fixture(scope="module")
def ranker(tmp_path_factory):
    desk = Desk(tmp_path_factory.mktemp("ranker"))
    kinds = ["data.histories={seen='item', seen_genres='genre'}", "data.vectors=taste,look"]
    kinds += ["data.crosses=user*genre", "data.lists={seen='|', seen_genres='|'}"]
    log = desk.write_rows("log.csv", rows_of(3000, 1))
    desk.train(log, "--label=click,buy", "--epochs=1", *SMALL, *settings(*kinds), name=None)
    return desk.model


@pytest.fixture(scope="module")
def server(ranker):
    with Server(ranker) as running:
        yield running


def ask(server, **body):
    status, text = server.ask("/predict", json.dumps(body))
    return json.loads(text) | {"status": status}


USER = {name: rows_of(1, 2)[0][name] for name in OF_USER}
ITEMS = [{k: v for k, v in row.items() if k not in OF_USER} for row in rows_of(600, 3)]


@pytest.mark.parametrize("left_out", ["", "seen_genres", "taste"])
def test_a_context_gives_the_scores_of_whole_rows(server, left_out):
    user = {name: value for name, value in USER.items() if name != left_out}
    expected = server.predict([user | item for item in ITEMS])
    assert expected != server.predict(ITEMS)
    assert ask(server, context=user, rows=ITEMS)["predictions"] == expected
    assert ask(server, rows=ITEMS, context=user)["predictions"] == expected


def test_top_gives_the_best_rows_in_order(server):
    rows = ITEMS[:50] * 2
    scores = ask(server, context=USER, rows=rows)["predictions"]
    order = sorted(range(100), key=lambda i: -scores[i]["click"])
    for top in (1, 7, 1000):
        answer = ask(server, context=USER, rows=rows, top=top)
        assert answer["top"] == order[:top]
        assert answer["predictions"] == [scores[i] for i in order[:top]]
    assert ask(server, context=USER, rows=[], top=3) == {
        "predictions": [],
        "top": [],
        "status": 200,
    }


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"context": {"item": "i1"}}, "rows[0]: item is in the context too"),
        ({"context": {"age": "old"}}, 'context: age is "old"'),
        ({"context": {"seen_genre": ["g1"]}}, "did you mean seen"),
        ({"context": {"seen": ["i1"]}, "rows": [{"seen_genres": ["g1"]}]}, "give them together"),
        ({"context": [USER]}, "another form"),
        ({"top": 0}, "top must be"),
        ({"top": "3"}, "top must be"),
    ],
)
def test_a_wrong_ranking_is_refused(server, body, cause):
    answer = ask(server, **{"rows": ITEMS[:2]} | body)
    assert answer["status"] == 400
    assert cause in answer["error"]


def test_python_takes_a_context_too(ranker):
    model = clickmill.load(ranker)
    as_text = {name: "|".join(USER[name]) for name in ("seen", "seen_genres")}
    expected = model.predict([USER | item for item in ITEMS] * 5)
    for context in (USER, USER | as_text, pd.DataFrame([USER])):
        assert model.predict(pd.DataFrame(ITEMS * 5), context=context).equals(expected)
    with pytest.raises(clickmill.InputError, match="item is in the context and in the rows"):
        model.predict(ITEMS, context=USER | {"item": "i1"})
    with pytest.raises(clickmill.InputError, match='no column is named "age"'):
        model.predict(ITEMS, context={k: v for k, v in USER.items() if k != "age"})
    with pytest.raises(clickmill.InputError, match="one row"):
        model.predict(ITEMS, context=[USER, USER])
