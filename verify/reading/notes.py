"""Notes on what a reader drops, adds, merges or assumes, and their way to the user.

A reader calls `note`. As in an error, the `located` blocks around the call give the file and the line. Notes gather in
the current `Reading`. Each command opens one, and so does each public function that is marked `@reads_files`, whose
result then has them as `notes`. Notes with the same words become one, which lists their lines.

>>> from verify.errors import located
>>> with reading() as current, located("steps.edges"):
...     for line in (3, 4, 9):
...         note("a repeated edge counts once", "a -> b", line=line)
>>> current.notes
("steps.edges: lines 3-4, 9: a repeated edge counts once: 'a -> b'.",)
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from typing import ParamSpec, TypeVar

from verify.errors import InputError, Interrupted, current_place, printable, quoted

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")

_MAX_SPANS, _MAX_EXAMPLES = 20, 5  # in one note
_NUMBERED = re.compile(r"(line|item|node|edge) ([0-9]+)")


@dataclass
class _Occurrences:
    spans: list[list[int]] = field(default_factory=list)  # the first and the last of consecutive lines
    further: int = 0
    examples: dict[str, None] = field(default_factory=dict)

    def add(self, number: int, examples: Iterable[str]) -> None:
        for example in examples:
            if len(self.examples) <= _MAX_EXAMPLES:
                self.examples[example] = None
        if not number or any(first <= number <= last for first, last in self.spans):
            return
        if self.spans and number == self.spans[-1][1] + 1:
            self.spans[-1][1] = number
        elif len(self.spans) < _MAX_SPANS:
            self.spans.append([number, number])
        else:
            self.further += 1

    def sentence(self, place: tuple[str, ...], unit: str, words: str) -> str:
        spans = ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in sorted(self.spans))
        more = f" and {self.further:,} more" * bool(self.further)
        lines = spans and f"{unit}{'' if spans.isdigit() else 's'} {spans}{more}"
        examples = [quoted(example) if k < _MAX_EXAMPLES else "and others" for k, example in enumerate(self.examples)]
        return printable(": ".join(filter(None, [*place, lines, words, ", ".join(examples)]))) + "."


@dataclass
class Reading:
    """The notes of one command or call, and the encoding that it gives for its files."""

    encoding: str | None = None
    _found: dict[str | tuple[tuple[str, ...], str, str], _Occurrences] = field(default_factory=dict)

    @property
    def notes(self) -> tuple[str, ...]:
        sentences = (key if isinstance(key, str) else found.sentence(*key) for key, found in self._found.items())
        return tuple(dict.fromkeys(sentences))

    def extend(self, notes: Iterable[str]) -> None:
        self._found.update((sentence, _Occurrences()) for sentence in notes)

    def take(self) -> tuple[str, ...]:
        """The notes so far, for a caller that shows them. They are not given again."""
        notes, self._found = self.notes, {}
        return notes


_CURRENT: ContextVar[Reading | None] = ContextVar("reading", default=None)


def current_reading() -> Reading:
    return _CURRENT.get() or Reading()


def note(words: str, *examples: str, line: int = 0) -> None:
    """Tell the user what was done with a line. `examples` are pieces of the file, which are quoted after the words."""
    place, unit = current_place(), "line"
    for depth, part in enumerate(place):
        if numbered := _NUMBERED.fullmatch(part):
            place, unit, line = place[:depth], numbered[1], int(numbered[2])
            break
    current_reading()._found.setdefault((place, unit, words), _Occurrences()).add(line, examples)


@contextmanager
def reading(encoding: str | None = None) -> Iterator[Reading]:
    """Gather the notes of a block. The reading around it gets them too, and supplies the encoding if none is given."""
    outer = current_reading()
    token = _CURRENT.set(inner := Reading(outer.encoding if encoding is None else encoding))
    try:
        yield inner
    finally:
        _CURRENT.reset(token)
        outer.extend(inner.notes)


def checked_encoding(name: object) -> str | None:
    if name is None:
        return None
    try:
        "a".encode(name)  # type: ignore[arg-type]
    except (LookupError, TypeError, ValueError):
        raise InputError(f"encoding: {quoted(name)} names no encoding; write it like utf-8 or cp1251") from None
    return str(name)


def reads_files(function: Callable[Arguments, Answer]) -> Callable[Arguments, Answer]:
    """Mark a public function that reads files. Its keyword `encoding` reaches each, and their notes reach its result.

    An argument that was read earlier, such as a `Dag`, brings its own notes along.
    """

    @wraps(function)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Answer:
        with reading(checked_encoding(keywords.get("encoding"))) as current:
            for argument in (*arguments, *keywords.values()):
                if type(argument).__module__.startswith("verify."):
                    current.extend(getattr(argument, "_reading_notes", ()))
            try:
                return with_notes(function(*arguments, **keywords), current.notes)
            except Interrupted as stop:
                with_notes(stop.result, current.notes)
                raise

    return call


def with_notes(result: Answer, notes: tuple[str, ...]) -> Answer:
    """Put notes on reading in front of a result's own. Results are frozen, so this goes through their `vars`."""
    if notes and result is not None:
        merged = tuple(dict.fromkeys((*notes, *getattr(result, "notes", ()))))
        vars(result).update(notes=merged, _reading_notes=notes)
    return result
