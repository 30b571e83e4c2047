"""predict --keep."""

import csv
import gzip
import io

import pytest
from support import (
    PROGRAM,
    attempt,
    clickmill,
    refusal,
    settings,
    shop_rows,
    train,
    write_csv,
)


@pytest.mark.parametrize("name", ["fm", "gru"])
def test_cells_stay_beside_their_rows(name, log, tmp_path):
    own = settings("sequence.key=user", "data.unique=order") if name == "gru" else []
    model = tmp_path / "model"
    train(name, log, model, *own)
    rows = shop_rows(9000, 2)
    odd = {1: 'a,"b"\nc', 2: "007", 3: "-5", 4: "=1+1", 5: "caf\udce9", 6: "o2-0", 7: ""}
    for i, cell in odd.items():
        rows[i]["order"] = cell
    rows[4000]["size"] = "big"
    rows[6000].pop("label")
    rows[-1].pop("label")
    data = write_csv(tmp_path / "new.csv", rows)
    packed = tmp_path / "new.csv.gz"
    packed.write_bytes(gzip.compress(data.read_bytes()))

    command = ["predict", model, "--threads", 1, *settings("data.max_bad_rows=3")]
    plain = clickmill(*command, "--data", data).split()
    expected = [[row["order"], str(row["user"]), p] for row, p in zip(rows, plain, strict=True)]
    expected[4][0] = "'=1+1"
    expected[6000] = expected[-1] = ["", "", "nan"]
    assert expected[4000][2] == "nan"
    for source in ([data], [packed, "--workers", 3]):
        text = clickmill(*command, "--data", *source, "--keep", "order,USER", "--name", "click")
        assert list(csv.reader(io.StringIO(text))) == [["order", "USER", "click"], *expected]


def test_a_changed_cell_is_told_and_can_be_had_as_it_was(model, tmp_path):
    data = write_csv(tmp_path / "new.csv", [{**shop_rows(1, 2)[0], "order": "-x1Q"}])
    command = ["predict", "--keep", "order", model, "--data", data]
    assert "1 cell that" in attempt(PROGRAM, *command).stderr
    assert "\n-x1Q,0." in clickmill(*command, "--verbatim")


def test_wrong_names_are_refused(model, log):
    assert "did you mean order?" in refusal("predict", model, "--data", log, "--keep", "ordr")
    assert "--name" in refusal(
        "predict", model, "--data", log, "--keep", "label", "--name", "label"
    )
