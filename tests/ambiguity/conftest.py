import pytest

from tests.ambiguity.bench import Bench


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


@pytest.fixture
def unexplained(monkeypatch):
    """Leave witnesses as they are, which saves a test of the figures most of its time."""
    monkeypatch.setattr("verify.ambiguity.splits.MAX_WITNESSES", 0)
