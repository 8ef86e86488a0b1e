"""Assertions for test suites."""

from typing import Any

from verify.exact import Number
from verify.interfaces.reading import Model
from verify.interfaces.testers.certification import Certification
from verify.interfaces.testers.certifying import certify

__all__ = ["assert_composable"]


def assert_composable(
    subject: Model, *, epsilon: Number = "0.01", delta: Number = "1e-6", **options: Any
) -> Certification:
    """Fail unless the subject is certified to be within `epsilon` of a record. Options are those of `verify.certify`.

    A record always passes, and the same call always does the same. A pass that certifies nothing fails too.
    """
    __tracebackhide__ = True
    result = certify(subject, epsilon=epsilon, delta=delta, **options)
    if result.witness:
        script = "".join(f"    {line}\n" for line in result.witness.script.split("\n"))
        raise AssertionError(f"not composable: {result.witness.message}.\n\nTo see it:\n\n{script}")
    if result.verdict != "certified":
        raise AssertionError(f"no fault was found, but nothing is certified: {result.reason}.")
    return result
