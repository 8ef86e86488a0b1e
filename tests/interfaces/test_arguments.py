"""Junk in any parameter is an InputError that names it, and each parameter is documented."""

import inspect
import re
from argparse import Namespace

import numpy as np
import pytest

import verify
from verify.testing import assert_composable

JUNK = [object(), [[]], {3: ...}, b"\xff", float("nan"), -7.5, np.zeros((2, 2))]
ON = {"on": (lambda box: box.on, lambda box, on: setattr(box, "on", on))}
GUARANTEE = {"epsilon": "0.5", "delta": "0.5"}


def new():
    return Namespace(on=False)


SUBJECT = verify.Subject(new, ON)
CALLS = {
    verify.certify: {"model": "record", **GUARANTEE},
    verify.budget: {"variables": 2, **GUARANTEE},
    verify.read_interface: {"model": "record"},
    verify.write_interface: {"model": "record", "path": "never-written.json"},
    verify.Subject: {"new": new, "variables": ON},
    verify.Subject.from_attributes: {"new": new, "attributes": {"on": bool}},
    verify.Subject.from_table: {"model": "record"},
    SUBJECT.make: {},
    SUBJECT.read: {"thing": new(), "name": "on"},
    SUBJECT.write: {"thing": new(), "name": "on", "value": True},
    SUBJECT.values: {"name": "on"},
    SUBJECT.with_options: {},
    assert_composable: {"subject": "record"},
}


@pytest.mark.parametrize("function", CALLS, ids=lambda function: function.__name__)
def test_each_parameter_is_documented_and_refuses_junk(function):
    text, parameters = inspect.getdoc(function), inspect.signature(function).parameters
    assert all(f"{section}\n---" in text for section in ("Parameters", "Raises", "Examples"))
    for name, parameter in parameters.items():
        assert re.search(rf"^\**{name}\b", text, re.MULTILINE), name
        if parameter.kind is parameter.VAR_KEYWORD or name in ("thing", "value"):  # those are the user's own
            continue
        for junk in JUNK + [None] * (parameter.default is parameter.empty):
            given = CALLS[function] | {name: junk}
            first = [given.pop(key) for key in parameters if parameters[key].kind is parameter.POSITIONAL_ONLY]
            named = {"subject": "model", "variables": "variable"}.get(name, name.replace("_", "[ _]"))
            with pytest.raises(verify.InputError, match=named):
                function(*first, **given)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: assert_composable("record", run_men=1), "did you mean 'run_mean'"),
        (lambda: SUBJECT.with_options(stat=str), "'stat' is none of"),
        (lambda: SUBJECT.with_options(state=3), "state: "),
        (lambda: verify.Subject.from_attributes(new), "name at least one"),
        (lambda: verify.Subject.from_attributes(new, on=3), "'on': list its values"),
        (lambda: verify.budget(2, **GUARANTEE).plot(3), "path: "),
    ],
)
def test_other_bad_arguments(call, message):
    with pytest.raises(verify.InputError, match=message):
        call()
