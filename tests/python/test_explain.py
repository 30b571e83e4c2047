"""What eval, explain and the report say of a model's columns."""

import json
import math
import random
import re

import numpy as np
import pytest
from support import PROGRAM, SMALL, Server, attempt, clickmill, random_log, refusal, settings


def mixed_log(count, seed, user="u"):
    rng = random.Random(seed)
    lines = ["label,noise,user,strong,weak,mail,tags,level"]
    for _ in range(count):
        strong, weak, who = rng.randrange(2), rng.random(), rng.randrange(90)
        label = int(rng.random() < 0.1 + 0.5 * strong + 0.3 * weak)
        tags = "|".join(f"t{rng.randrange(30)}" for _ in range(6))
        level = int(20 * rng.random() ** 0.3) // 4 * 4
        cells = [label, f"n{rng.randrange(9)}", f"{user}{who}x", f"s{strong}", f"{weak:.3f}"]
        lines.append(",".join(map(str, [*cells, f"p{who % 5}@example.org", tags, level])))
    return lines


@pytest.mark.parametrize("name", ["lr", "fide", "gru", "ladder", None])
def test_importance_ranks_the_columns_that_matter(desk, name):
    test = desk.write("test.csv", mixed_log(4000, 2))
    desk.train(mixed_log(20_000, 1), "--test", test, "--epochs", 2, *SMALL, name=name)
    fresh = json.loads(clickmill("explain", desk.model, "--data", test, "--json"))["columns"]
    assert [column["name"] for column in fresh[:2]] == ["strong", "weak"]
    assert len(fresh) == 7 and all(abs(column["importance"]) < 0.01 for column in fresh[2:])
    assert clickmill("explain", desk.model).splitlines()[1].startswith("strong")
    assert re.search(
        "Column importance.*?strong.*?noise", (desk.model / "report.html").read_text(), re.S
    )


def test_explain_needs_rows(desk):
    desk.train(random_log(99, 1))
    assert "--data" in refusal("explain", desk.model)


def test_scores_beside_the_constant(desk):
    desk.train(random_log(3000, 1))
    lines = random_log(500, 2)
    scores = json.loads(
        clickmill("eval", desk.model, "--data", desk.write("t.csv", lines), "--json")
    )
    labels, chances = np.array([int(line[0]) for line in lines[1:]]), np.array(desk.predict(lines))
    rate = labels.mean()
    entropy = -rate * math.log(rate) - (1 - rate) * math.log(1 - rate)
    assert scores["constant_logloss"] == pytest.approx(entropy)
    assert scores["normalised_entropy"] == pytest.approx(scores["logloss"] / entropy)
    precisions = [labels[chances >= chance].mean() for chance in chances[labels == 1]]
    assert scores["pr_auc"] == pytest.approx(np.mean(precisions))


def test_unseen_and_missing_shares_stand_beside_those_of_training(desk):
    desk.train(mixed_log(5000, 1))
    lines = [
        *mixed_log(300, 2),
        *(
            line.replace(",s0,", ",,").replace(",s1,", ",,")
            for line in mixed_log(100, 3, "new")[1:]
        ),
    ]
    data = desk.write("later.csv", lines)
    shares = json.loads(clickmill("eval", desk.model, "--data", data, "--json"))["columns"]
    assert shares["user"] == {
        "unseen": 0.25,
        "missing": 0,
        "training_unseen": 0,
        "training_missing": 0,
    }
    assert (shares["strong"]["missing"], shares["tags"]["unseen"]) == (0.25, 0)
    said = attempt(PROGRAM, "predict", desk.model, "--data", data).stderr
    assert "user: 25.0% unseen" in said and "noise" not in said
    assert re.search(
        r"user</td>.{0,20}25.0%", clickmill("report", desk.model, "--data", data, "--out", "-")
    )
    with Server(desk.model) as server:
        server.predict([{"user": "u1x"}, {"user": "new"}])
        text = server.ask("/metrics")[1]
    assert 'clickmill_column_unseen_share{column="user",rows="served"} 0.5\n' in text
    assert 'clickmill_column_missing_share{column="noise",rows="served"} 1\n' in text
    assert 'clickmill_column_missing_share{column="noise",rows="training"} 0\n' in text


def test_the_report_names_few_values_in_order_and_no_people(desk):
    desk.train(mixed_log(9000, 1), *settings("split.test=0.3"))
    page = (desk.model / "report.html").read_text()
    stored = page.encode() + (desk.model / "clickmill.model").read_bytes()
    assert b"s1" in stored and not re.search(rb"u\d+x|example\.org", stored)
    assert max(map(float, re.findall(r">([\d.]+)%<", page))) <= 100
    levels = re.findall(r">(\d+)</t[dh]>", page.split(">level</h3>")[1].split("</table>")[0])
    assert len(levels) > 2 and levels == sorted(levels, key=int)


def test_leaks_are_found_and_saved_and_honest_columns_are_not(desk):
    rng = random.Random(1)
    lines = ["click,conversion,revenue,echo,dwell,child,strong"]
    for _ in range(20_000):
        child, strong = rng.random() < 0.3, rng.random() < 0.2
        click = int(not child and rng.random() < (0.5 if strong else 0.05))
        bought = int(click and rng.random() < 0.05)
        echo = click ^ (rng.random() < 0.02)
        dwell = click * rng.randrange(1, 9000)
        lines.append(
            f"{click},{bought},{bought * rng.random():.2f},{echo},{dwell},{child},{strong}"
        )
    desk.train(lines)
    assert desk.inspect()["leaks"] == ["conversion", "revenue", "echo", "dwell"]
    assert "echo seems to give the label away" in (desk.model / "report.html").read_text()


def test_evictions_are_saved_with_the_model(desk):
    small = settings("table.memory=2MiB", "table.min_count=1")
    evicted = desk.train(random_log(150_000, 1), *small)["evicted"]
    assert desk.inspect()["evicted"] == evicted > 0
    assert f"evicted {evicted:,} keys" in (desk.model / "report.html").read_text()
