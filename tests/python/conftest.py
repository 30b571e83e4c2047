import pytest
from support import Desk, shop_rows, train, write_csv


@pytest.fixture(scope="session")
def log(tmp_path_factory):
    return write_csv(tmp_path_factory.mktemp("log") / "train.csv", shop_rows(4000, 1))


@pytest.fixture(scope="session")
def model(log):
    """A deepfm that no test may change."""
    out = log.parent / "model"
    train("deepfm", log, out)
    return out


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)
