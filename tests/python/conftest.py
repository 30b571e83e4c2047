import pytest
from support import SHOP, SMALL, clickmill, shop_rows, write_csv


@pytest.fixture(scope="session")
def log(tmp_path_factory):
    return write_csv(tmp_path_factory.mktemp("log") / "train.csv", shop_rows(4000, 1))


@pytest.fixture(scope="session")
def model(log):
    """A deepfm that no test may change."""
    out = log.parent / "model"
    clickmill("train", "--model", "deepfm", "--data", log, *SHOP, *SMALL, "--out", out)
    return out
