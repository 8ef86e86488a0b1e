"""The public calls of `verify.costs` describe themselves, and refuse junk by name."""

import inspect
import re

import numpy as np
import pytest

from verify import InputError, costs

CHAIN = {"steps": 3, "error": "5%"}
JUNK = [object(), print, b"5", [[1]], ["m=3,15"], {"a": [1]}, {0.5}, "junk", float("nan"), -1, 1j, None]


@pytest.fixture
def calls(tmp_path):
    (path := tmp_path / "calls.csv").write_text("kind,correct\nmodel,true\n")
    planned = CHAIN | {"failure": "50%", "drift": False}
    return {
        "checkpoint": CHAIN | {"check_cost": 1},
        "retry": CHAIN | {"check_cost": 1},
        "joint": CHAIN | {"check_cost": 1, "segment_check_cost": 1},
        "vote": CHAIN | {"failure": "1%"},
        "plan": planned,
        "traffic": {"steps": 3, "block_tokens": 5},
        "trace": {"path": path},
        "validate": {"forecast": costs.plan(**planned), "runs": path},
    }


@pytest.mark.parametrize("name", [name for name in costs.__all__ if name.islower()])
def test_junk_in_any_parameter_is_refused_by_name(name, calls):
    function = getattr(costs, name)
    for parameter in inspect.signature(function).parameters.values():
        for junk in JUNK:
            if junk is None and parameter.default is not parameter.empty:
                continue
            if junk == -1 and "bool" in str(parameter.annotation):  # any integer is true or false
                continue
            with pytest.raises(InputError, match=rf"^({parameter.name}|junk|m=3,15): "):  # a path is named by itself
                function(**calls[name] | {parameter.name: junk})


def test_files_to_write_are_paths():
    plan = costs.plan(**CHAIN, failure="50%", drift=False)
    for write in (plan.save, plan.plot, costs.traffic(3, 5).plot):
        with pytest.raises(InputError, match=r"^path: "):
            write(3)


def test_arrays_and_generators_are_rates():
    listed = costs.checkpoint(None, [0.1, 0.5], 1).expected_cost
    assert costs.checkpoint(None, np.array([0.1, 0.5]), 1).expected_cost == listed
    assert costs.checkpoint(None, iter([0.1, 0.5]), 1, hazard=np.array([0, 0.5])).expected_cost == listed
    assert costs.checkpoint(2, np.array(0.5), 1).expected_cost == 8


@pytest.mark.parametrize("name", costs.__all__)
def test_each_public_name_is_documented(name):
    thing = getattr(costs, name)
    text = inspect.getdoc(thing)
    sections = set(re.findall(r"^(\w+)\n-+$", text, re.MULTILINE))
    assert "Examples" in sections
    if inspect.isfunction(thing):
        assert sections >= {"Parameters", "Returns", "Raises"}
        assert re.findall(r"^(\w+) : ", text, re.MULTILINE) == list(inspect.signature(thing).parameters)
