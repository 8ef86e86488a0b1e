"""Assertions for test suites."""

from inspect import signature
from typing import Any

from verify.errors import InputError, quoted, suggestion
from verify.exact import Number
from verify.interfaces.live import values
from verify.interfaces.reading import Model
from verify.interfaces.testers.certification import Certification
from verify.interfaces.testers.certifying import certify

__all__ = ["assert_composable", "same_value"]


def assert_composable(
    subject: Model, *, epsilon: Number = "0.01", delta: Number = "1e-6", **options: Any
) -> Certification:
    """Fail unless the subject is certified to be within `epsilon` of a record.

    No fault is ever found in a record. The samples are seeded, so the same call makes the same writes.

    Parameters
    ----------
    subject : Subject, Interface, dict, str or path
        Whatever `verify.certify` takes.
    epsilon : number
        The distance to stay below, between 0 and 1.
    delta : number
        The greatest chance of letting a subject at distance `epsilon` or more through, between 0 and 1.
    **options
        Further keywords of `verify.certify`, such as `run_mean` or `seed`.

    Returns
    -------
    Certification
        Its verdict is "certified". Its `state_covers` lists the fields of an object that this speaks of.

    Raises
    ------
    AssertionError
        If a fault is found, with Python that shows it. Also if none is found but no theorem certifies that.
    InputError
        If the subject or an argument is bad.

    Examples
    --------
    >>> import argparse, verify
    >>> subject = verify.Subject.from_attributes(lambda: argparse.Namespace(debug=False), debug=bool)
    >>> assert_composable(subject).state_covers
    ('debug',)
    """
    __tracebackhide__ = True
    if unknown := options.keys() - (known := signature(certify).parameters.keys() - {"model"}):
        raise InputError(f"there is no option {quoted(min(unknown))}{suggestion(min(unknown), known)}")
    result = certify(subject, epsilon=epsilon, delta=delta, **options)
    if result.witness:
        script = "".join(f"    {line}\n" for line in result.witness.script.split("\n"))
        raise AssertionError(f"not composable: {result.witness.message}.\n\nTo see it:\n\n{script}")
    if result.verdict != "certified":
        raise AssertionError(f"no fault was found, but nothing is certified: {result.reason}.")
    return result


def same_value(one: object, other: object) -> bool:
    """Compare a reading with a value as the testers do. Their scripts use this where `==` does not serve.

    Parameters
    ----------
    one, other : object
        Any two values.

    Returns
    -------
    bool
        Whether they are equal. NaN equals itself, and an array equals any array, list or tuple with the same items.

    Raises
    ------
    Exception
        What an array's own `tolist` raises is passed on. An `==` that raises is not.

    Examples
    --------
    >>> import numpy as np
    >>> same_value(np.array([1, 2]), [1, 2]), same_value(np.zeros(2), np.zeros(3))
    (True, False)
    """
    return values.same_value(one, other)
