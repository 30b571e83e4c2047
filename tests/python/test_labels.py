"""Several labels, and labels that are quantities."""

import csv
import io
import json

import numpy as np
import pytest
from support import PROGRAM, Server, attempt, clickmill, expect_same_scores, refusal, settings

SMALL = settings("model.width=32", "model.dim=4")


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def shop(count, seed):
    """Clicks follow `a`, and purchases after a click `b`. Seconds follow both."""
    rng = np.random.default_rng(seed)
    a, b = rng.integers(8, size=(2, count))
    click_rate, buy_rate = sigmoid((a - 5) / 2), sigmoid((3 - b) / 1.5)
    click = rng.random(count) < click_rate
    columns = {"click": click * 1, "buy": click * (rng.random(count) < buy_rate) * 1}
    columns |= {
        "like": (rng.random(count) < buy_rate) * 1,
        "seconds": rng.poisson(10 * (1 + a + b)),
    }
    columns |= {"a": np.char.add("a", a.astype(str)), "b": np.char.add("b", b.astype(str))}
    rows = [
        dict(zip(columns, row, strict=True))
        for row in zip(*(c.tolist() for c in columns.values()), strict=True)
    ]
    truth = {"click": click_rate, "buy": click_rate * buy_rate, "like": buy_rate}
    return rows, truth | {"seconds": 10.0 * (1 + a + b)}


def labelled(*labels):
    return ["--label", ",".join(labels), *settings("data.columns=a,b")]


def table(desk, rows, *more):
    text = clickmill("predict", desk.model, "--data", desk.write_rows("new.csv", rows), *more)
    return list(csv.DictReader(io.StringIO(text)))


def column(predictions, name):
    return np.array([float(row[name]) for row in predictions])


@pytest.mark.parametrize("name", ["lr", "fm", "deepfm", "ladder", "mmoe", "ple", None])
def test_each_label_learns_its_own_rate(name, desk):
    log = desk.write_rows("log.csv", shop(20_000, 1)[0])
    desk.train(log, *labelled("click", "like"), *SMALL, "--epochs", 3, name=name)
    rows, truth = shop(500, 2)
    predictions = table(desk, rows)
    assert list(predictions[0]) == ["click", "like"]
    for label in ("click", "like"):
        assert np.abs(column(predictions, label) - truth[label]).mean() < 0.04


