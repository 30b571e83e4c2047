"""Candidates that share a context score as whole rows do."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import clickmill
import numpy as np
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


def alike(scores, expected):
    """The context's share of a product is rounded apart from the rest."""
    return np.allclose(pd.DataFrame(scores), expected, rtol=0, atol=1e-3)


USER = {name: rows_of(1, 2)[0][name] for name in OF_USER}
ITEMS = [{k: v for k, v in row.items() if k not in OF_USER} for row in rows_of(600, 3)]


@pytest.mark.parametrize("left_out", ["", "seen_genres", "taste"])
def test_a_context_gives_the_scores_of_whole_rows(server, left_out):
    user = {name: value for name, value in USER.items() if name != left_out}
    expected = pd.DataFrame(server.predict([user | item for item in ITEMS]))
    assert not alike(server.predict(ITEMS), expected)
    scores = ask(server, context=user, rows=ITEMS)["predictions"]
    assert alike(scores, expected)
    assert ask(server, rows=ITEMS, context=user)["predictions"] == scores
    assert ask(server, context=user, rows=ITEMS[7:8])["predictions"] == scores[7:8]


def test_rankings_that_come_together_keep_their_own_contexts(server):
    users = [{name: row[name] for name in OF_USER} for row in rows_of(40, 4)]
    # More sets of columns than the server compiles programs for, among plain requests.
    bodies = [{"rows": ITEMS[:9]}] * 20
    for i, user in enumerate(users):
        kept = {name: user[name] for bit, name in enumerate(OF_USER) if (i + 1) >> bit & 1}
        bodies.append({"context": kept, "rows": ITEMS[: 3 + i]})
    random.Random(1).shuffle(bodies)
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda body: ask(server, **body), bodies * 3))
    for body, answer in zip(bodies * 3, answers, strict=True):
        whole = server.predict([body.get("context", {}) | row for row in body["rows"]])
        assert alike(answer["predictions"], pd.DataFrame(whole))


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
        assert alike(model.predict(pd.DataFrame(ITEMS * 5), context=context), expected)
    with pytest.raises(clickmill.InputError, match="item is in the context and in the rows"):
        model.predict(ITEMS, context=USER | {"item": "i1"})
    with pytest.raises(clickmill.InputError, match='no column is named "age"'):
        model.predict(ITEMS, context={k: v for k, v in USER.items() if k != "age"})
    with pytest.raises(clickmill.InputError, match="one row"):
        model.predict(ITEMS, context=[USER, USER])
