"""The exceptions that callers see, and the wording that error messages share."""

from collections.abc import Iterable
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

if TYPE_CHECKING:
    from fractions import Fraction

# Why an answer is only bounds, undecided or unfinished.
Cause: TypeAlias = Literal["timeout", "interrupt", "memory", "limit", "failure", "reach"]


class InputError(ValueError):
    """Bad input. The message is one line: the file, the place and the cause."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a solver. `result` holds the bounds and the witness found until then."""

    def __init__(self, result: Any) -> None:
        super().__init__("stopped early; the bounds so far are in .result")
        self.result = result


class SolverFault(RuntimeError):
    """The checker has rejected what a solver found. That is a fault in `verify`, and never in the input."""


class FontWarning(UserWarning):
    """A picture has characters that no installed font can draw."""


_PLACE: ContextVar[tuple[str, ...]] = ContextVar("place", default=())


class located:
    """A block that puts `place` in front of any InputError raised inside, and of any reader's note."""

    def __init__(self, place: str) -> None:
        self._place = place

    def __enter__(self) -> None:
        self._outer = _PLACE.get()
        _PLACE.set((*self._outer, self._place))

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        _PLACE.set(self._outer)
        if isinstance(error, InputError):
            raise InputError(f"{printable(self._place)}: {error}") from None


def current_place() -> tuple[str, ...]:
    """The places of the `located` blocks that are open, from the outermost."""
    return _PLACE.get()


def printable(text: str) -> str:
    r"""Spell out control characters, so that a user's text cannot drive a terminal or break a line.

    >>> printable("a\x1b[31m\n")
    'a\\x1b[31m\\n'
    """
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def error_text(error: BaseException) -> str:
    """What a user's code raised, in one short line."""
    return printable(f"{type(error).__name__}: {error}".removesuffix(": ")[:300])


def quoted(value: object) -> str:
    """A user's value as a message shows it: quoted if it is text, and cut if it is long."""
    if isinstance(value, list | tuple | dict):
        return "a mapping" if isinstance(value, dict) else f"a list of {len(value)}"
    if isinstance(value, int) and value.bit_length() > 200:
        return "a huge number"
    text = str(value)
    text = printable(text if len(text) <= 60 else text[:57] + "...")
    return f"'{text}'" if isinstance(value, str) else text


def suggestion(name: str, known: Iterable[str]) -> str:
    """A hint at the known name nearest to a mistyped one, or nothing."""
    import difflib
    import itertools

    by_case = {word.casefold(): word for word in itertools.islice(known, 5000)}
    close = difflib.get_close_matches(name[:100].casefold(), by_case, n=1)
    return f" (did you mean {quoted(by_case[close[0]])}?)" if close else ""


def counted(count: "int | Fraction", noun: str, plural: str = "") -> str:
    """A count with its noun.

    >>> counted(1, "entry", "entries"), counted(1200, "state")
    ('1 entry', '1,200 states')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
