"""The fixture `kafka`, which pytest finds by itself."""

from collections.abc import Iterator
from contextlib import closing

import pytest

from brokerlab import Cluster


@pytest.fixture
def kafka() -> Iterator[Cluster]:
    """Three brokers for this test alone."""
    with closing(Cluster()) as cluster:
        yield cluster
