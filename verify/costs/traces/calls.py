"""A call, as every format of trace gives it."""

import re
from datetime import UTC, datetime
from decimal import Decimal
from enum import Enum
from typing import Any, NamedTuple

from verify.errors import InputError, quoted

TOKENS = ("input_tokens", "output_tokens", "cached_tokens", "cache_write_tokens")
NO_TOKENS = (None,) * len(TOKENS)
_GROUPED = re.compile(r"\d{1,3}(?:[,\s]\d{3})+")
_YES = "1 true yes y pass passed accept accepted correct ok relevant"
_NO = "0 false no n fail failed reject rejected incorrect wrong not_relevant irrelevant"
_TRUTHS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)


class Shortfall(str):
    """A note that names a reason why the cost is only "at least" its figure."""


class Part(Enum):
    """How cached tokens stand to the count of input, or reasoning tokens to that of output."""

    INSIDE = "the count includes them"
    OPEN = "the record does not tell"
    OUTSIDE = "the record shows that its count left them out, and they have been added"
    ADDED = "other calls of the model show that, and they have been added"


class Detail(NamedTuple):
    """What only some records tell of a call."""

    response: str = ""  # the id that the provider gave it
    provider: str = ""
    service: str = ""  # a tier with prices of its own, such as batch or priority
    reasoning: int = 0
    parts: tuple[Part, Part] = (Part.INSIDE, Part.INSIDE)  # of input and of output
    adds_up: bool = False  # whether the record has a total, which is its input plus its output
    units: tuple[tuple[str, int], ...] = ()  # what may have a rate of its own, such as audio, as genai-prices names it
    calls: int = 1
    summed: bool = False  # whether the counts may be those of several calls
    evaluations: tuple[str, ...] = ()  # the names of its verdicts
    form: str = "span"  # or row, or response: another program wrote each, with conventions of its own


PLAIN = Detail()


class Call(NamedTuple):
    """A count that is None is unknown. Input tokens include the cached ones, and output tokens the reasoning.

    `kind` is model, verifier or tool; or judge, for a model that a verifier asks, which brings tokens and is no
    call of its own; or embedding, a model call that nobody judges; or rest, for what a span holds beyond those
    beneath it.
    """

    kind: str
    model: str
    tokens: tuple[int | None, ...]  # as in TOKENS
    chain: object
    step: str
    accepted: bool | None
    correct: bool | None
    segment: bool  # whether a verifier judges a whole segment
    time: int = 0  # in nanoseconds since 1970; 0 if unknown
    detail: Detail = PLAIN

    @property
    def cached(self) -> int:
        """The tokens that were read from a cache or written to one."""
        return (self.tokens[2] or 0) + (self.tokens[3] or 0)


def truth(value: object) -> bool | None:
    """A verdict or a ground truth, or None if it is neither yes nor no."""
    return _TRUTHS.get(str(value).strip().casefold().removesuffix(".0"))


def token_count(value: object) -> int:
    if type(value) is str and len(value) <= 18 and value.isascii() and value.isdigit():
        return int(value)
    if type(value) is int and 0 <= value < 10**18:
        return value
    text = str(value).strip() if isinstance(value, str | Decimal | float) else ""
    digits = re.sub(r"\D", "", text) if _GROUPED.fullmatch(text) else text.removesuffix(".0")
    if not (digits.isascii() and digits.isdigit() and len(digits) <= 18):
        raise InputError(f"{quoted(value)} is no count of tokens")
    return int(digits)


def nanoseconds(time: Any) -> int:
    """A time in ISO 8601, which is UTC unless it says otherwise, or in any unit from seconds to nanoseconds.

    >>> {nanoseconds(time) for time in ("2026-01-01", 1767225600, "1767225600000", Decimal("1767225600.0"))}
    {1767225600000000000}
    """
    if isinstance(time, str) and not time.isdigit():
        moment = datetime.fromisoformat(time)
        return int(moment.replace(microsecond=0, tzinfo=moment.tzinfo or UTC).timestamp()) * 10**9 + (
            moment.microsecond * 1000
        )
    if isinstance(time, Decimal):
        return (
            int(time * 10**9) if 0 <= time < 10**11 else nanoseconds(int(min(max(time, Decimal(0)), Decimal(10**30))))
        )
    number = int(time)
    while 10**9 <= number < 10**18:
        number *= 1000
    return number


def time_if_any(time: object) -> int:
    """0 for a time that is written in another way. A log is in order without it, and its calls get today's prices."""
    try:
        return nanoseconds(time) if time else 0
    except (TypeError, ValueError, ArithmeticError):
        return 0
