"""A bad run never replaces a good model, and one that does can be undone."""

import fcntl
import json
import os
import random
import subprocess

import pytest
from support import PROGRAM, Server, attempt, clickmill, random_log, refusal, settings, wait_until

LOG = random_log(5000, 1)
FLIPPED = random_log(5000, 2, lambda colour: 0.9 - 0.2 * colour)
NEW = ["id,colour", "r1,c0", "r2,c4"]


def expect_not_published(desk, arguments, cause):
    before = desk.predict(NEW)
    done = attempt(PROGRAM, *arguments)
    assert (done.returncode, done.stdout) == (1, ""), done.stderr
    assert "not published" in done.stderr and cause in done.stderr
    assert desk.predict(NEW) == before


@pytest.mark.parametrize("split", [[], ["split.valid=0.2"]])
def test_a_model_that_is_worse_than_a_constant(desk, split):
    desk.train(LOG)
    wild = settings("table.rate=1e6", "train.epochs=2", *split)
    expect_not_published(desk, desk.training(LOG, *wild, name="fm"), "a constant prediction")
    desk.train(
        desk.folder / "log.csv", *wild, "--resume", *settings("train.check=false"), name="fm"
    )
    assert desk.inspect()["model"] == "fm"


def test_a_model_that_is_worse_than_its_source(desk):
    desk.train(LOG)
    more = [
        "--init-from",
        desk.model,
        "--valid",
        desk.write("valid.csv", random_log(3000, 3, first_id=10**6)),
    ]
    noise = random_log(20_000, 4, lambda colour: 0.4 + 0.05 * colour)
    expect_not_published(desk, desk.training(noise, *more), f"that of {desk.model}")
    no_colour = [line.rpartition(",")[0] for line in random_log(5000, 5)]
    expect_not_published(desk, desk.training(no_colour, *more), f"that of {desk.model}")
    assert desk.train(random_log(5000, 5), *more)["valid"]["auc"] > 0.75


def test_broken_labels_with_no_validation_rows(desk):
    desk.train(LOG)
    one_click = [*random_log(4000, 2, lambda colour: 0), "1,r,c0"]
    expect_not_published(desk, desk.training(one_click, "--init-from", desk.model), "")
    few_clicks = random_log(40_000, 2, lambda colour: 0.01 * colour)
    expect_not_published(desk, desk.training(few_clicks, "--init-from", desk.model), "click rate")
    test = desk.write("test.csv", random_log(3000, 3))
    expect_not_published(desk, desk.training(FLIPPED, "--test", test), "backwards")


@pytest.mark.parametrize("label", [0, 1])
def test_rows_of_one_class(desk, label):
    desk.train(LOG)
    day = random_log(60_000, 2, lambda colour: label)
    assert f"label is {label}" in refusal(*desk.training(day, "--init-from", desk.model))
    assert desk.train([*day, f"{1 - label},r,c0"])["rows"] == 60_001


@pytest.mark.parametrize("clicks_first", [True, False])
def test_a_long_compressed_log_that_is_sorted_by_label(desk, clicks_first):
    lines = [f"1,c1,{'x' * 300}"] * 60_000 + [f"0,c1,{'x' * 300}"] * 300_000
    log = desk.write("log.gz", ["label,colour,note", *lines[:: 1 if clicks_first else -1]])
    assert "sorted by label" in refusal(*desk.training(log))


@pytest.mark.parametrize("name", ["ladder", "gated-wide-deep", "finalnet", "finalmlp"])
@pytest.mark.parametrize(("rows", "rare"), [(300, 0), (3000, 0.002), (20_000, 0.0003)])
def test_batch_norm_on_a_nearly_constant_column(desk, name, rows, rare):
    rng = random.Random(1)
    lines = [
        f"{int(rng.random() < 0.3)},{'b' if rng.random() < rare else 'a'}" for _ in range(rows)
    ]
    desk.train(["label,x", *lines], *settings("model.width=64", "split.valid=0.2"), name=name)
    assert desk.predict(["x", "a"]) == pytest.approx([0.3], abs=0.03)


def test_rollback(desk):
    desk.train(LOG)
    assert "no previous model" in refusal("rollback", desk.model)
    good = desk.predict(NEW)
    desk.train(FLIPPED)
    bad = desk.predict(NEW)
    rows = [{"id": "r1", "colour": "c0"}]
    with Server(desk.model) as server:
        clickmill("rollback", desk.model)
        wait_until(lambda: server.predict(rows) == pytest.approx(good[:1]))
    assert desk.predict(NEW) == good != bad
    clickmill("rollback", desk.model)
    assert desk.predict(NEW) == bad
    (desk.model / "clickmill.model").write_text("damaged")
    clickmill("rollback", desk.model)
    assert desk.predict(NEW) == good


def test_a_rollback_that_was_killed_loses_no_model(desk):
    desk.train(LOG)
    desk.train(FLIPPED)
    newer = desk.predict(NEW)
    (desk.model / "clickmill.model").rename(desk.model / "clickmill.leaving")
    (desk.model / "clickmill.previous").rename(desk.model / "clickmill.model")
    clickmill("rollback", desk.model)
    assert desk.predict(NEW) == newer


def test_a_model_that_another_host_holds_is_removed_only_later(desk):
    desk.train(LOG)
    (first,) = desk.model.glob("checkpoint-*")
    with Server(desk.model), open(first / "settings.toml", "r+") as mark:
        pytest.raises(BlockingIOError, fcntl.flock, mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
    with open(first / "settings.toml") as mark:
        fcntl.flock(mark, fcntl.LOCK_SH)
        for _ in range(3):
            desk.train(LOG)
        assert (first / "tower").exists()
    desk.train(LOG)
    assert len(list(desk.model.glob("checkpoint-*"))) == 2 and not first.exists()


def test_the_folders_lock_is_on_a_regular_file(desk):
    desk.model.mkdir()
    with open(desk.model / "clickmill.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another job" in refusal(*desk.training(LOG))
    desk.train(LOG)
    assert not (desk.model / "clickmill.lock").exists()


def test_tasks_of_srun_that_cannot_find_each_other(desk):
    arguments = desk.training(LOG)
    assert "--mpi=pmix" in refusal(*arguments, env=os.environ | {"SLURM_STEP_NUM_TASKS": "4"})
    assert json.loads(clickmill(*arguments, env=os.environ | {"SLURM_STEP_NUM_TASKS": "1"}))


@pytest.mark.parametrize("asked", [False, True])
def test_the_binding_of_open_mpi_5_is_undone_unless_it_was_asked_for(desk, asked):
    """A rank of version 4, with the one CPU and the variables that version 5 gives it."""
    cpus = os.sched_getaffinity(0)
    rank = ["sh", "-c", 'echo $$ > "$0"; exec "$@"', desk.folder / "pid"]
    rank += ["env", "-u", "OMPI_MCA_hwloc_base_binding_policy", "PRTE_LAUNCHED=1"]
    rank += ["OMPI_MCA_hwloc_base_binding_policy=core"] if asked else []
    rank += ["taskset", "-c", min(cpus), PROGRAM, *desk.training(LOG, "--epochs", 10**6)]
    mpirun = ["mpirun", "--allow-run-as-root", "--bind-to", "none", "-np", 1]
    with subprocess.Popen([str(word) for word in mpirun + rank], stderr=subprocess.DEVNULL) as job:
        try:
            wait_until((desk.model / "clickmill.resume").exists)
            own = os.sched_getaffinity(int((desk.folder / "pid").read_text()))
            assert own & cpus == ({min(cpus)} if asked else cpus)
        finally:
            job.terminate()
