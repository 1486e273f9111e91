import pytest

import evoboard
from report_runs import SMALL, TANK


@pytest.fixture(scope="session")
def cart(tmp_path_factory):
    return evoboard.evolve("cart", out=tmp_path_factory.mktemp("runs") / "cart", **SMALL)


@pytest.fixture
def tank(tmp_path):
    (tmp_path / "tank.py").write_text(TANK)
    return evoboard.evolve(tmp_path / "tank.py", out=tmp_path / "run", **SMALL)