def test_every_interface_agrees_on_a_cluster(desk):
    rows = shop(6000, 1)[0]
    for row in rows[::3]:
        row["like"] = None
    log = desk.write_rows("log.csv", rows)
    job = [*labelled("click", "like", "seconds"), *settings("data.regression=seconds"), *SMALL]
    job += [
        "--workers",
        2,
        "--servers",
        2,
        "--valid",
        desk.write_rows("valid.csv", shop(900, 3)[0]),
    ]
    desk.train(log, *job, "--epochs", 1, name="mmoe")
    valid = desk.train(log, *job, "--epochs", 2, "--resume", name="mmoe")["valid"]
    assert list(valid["labels"]) == ["click", "like", "seconds"]
    assert valid["auc"] == valid["labels"]["click"]["auc"]
    losses = [
        own["loss" if name == "seconds" else "logloss"] for name, own in valid["labels"].items()
    ]
    assert valid["total_loss"] == pytest.approx(sum(losses))
    expect_same_scores(desk, [{"a": row["a"], "b": row["b"]} for row in rows[:50]])

    scores = json.loads(clickmill("eval", desk.model, "--data", log, "--group", "a", "--json"))[
        "labels"
    ]
    predictions = table(desk, rows)
    assert [own["rows"] for own in scores.values()] == [6000, 4000, 6000]
    errors = column(predictions, "seconds") - [row["seconds"] for row in rows]
    assert scores["seconds"]["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)), rel=1e-4)
    assert scores["seconds"]["mae"] == pytest.approx(np.abs(errors).mean(), rel=1e-4)
    variance = np.var([row["seconds"] for row in rows])
    assert scores["seconds"]["r2"] == pytest.approx(1 - np.mean(errors**2) / variance, rel=1e-4)
    # Within one value of `a`, only likes can be ranked.
    assert scores["click"]["group_auc"] < 0.55 < 0.7 < scores["like"]["group_auc"]
    assert "group_auc" not in scores["seconds"]
    page = (desk.model / "report.html").read_text()
    assert all(text in page for text in ("Mean like and", "Calibration of seconds", "RMSE"))

    users, items = desk.write("users.csv", ["a", "a1"]), desk.write("items.csv", ["b", "b7", "b0"])
    for label, best in (("like", "b0"), ("seconds", "b7")):
        ranked = clickmill(
            "recommend", desk.model, "--users", users, "--items", items, "--label", label
        )
        assert ranked.splitlines()[1].split(",")[2] == best

    later = desk.write_rows("later.csv", shop(2000, 4)[0])
    clickmill("train", "--data", later, "--init-from", desk.model, "--out", desk.folder / "next")
    assert desk.inspect(desk.folder / "next")["labels"] == ["click", "like", "seconds"]
    assert [each["name"] for each in desk.inspect(desk.folder / "next")["columns"]] == ["a", "b"]


def test_no_label_is_an_input_and_names_stay_text(desk):
    lines = ['=x,"y""",c', *(f"{i % 2},{i % 3 // 2},c{i % 6}" for i in range(600))]
    desk.train(lines, "--label", '=x, y"')
    assert desk.kinds() == {"c": "category"}
    new = desk.write("new.csv", ["c,=x", "c1,1", "c1,1,extra"])
    lenient = settings("data.max_bad_rows=1")
    printed = clickmill("predict", desk.model, "--data", new, *lenient).splitlines()
    assert (printed[0], printed[2]) == ('\'=x,"y"""', "nan,nan")
    assert "another --name" in refusal("predict", desk.model, "--data", new, "--keep", "=x")
    kept = clickmill("predict", desk.model, "--data", new, *lenient, "--keep", "=x", "--name", "p")
    assert kept.splitlines()[0] == '\'=x,p_=x,"p_y"""'
    with Server(desk.model) as server:
        assert list(server.predict([{"c": "c1"}])[0]) == ["=x", 'y"']


def test_a_label_may_have_a_comma_in_its_name(desk):
    desk.train(['"a,b",c', *(f"{i % 2},c{i % 2}" for i in range(100))], "--label", "a,b")
    assert desk.inspect()["label"] == "a,b"


def test_a_labels_weight_multiplies_its_loss(desk):
    log = desk.write_rows("log.csv", shop(2000, 1)[0])
    job = [*labelled("click", "like"), *settings("data.label_weights.like=0.25", "split.test=0.2")]
    scores = desk.train(log, *job)["test"]
    click, like = (own["logloss"] for own in scores["labels"].values())
    assert scores["total_loss"] == pytest.approx(click + like / 4)


@pytest.mark.parametrize("name", ["mmoe", "esmm"])
def test_sampled_negatives_leave_every_label_calibrated(name, desk):
    log = desk.write_rows("log.csv", shop(60_000, 1)[0])
    second = "buy" if name == "esmm" else "like"
    desk.train(
        log, *labelled("click", second), *SMALL, *settings("data.keep_negatives=0.2"), name=name
    )
    rows, truth = shop(2000, 2)
    predictions = table(desk, rows)
    for label in ("click", second):
        assert column(predictions, label).mean() == pytest.approx(truth[label].mean(), rel=0.05)


@pytest.mark.parametrize("loss", ["squared", "huber", "poisson"])
def test_a_quantity_alone(loss, desk):
    rows = shop(20_000, 1)[0]
    for row in rows[:: 100 if loss == "huber" else len(rows)][1:]:
        row["seconds"] = 1e6
    job = settings("data.regression=seconds", f"data.losses.seconds={loss}", "data.columns=a,b")
    desk.train(desk.write_rows("log.csv", rows), *job, name=None)
    new, truth = shop(300, 2)
    assert np.abs(np.array(expect_same_scores(desk, new)) - truth["seconds"]).mean() < 3


def test_esmm_beats_a_model_of_clicked_rows_on_a_funnel(desk):
    """Clicks and purchases share each item's appeal, and most items have few clicked rows."""

    def funnel(count, seed):
        rng = np.random.default_rng(seed)
        appeal = np.random.default_rng(0).normal(size=1000)
        item = rng.integers(1000, size=count)
        click = rng.random(count) < sigmoid(appeal[item] - 3)
        would_buy = rng.random(count) < sigmoid(appeal[item] - 2)
        buys = zip(click, would_buy, strict=True)
        # A purchase is left empty where there was no click.
        buy = [int(bought) if clicked else None for clicked, bought in buys]
        rows = zip(click, buy, item, strict=True)
        return [{"click": int(c), "buy": b, "item": f"i{i}"} for c, b, i in rows], would_buy, click

    def auc(scores, labels):
        ranks = scores.argsort().argsort()[labels]
        return (ranks.mean() - (len(ranks) - 1) / 2) / (~labels).sum()

    rows = funnel(200_000, 1)[0]
    new, would_buy, click = funnel(300_000, 2)
    held_out = settings("split.valid=0.1")
    desk.train(
        desk.write_rows("log.csv", rows), "--label", "click,buy", *SMALL, *held_out, name="esmm"
    )
    joint = table(desk, new)
    expect_same_scores(desk, new[:20])
    clicked = desk.write_rows("clicked.csv", [row for row in rows if row["click"]])
    desk.train(
        clicked, "--label", "buy", *settings("data.ignore=click"), *SMALL, *held_out, name="din"
    )
    alone = column(table(desk, new, "--keep", "item"), "prediction")

    chance = column(joint, "buy")
    ours, theirs = auc(chance / column(joint, "click"), would_buy), auc(alone, would_buy)
    calibration = chance.mean() / (click & would_buy).mean()
    print(f"AUC {ours:.4f} against {theirs:.4f}; calibration {calibration:.3f}")
    assert ours > theirs + 0.01
    assert calibration == pytest.approx(1, abs=0.05)
    assert (chance <= column(joint, "click") + 1e-6).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--label click,click", "given twice"),
        ("--label click,lik", "no column is named"),
        ("--label click,seconds", "name it in data.regression"),
        ("--label click --set data.regression=seconds", "add it to --label"),
        ("--label click,like --set data.losses.like=huber", "not in data.regression"),
        (
            "--set data.regression=seconds --set data.losses.seconds=l1",
            "squared, huber and poisson",
        ),
        ("--label click,like --set data.label_weights.like=-1", "above 0"),
        ("--label click,like --set data.categories=like", "both data.label and"),
        ("--set data.regression=seconds --set data.keep_negatives=0.5", "first label of 0 or 1"),
        ("--set data.regression=seconds --model gru", "first label of 0 or 1"),
        ("--label click --model esmm", "two or more labels"),
        ("--label buy,click --model esmm", "needs a funnel"),
    ],
)
def test_labels_that_cannot_be_trained_on(options, cause, desk):
    log = desk.write_rows("log.csv", shop(500, 1)[0])
    assert cause in refusal("train", "--data", log, "--out", desk.model, *options.split())


