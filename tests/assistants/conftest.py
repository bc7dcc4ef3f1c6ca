import pytest

from tests.support.handbook import handbook
from tests.support.web import filled_engine, served


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("assistants") / "data"


@pytest.fixture(scope="session")
def engine(folder):
    with filled_engine(folder, handbook(), regions=("a", "b", "c")) as engine:
        yield engine


@pytest.fixture(scope="session")
def web(engine):
    with served(engine.node) as caller:
        yield caller
