"""Running a subject's code: one object at a time, always cleaned up, and watched for hangs."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain, islice
from operator import getitem
from typing import Any

from verify.errors import InputError, error_text, printable
from verify.interfaces.excerpts import cut_short
from verify.interfaces.live.contrast import sketch
from verify.interfaces.live.default_state import OWN_STATE, DefaultState, Readout, Shown
from verify.interfaces.live.description import Description
from verify.interfaces.live.snapshots import TooHeavy
from verify.interfaces.live.values import frozen, has_nan, identity, same_value, spelled
from verify.interfaces.live.variables import FEW_VARIABLES, UNLISTED, Fault, Variable, Word, Write
from verify.interfaces.live.watchdog import OutOfTime, Stalled, watchdog
from verify.interfaces.notation import column_name
from verify.reading.notes import current_reading
from verify.runtime.anytime import Deadline

MOST_ATTEMPTS = 8  # at one question, if the default state is revised each time
_MOST_COMPARED, _LONGEST_ERROR = 50, 110  # unlisted readings, and characters
_NOTHING = object()


class NoDefaultState(InputError):
    remedy = "give the subject a `state` function that returns only what matters"

    def __init__(self, reason: str) -> None:
        super().__init__(f"{reason}; {self.remedy}")
        self.reason = reason


class Driver:
    """Holds the current object, and its `history`: the writes that it has had since it was made from `start`."""

    def __init__(self, subject: Description) -> None:
        self.subject, variables = subject, subject._variables
        self.thing: Any = _NOTHING
        self.start, self.history, self._made = 0, list[Write](), 0
        self.refusal: tuple[int, str] | None = None  # the latest that was ignored: its place in `history`, its error
        self._ignored: set[int] = set()  # the places of all those
        self._readings: list[dict[Hashable, str]] = [{} for _ in variables]  # the text of each that is unlisted
        self._in_full: list[dict[str, str]] = [{} for _ in variables]  # those texts before they were cut short
        self._setters, self._choices = [v.set for v in variables], [v.choices for v in variables]
        self._getters, self._immutable, self._state = [v.get for v in variables], subject._immutable, subject.state
        self._by_truth = not any(v.values for v in variables)
        self._default = subject._default_state
        if not self._default and not subject._table:
            self._state = _hashable(subject.state, any(has_nan(v.choices) for v in variables))
        self._is_replaying = False  # for the default state, and so not taking it
        self._version: Hashable = None  # of the default state, when the work began
        self.rereads, self.last_label = len(variables) <= FEW_VARIABLES, b""
        self._all_bits = all(same_value(v.choices, (False, True)) for v in variables)
        try:
            self._places = [{value: k for k, value in enumerate(v.choices)} for v in variables]
        except TypeError:
            self._places = [{}] * len(variables)

    def replay(self, start: int, word: Sequence[Write]) -> None:
        """Make a fresh object, and write the word to it."""
        self.close()
        self.start, self.history, self._made = start, [], self._made + 1
        self.refusal, self._ignored = None, set()
        try:
            self.thing = self.subject._makers[start]()
        except Exception:
            with self._own("making an object"):
                raise
        for write in word:
            self.write(write)

    def write(self, write: Write) -> None:
        self.history.append(write)
        try:
            result = self._setters[write[0]](self.thing, self._choices[write[0]][write[1]])
        except (Exception, SystemExit) as error:
            if not self.subject._ignores_refusals:
                raise self.fault("raises", error_text(error)) from None
            self._ignore(error_text(error))
            return
        if self._immutable:
            self.thing = result

    def _ignore(self, error: str) -> None:
        """The setter may have got half-way. So the object is compared with one that is made without that write."""
        history, ignored = self.history, self._ignored | {len(self.history) - 1}
        if not self._immutable:
            left = None
            with suppress(Fault):
                left = self.look()
            self.replay(self.start, [write for k, write in enumerate(history) if k not in ignored])
            if left != self.look() and history[-1][0] not in self.subject._half_written:
                self.subject._half_written.add(history[-1][0])
                what = fault_text(self.subject, Fault("raises", self.start, tuple(history), brief_error(error)))
                warning = "but has changed the object by then. --refusals ignore counts it as changing nothing"
                current_reading().extend([f"Beware: {what}, {warning}, which the real object does not do."])
        self.history, self._ignored, self.refusal = history, ignored, (len(history) - 1, error)

    def state(self) -> Hashable:
        """A getter may fill a cache, so where they are run each time, the getters come first."""
        if self.rereads:
            self.last_label = self.label()
        try:
            return self._state(self.thing)
        except Exception as error:
            raise self._blame("taking its state", error) from None

    def checked_state(self) -> Hashable:
        try:
            hash(state := self.state())
            if not self.rereads and self.label() and self.state() != state:
                self.rereads = True
                state = self.state()
        except Exception:
            with self._own("hashing its state, which must be a tuple or the like,"):
                raise
        return state

    def look(self) -> tuple[Hashable, bytes]:
        """The state and the label."""
        return self.checked_state(), self.last_label if self.rereads else self.label()

    def label(self) -> bytes:
        """The number of each variable's value."""
        thing, read_all = self.thing, self.subject._read_all
        try:
            found = read_all(thing) if read_all else [get(thing) for get in self._getters]
            if self._all_bits:  # the usual case, where the values are their own numbers
                try:
                    if not (label := bytes(found)).strip(b"\0\1"):
                        return label[:-1] if read_all else label
                except (TypeError, ValueError):
                    pass
            if self._by_truth:
                return bytes(map(bool, found))
            try:
                return bytes(map(getitem, self._places, found))
            except (KeyError, TypeError):
                return bytes(map(Variable.number, self.subject._variables, found))
        except Exception as error:
            raise self._blame(f"reading {self._unreadable()}", error) from None

    def _unreadable(self) -> str:
        for variable in self.subject._variables:
            try:
                variable.number(variable.get(self.thing))
            except Exception:
                return variable.name
        return "it"

    def describe(self) -> str:
        with self._own("showing its state"):
            return printable(self.subject._describe(self.thing))

    def readout(self, known: Readout | None = None) -> Readout:
        """The fields of the state, one by one, for `difference`. A table's states have only their names."""
        with self._own("showing its state"):
            if self._default:
                return self._default.readout(self.thing, known or {})
            state = self.subject.state(self.thing)
            has_parts = not self.subject._table and state is not None
            return {OWN_STATE: Shown(Counter([frozen(state)]), sketch(state))} if has_parts else {}

    def reading(self, i: int) -> str:
        """What a variable reads, for people. Two readings have the same text only if they are the same."""
        with self._own("reading it"):
            value, known, variable = self._getters[i](self.thing), self._readings[i], self.subject._variables[i]
            if variable.values and (a := variable.number(value)) != UNLISTED:
                return self.subject._texts[i][a]
            if (key := identity(value)) not in known:
                in_full, taken = spelled(value), self._in_full[i]
                text = cut_short(in_full, chain(map(spelled, variable.choices), islice(taken.values(), _MOST_COMPARED)))
                if text in taken or (variable.values and text in self.subject._texts[i]):
                    text += f" (reading {len(known) + 1})"
                known[key], taken[text] = text, in_full
            return known[key]

    def fault(self, kind: str, detail: str) -> Fault:
        return Fault(kind, self.start, tuple(self.history), detail)

    def _blame(self, doing: str, error: Exception) -> Exception:
        if self.history:
            return replace(self.fault("raises", f"{error_text(error)}, on {doing} afterwards"), afterwards=True)
        return InputError(f"a fresh object is of no use: {doing} raised {error_text(error)}")

    @contextmanager
    def _own(self, doing: str) -> Iterator[None]:
        """A failure here is the description's, and no finding about the object."""
        try:
            yield
        except (Fault, InputError):
            raise
        except Exception as error:
            raise InputError(f"{doing} raised {error_text(error)}") from None

    def close(self) -> None:
        thing, self.thing = self.thing, _NOTHING
        if thing is not _NOTHING and self.subject._close:
            with self._own("cleaning up"):
                self.subject._close(thing)

    def revise_state(self, walks: Sequence[tuple[int, Word]], deadline: Deadline) -> bool:
        """After a fault, vet the default state along these walks. True if it has changed since the work began."""
        if not (state := self._default) or self.subject._classes:  # the classes were found with a vetted state
            return False
        version = self._version
        if walks:
            with suppress(Fault, OutOfTime), self.watched(deadline), self._own("taking its state"):
                state.revise(self._replayed, walks)
        return state.version != version

    def _replayed(self, start: int, word: Word, after_each: Callable[[Any], object] | None = None) -> Any:
        self._is_replaying = True
        self.replay(start, ())
        for write in word:
            if after_each:
                self.label()
                after_each(self.thing)
            self.write(write)
        self.label()
        self._is_replaying = False
        return self.thing

    def _prepare(self, state: DefaultState) -> None:
        starts = [start for start, weight in enumerate(self.subject._weights) if weight]
        with self._own("taking a fresh object's state"):
            try:
                state.prepare(self._replayed, starts, self.subject._allowance)
            except (TooHeavy, Stalled, Exception) as error:
                if self._is_replaying:
                    raise
                if isinstance(error, TooHeavy | Stalled | RecursionError):
                    raise NoDefaultState("the default state, all that the object holds, is too heavy to take") from None
                raise NoDefaultState(f"taking a fresh object's state raised {error_text(error)}") from None

    @contextmanager
    def watched(self, deadline: Deadline) -> Iterator[None]:
        """Turn a hang into a Fault, and raise OutOfTime into one that outlasts the deadline. Cleans up at the end."""
        patience, state = self.subject._patience, self._default

        def progress() -> object:
            return self._made, len(self.history), self.thing is _NOTHING, state and state.progress

        try:
            with watchdog(progress, patience, deadline):
                try:
                    if state:
                        self._prepare(state)
                        self._version, self._state = state.version, state.quickest
                    if classes := self.subject._classes:
                        take = state.quickest if state else _hashable(self.subject.state, True)
                        self._state = lambda thing: classes.get(found := take(thing), found)
                    yield
                finally:
                    self.close()
        except Stalled as stall:
            if not self.history:
                raise InputError(f"making, reading or closing a fresh object takes more than {patience:g} s") from None
            word = stall.args[0] if stall.args else tuple(self.history)
            raise Fault("hangs", self.start, word, f"no answer in {patience:g} s") from None


