"""What --init-from and --resume keep, and which rows they refuse to be tested on."""

import gzip
import os
import random
import shutil
import signal
import subprocess
import tarfile
import tomllib

import pytest
from support import DEADLINE, PROGRAM, ROOT, attempt, random_log, refusal, settings, wait_until

LOG = random_log(4000, 1)


def saved_settings(model):
    newest = max(model.glob("checkpoint-*/settings.toml"), key=lambda path: path.stat().st_mtime_ns)
    return tomllib.loads(newest.read_text())


def test_every_setting_is_inherited_and_changes_are_named(desk):
    given = ["table.rate=0.07", "tower.rate=0.004", "table.l2=0.001", "table.min_count=3"]
    given += ["data.keep_negatives=0.5", "train.batch=32", "train.patience=4", "model.dim=5"]
    desk.train(LOG, *settings(*given), name="fm")
    before = saved_settings(desk.model)
    day = desk.write("day.csv", random_log(4000, 2))
    more = ["--init-from", desk.model, *settings("tower.l2=0.01")]
    done = attempt(PROGRAM, *desk.training(day, *more, name=None))
    after = saved_settings(desk.model)
    changed = {f"{s}.{k}" for s in after for k in after[s] if after[s][k] != before[s].get(k)}
    assert changed == {"data.train", "data.label", "train.init_from", "tower.l2"}
    assert [line.split()[0] for line in done.stderr.splitlines() if "is now" in line] == [
        "tower.l2"
    ]


def test_what_was_chosen_for_other_rows_is_chosen_again(desk):
    assert desk.train(LOG, *settings("split.valid=0.2", "table.rate=0.1"), name="fm")["epochs"] > 1
    more = ["--init-from", desk.model, *settings("table.optimizer=sgd")]
    assert desk.train(random_log(4000, 2), *more, name=None)["epochs"] == 1
    assert "rate" not in saved_settings(desk.model)["table"]


def test_a_column_that_the_source_left_out_stays_out_unless_it_is_named(desk):
    desk.train(LOG, *settings("data.ignore=id"))
    desk.train(LOG, "--init-from", desk.model, *settings("data.ignore="))
    assert list(desk.kinds()) == ["colour"]
    desk.train(LOG, "--init-from", desk.model, *settings("data.categories=id"))
    assert list(desk.kinds()) == ["colour", "id"]


def shop_log(count, seed, columns):
    """The label is the XOR of a and b, which only a trained tower can see, or else follows c."""
    rng = random.Random(seed)
    lines = [",".join(["label", *columns])]
    for _ in range(count):
        row = {name: rng.randrange(6) for name in ("noise", "a", "b", "c", "more")}
        chance = 0.1 + 0.6 * ((row["a"] + row["b"]) % 2) + 0.2 * (row["c"] % 2)
        lines.append(",".join([str(int(rng.random() < chance)), *(f"v{row[c]}" for c in columns)]))
    return lines


@pytest.mark.parametrize(
    ("columns", "options", "read"),
    [
        ("noise a b c", [], "noise a b c"),
        ("a b", [], "a b"),
        ("a b c", [], "c a b"),
        ("noise a b", ["data.ignore=noise"], "a b"),
    ],
)
def test_columns_are_added_and_dropped_and_the_tower_keeps_the_rest(desk, columns, options, read):
    crosses = settings("data.crosses=noise*a", "data.categories=noise")
    desk.train(shop_log(30_000, 1, ["noise", "a", "b"]), *crosses, name="gated-wide-deep")
    test = desk.write("test.csv", shop_log(3000, 3, columns.split()))
    frozen = settings("tower.rate=0", "table.rate=1e-9", *options)
    more = ["--init-from", desk.model, "--test", test, *frozen]
    assert desk.train(shop_log(500, 2, columns.split()), *more, name=None)["test"]["auc"] > 0.75
    assert list(desk.kinds()) == read.split()


@pytest.mark.parametrize(
    ("first", "second", "leaks"),
    [
        (["split.test=0.2"], ["split.test=0.2"], False),
        (["split.test=0.2"], ["split.test=0.1"], False),
        (["split.test=0.2"], ["split.test=0.3"], True),
        (["split.test=0.2"], ["split.test=0.2", "split.seed=2"], True),
        (["split.test=0.2"], ["split.test=0.2", "split.valid=0.1"], True),
        (["split.test=0.2"], ["split.test=0.2", "split.by=position"], True),
        ([], ["split.test=0.2"], True),
        (["data.limit=3000"], ["split.test=0.25", "split.by=position"], False),
        (["data.limit=3001"], ["split.test=0.25", "split.by=position"], True),
        (
            ["split.column=day", "split.test_from=5"],
            ["split.column=day", "split.test_from=6"],
            False,
        ),
        (
            ["split.column=day", "split.test_from=5"],
            ["split.column=day", "split.test_from=4"],
            True,
        ),
    ],
)
def test_a_test_on_rows_that_the_source_trained_on(desk, first, second, leaks):
    lines = [f"{line},{i // 500 if i else 'day'}" for i, line in enumerate(LOG)]
    desk.train(lines, *settings(*first))
    desk.train(
        [lines[0], *(f"{line},1" for line in random_log(99, 2)[1:])], "--init-from", desk.model
    )
    again = desk.training(
        desk.write("copy.gz", lines), "--init-from", desk.model, *settings(*second)
    )
    done = attempt(PROGRAM, *again)
    assert (done.returncode, "was trained on" in done.stderr) == (2 if leaks else 0, leaks)


