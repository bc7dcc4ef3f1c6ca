from contextlib import closing

import pytest

from tests.support.crawling import Crawler


@pytest.fixture
def crawler():
    with closing(Crawler()) as crawler:
        yield crawler