def _hashable(take: Callable[[Any], Any], always: bool) -> Callable[[Any], Hashable]:
    """A user's state may hold lists or arrays. Copying is slow, so it is done only then, or `always` for a NaN."""

    def state(thing: Any) -> Any:
        found = take(thing)
        try:
            hash(found)
        except TypeError:
            return frozen(found)
        return found

    return (lambda thing: frozen(take(thing))) if always else state


def spelled_word(subject: Description, word: Sequence[Write]) -> str:
    """Writes with their concrete values."""
    variables = subject._variables
    texts = [f"{variables[i].name} = {subject._texts[i][a]}" for i, a in word[-20:]]
    if subject._table:
        texts = [column_name(subject._table, variables[i].name, a) for i, a in word[-20:]]
    return "; ".join([f"{len(word) - 20:,} writes"] * (len(word) > 20) + texts)


def brief_error(error: str) -> str:
    """For a sentence. Some libraries raise whole pages."""
    text = " ".join(error.replace("\\n", " ").split()).rstrip(".")
    return text if len(text) <= _LONGEST_ERROR else text[:_LONGEST_ERROR].rsplit(" ", 1)[0] + " ..."


def fault_text(subject: Description, fault: Fault) -> str:
    origin = "a fresh object" if len(subject._makers) == 1 else f"start object {fault.start}"
    if fault.kind == "unstable":
        what = f"on {origin}, [{spelled_word(subject, fault.word)}]" if fault.word else origin
        hint = "If a field such as a timestamp should not count, or one that matters is left out, change `state`"
        return f"{what} answers differently on replay: {fault.detail}. {hint}"
    before = f"after [{spelled_word(subject, fault.word[:-1])}] on {origin}" if fault.word[:-1] else f"on {origin}"
    return f"{spelled_word(subject, fault.word[-1:])} {fault.kind} ({fault.detail}) {before}"