@pytest.mark.parametrize("change", ["a new column", "no first row", "shuffled", "a part as --test"])
def test_trained_rows_are_recognised_in_another_file(desk, change):
    desk.train(LOG, *settings("split.test=0.2"))
    lines = {
        "a new column": [f"{line},{i % 7 if i else 'more'}" for i, line in enumerate(LOG)],
        "no first row": [LOG[0], *LOG[2:]],
        "shuffled": [LOG[0], *random.Random(1).sample(LOG[1:], 4000)],
    }.get(change)
    part = ["--test", desk.write("part.csv", [LOG[0], *LOG[3000:]])]
    more = settings("split.test=0.2") if lines else part
    again = desk.training(
        lines or random_log(999, 2, first_id=9000), "--init-from", desk.model, *more
    )
    assert "was trained on" in refusal(*again)


def test_a_source_of_format_2_is_not_tested_on_its_own_log(desk):
    with tarfile.open(ROOT / "tests" / "fixtures" / "models-format-2.tar.gz") as archive:
        archive.extractall(desk.folder)
    more = ["--init-from", desk.folder / "fm", *settings("split.test=0.2")]
    assert "was trained on" in refusal(*desk.training(desk.folder / "log.csv", *more, name=None))


def test_new_rows_that_repeat_old_ones_by_chance_are_no_leak(desk):
    for users in (30, 300, 3000):
        rng = random.Random(users)
        lines = [
            f"{rng.randrange(2)},u{rng.randrange(users)},s{rng.randrange(5)}" for _ in range(9000)
        ]
        desk.train(["label,user,site", *lines[:6000]])
        test = desk.write("test.csv", ["label,user,site", *lines[6000:]])
        assert desk.train(desk.folder / "log.csv", "--init-from", desk.model, "--test", test)


def test_rows_that_were_added_to_a_file_are_new(desk):
    desk.train(LOG)
    longer = [*LOG, *random_log(1000, 2, first_id=4000)[1:]]
    more = ["--init-from", desk.model, *settings("split.by=position")]
    assert "was trained on" in refusal(*desk.training(longer, *more, *settings("split.test=0.3")))
    assert desk.train(longer, *more, *settings("split.test=0.2"))["test"]["rows"] == 1000


def test_a_random_split_is_the_same_for_any_size_and_compression(desk):
    lines = [f"{line},{'x' * 700}" for line in random_log(100_000, 1)]
    lines[5000:5000] = ["", ",,,", lines[0]]
    plain = desk.write("large.csv", lines)
    assert plain.stat().st_size > 64 << 20
    split = settings("split.test=0.1", "data.columns=colour")
    tests = [desk.train(log, *split)["test"] for log in (plain, desk.write("large.gz", lines))]
    assert len({(test["rows"], test["click_rate"]) for test in tests}) == 1


def started(desk, log, *more):
    """A job that has saved a checkpoint, and is far from its end."""
    words = [PROGRAM, *desk.training(log, "--epochs", 10**6, *more)]
    job = subprocess.Popen([str(word) for word in words], stderr=subprocess.PIPE, text=True)
    wait_until((desk.model / "clickmill.resume").exists)
    return job


@pytest.mark.parametrize("change", ["grows", "is replaced"])
def test_a_job_stops_if_its_file_changes(desk, change):
    log = desk.write("log.csv", LOG)
    job = started(desk, log)
    try:
        if change == "grows":
            with open(log, "a") as file:
                file.write("1,r,c0\n")
        else:
            os.replace(desk.write("other.csv", random_log(4000, 2)), log)
        assert "changed while the job ran" in job.communicate(timeout=DEADLINE)[1]
        assert job.returncode == 2 and not (desk.model / "clickmill.model").exists()
    finally:
        job.kill()


def test_resume_knows_its_validation_rows(desk):
    valid = random_log(900, 2)
    desk.train(LOG, "--valid", desk.write("valid.csv", valid))
    log, flipped = desk.folder / "log.csv", [*valid[:99], *(f"1{line[1:]}" for line in valid[99:])]
    assert desk.train(log, "--resume", "--valid", desk.write("valid.gz", valid))
    again = desk.training(log, "--resume", "--valid", desk.write("valid.gz", flipped))
    assert "not the same" in refusal(*again)


def test_resume_knows_its_rows(desk):
    log = desk.write("log.csv", LOG)
    job = started(desk, log)
    job.send_signal(signal.SIGINT)
    job.communicate(timeout=DEADLINE)
    resume = ["--resume", "--epochs", 1]
    flipped = [*LOG[:100], *(f"{1 - int(line[0])}{line[1:]}" for line in LOG[100:])]
    recoloured = [*LOG[:100], *(line.replace(",c", ",colour") for line in LOG[100:])]
    for name, lines in (("a.csv", flipped), ("b.gz", flipped), ("c.csv", recoloured)):
        assert "not the same" in refusal(*desk.training(desk.write(name, lines), *resume))
    assert desk.train(shutil.copy(log, desk.folder / "copy.csv"), *resume)
    (desk.folder / "copy.gz").write_bytes(gzip.compress(log.read_bytes()))
    assert desk.train(desk.folder / "copy.gz", *resume)
