import json

import pytest

from tests.costs.test_bills import PRICES
from verify import costs


@pytest.fixture
def bill(tmp_path):
    """Charge files with these contents. A list is written as JSON Lines."""

    def bill(*files, prices=PRICES, **options):
        paths = [tmp_path / f"run{number}" for number in range(len(files))]
        for path, content in zip(paths, files, strict=True):
            content = "\n".join(map(json.dumps, content)) if isinstance(content, list) else content
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return costs.trace(paths, prices=prices, **options)

    return bill