def test_a_negative_count_names_its_line(desk):
    log = desk.write("log.csv", ["n,c", "1,a", "3,b", "-2,a"])
    job = settings("data.regression=n", "data.losses.n=poisson")
    done = attempt(PROGRAM, *desk.training(log, *job))
    assert 'log.csv:4:1: label is "-2"' in done.stderr


def test_a_warm_start_does_not_give_one_label_anothers_output(desk):
    desk.train(
        desk.write_rows("log.csv", shop(3000, 1)[0]), *labelled("click", "like"), name="mmoe"
    )
    again = ["train", "--data", desk.write_rows("later.csv", shop(3000, 2)[0]), "--overwrite"]
    again += ["--init-from", desk.model, "--out", desk.folder / "next"]
    assert ", and 0 of this tower's" in attempt(PROGRAM, *again, "--label", "like,click").stderr
    assert ", and 0 of this tower's" not in attempt(PROGRAM, *again).stderr


def test_later_labels_are_checked_as_the_first_is(desk):
    rows = [row | {"paid": 9 * row["like"], "never": 0} for row in shop(3000, 1)[0]]
    log = desk.write_rows("log.csv", rows)
    both = ["--label", "click,like", *settings("data.columns=a,b,paid")]
    assert desk.inspect(log, *both)["leaks"] == ["paid"]
    assert '"never" is 0' in refusal(*desk.training(log, *labelled("click", "never")))


def test_a_study_goes_by_the_total_loss(desk):
    rows = [row | {"buy": row["buy"] if row["click"] else None} for row in shop(2000, 1)[0]]
    study = ["compare", "--data", desk.write_rows("log.csv", rows), "--out", desk.folder / "study"]
    study += [
        *labelled("click", "buy"),
        *SMALL,
        "--seeds",
        1,
        "--epochs",
        1,
        "--models",
        "esmm,mmoe",
    ]
    assert "cannot be compared" in clickmill(*study)
    result = json.loads(clickmill(*study, "--json"))["results"][0]
    assert result["logloss"] == result["runs"][0]["test"]["total_loss"]
