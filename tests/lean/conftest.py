import os

import pytest

from verify.lean import building


@pytest.fixture(scope="session")
def lean():
    """Tests that need Lean take this, and are marked slow. `.ci/run` requires Lean; elsewhere they skip without it."""
    if not building.is_installed() and not os.environ.get("VERIFY_REQUIRE_LEAN"):
        pytest.skip("Lean is not installed")
