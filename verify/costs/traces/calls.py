"""A call, as every format of trace gives it."""

import re
from decimal import Decimal
from typing import NamedTuple

from verify.errors import InputError, quoted

TOKENS = ("input_tokens", "output_tokens", "cached_tokens", "cache_write_tokens")
NO_TOKENS = (None,) * len(TOKENS)
_GROUPED = re.compile(r"\d{1,3}(?:[,\s]\d{3})+")
_YES = "1 true yes y pass passed accept accepted correct ok relevant"
_NO = "0 false no n fail failed reject rejected incorrect wrong not_relevant irrelevant"
_TRUTHS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)


class Call(NamedTuple):
    """A count that is None is unknown. Input tokens include the cached ones.

    `kind` is model, verifier or tool; or judge, for a model that a verifier asks, which brings tokens and is no
    call of its own; or embedding, a model call that nobody judges.
    """

    kind: str
    model: str
    tokens: tuple[int | None, ...]  # as in TOKENS
    chain: object
    step: str
    accepted: bool | None
    correct: bool | None
    segment: bool  # whether a verifier judges a whole segment


def truth(value: object) -> bool | None:
    """A verdict or a ground truth, or None if it is neither yes nor no."""
    return _TRUTHS.get(str(value).strip().casefold())


def token_count(value: object) -> int:
    if type(value) is str and len(value) <= 18 and value.isascii() and value.isdigit():
        return int(value)
    if type(value) is int and 0 <= value < 10**18:
        return value
    text = str(value).strip() if isinstance(value, str | Decimal) else ""
    digits = re.sub(r"\D", "", text) if _GROUPED.fullmatch(text) else text.removesuffix(".0")
    if not (digits.isascii() and digits.isdigit() and len(digits) <= 18):
        raise InputError(f"{quoted(value)} is no count of tokens")
    return int(digits)
