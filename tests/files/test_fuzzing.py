import random

import pytest

from tests.files import fuzzing


@pytest.mark.parametrize("name", fuzzing.targets(None))
def test_damaged_input_is_read_or_cleanly_refused(name, tmp_path):
    target = fuzzing.targets(tmp_path)[name]
    outcomes = {target(random.Random(seed)) for seed in range(200 if name == "certificate" else 60)}
    assert False in outcomes
