import pytest

import verify
from tests.junk import failures, undocumented


def test_junk_is_refused_by_name():
    found = list(failures(verify.diff, {"contract": "refund"}, skip=["builds", "pool"]))
    assert (found, undocumented(verify.diff)) == ([], [])


@pytest.mark.parametrize("junk", [None, 3, [1, 2], {"f": 1, "g": 2}, {1: "a.py", 2: "b.py"}, b"a", [["a"]], "\0"])
def test_builds_and_pools_are_paths(junk):
    with pytest.raises(verify.InputError, match=r"^builds: expected"):
        verify.diff("refund", junk)
    with pytest.raises(verify.InputError, match=r"^pool: expected"):
        verify.diff("refund", pool=[junk])


def test_a_name_that_is_too_long_is_no_folder():
    with pytest.raises(verify.InputError, match="no such folder"):
        verify.diff("a/" + "b" * 5000, ["a.py", "b.py"])
