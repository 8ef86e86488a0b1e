"""The state of a subject that brings no `state` function: all that the object shows, less what is only noise.

Ids, clocks, seeds and serial numbers would make any two objects differ. So a few fresh objects are compared field by
field, and the innermost fields that differ are left out. Of `Job(id=7, options={"started": 12.5, "debug": False})`
and `Job(id=8, options={"started": 12.6, "debug": False})`, that leaves `options['debug']`.

Some noise does not show on fresh objects: a clock that counts whole seconds, or a property that fills a cache only in
debug mode. So before a fault is reported, the fields are vetted again along the walks that show it. If that leaves
anything more out, the question is asked again from the start.
"""

import time
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from contextlib import suppress
from enum import Enum
from itertools import islice
from math import inf
from typing import Any, NamedTuple, Protocol, TypeAlias

from verify.interfaces.coverage import Coverage
from verify.interfaces.excerpts import LONGEST
from verify.interfaces.live.contrast import ABSENT, Sketch, differences, outline, sketch
from verify.interfaces.live.fields import Field
from verify.interfaces.live.layouts import ATOMS
from verify.interfaces.live.snapshots import Log, Snapshots
from verify.interfaces.live.variables import FEW_VARIABLES, Fault, Variable, Word

_FRESH_AT_FIRST, _FRESH_ON_A_FAULT, _MOST_VETTINGS = 3, 16, 5000
_MOST_SHOWN = 3  # fields in which two states differ
OWN_STATE = "state"  # the one field of a subject that has a `state` function


class Shown(NamedTuple):
    copies: Counter[Hashable]
    sketch: Sketch


Readout: TypeAlias = dict[str, Shown]  # of the fields, by their paths


class Replay(Protocol):
    def __call__(self, start: int, word: Word, after_each: Callable[[Any], object] | None = None) -> Any:
        """A fresh object after these writes, with its variables read. The one before it has been closed."""


class DefaultState:
    """Called on an object, this gives its state. `prepare_alone` is for a call that comes before any question."""

    def __init__(self, variables: Sequence[Variable], are_attributes: bool, prepare_alone: Callable[[], None]) -> None:
        self._variables, self._are_attributes, self._prepare_alone = variables, are_attributes, prepare_alone
        m, self._names = len(variables), {variable.name for variable in variables}
        constant = [v for v in variables if all(type(x) in ATOMS or isinstance(x, Enum) for x in v.choices)]
        self._snapshots = Snapshots(
            slow=max(2e-5, 0.02 / (m * (m + 5))),  # an audit takes m(m + 5) states for each sample
            simple={variable.name for variable in constant if are_attributes},
            unread=self._names if m > FEW_VARIABLES else (),
            listed=[value for variable in variables for value in variable.choices],
        )
        self._read: Sequence[Variable] = ()  # the variables that no field shows
        self._first: dict[int, Log] = {}  # a fresh object of each start, before any write was made
        self._pauses = 0

    def __call__(self, thing: Any) -> Hashable:
        if not self._first:
            self._prepare_alone()
        if not self._read:
            return self._snapshots.take(thing)
        copy, field = self._snapshots.copy, self._snapshots.root.child("items", "readings")
        readings = tuple([copy(v.get(thing), field) if v.values else bool(v.get(thing)) for v in self._read])
        return readings, self._snapshots.take(thing)

    @property
    def quickest(self) -> Callable[[Any], Hashable]:
        """The same function with one call less, for as long as the version stays."""
        return self if self._read else self._snapshots.take

    @property
    def version(self) -> Hashable:
        """This changes whenever states that were taken before can no longer be compared with new ones."""
        return self._snapshots.omissions, len(self._read)

    @property
    def progress(self) -> int:
        """This grows while fields are being vetted, so that the work is not taken for a hang."""
        return self._snapshots.vettings + self._pauses

    @property
    def reads_properties(self) -> bool:
        return bool(self._snapshots.vettings)

    def prepare(self, replay: Replay, starts: Iterable[int], allowance: float) -> None:
        """Decide what the state covers, unless that has been done. Raises TooHeavy past `allowance` held objects."""
        if not self._first:
            self._snapshots.allowance = allowance
            try:
                self._first = {start: self._compare_fresh(replay, start, _FRESH_AT_FIRST) for start in starts}
            finally:
                self._snapshots.allowance = inf
            if self._are_attributes and len(self._variables) <= FEW_VARIABLES:
                covered = self.coverage().covers or ()
                self._read = [variable for variable in self._variables if variable.name not in covered]

    def revise(self, replay: Replay, walks: Sequence[tuple[int, Word]]) -> None:
        """Vet the fields again at the end of each walk, where a fault has been seen."""
        # If writes show on later fresh objects, the objects share something. That is a fault, and no noise.
        shared = [self._shares_state(replay, start) for start in {start for start, _ in walks}]
        allowed, labels = self._snapshots.vettings + _MOST_VETTINGS, dict[Hashable, list[int]]()
        for start, word in walks:
            if self._snapshots.vettings > allowed:
                break
            with suppress(Fault):
                version, thing = self.version, replay(start, word)
                self._snapshots.vet_again()
                log, label = self._snapshots.log(thing), [v.number(v.get(thing)) for v in self._variables]
                if labels.setdefault(self(thing), label) != label:  # only a getter can see some of the state
                    self._read = self._variables
                if self.reads_properties and not any(shared) and self.version == version:
                    watched = self._snapshots.log(replay(start, word, self))
                    for field in _innermost_differences([log, watched]):
                        if field.behind_property:
                            self._snapshots.omit(field, "differs when the same writes are made again")

    def _compare_fresh(self, replay: Replay, start: int, count: int) -> Log:
        """Leave out what differs between fresh objects, and give the log of one."""
        snapshots = self._snapshots
        while True:
            version, held, logs = self.version, list[Any](), []
            snapshots.vet_again()
            for _ in range(1 + count):  # vetting may change the first
                _hold_another(held, lambda: replay(start, ()))
                logs.append(snapshots.log(held[-1]))
                snapshots.originals = {}
            self._omit_differences(logs[1:], "differs between fresh objects")
            if self.version == version:
                return logs[-1]

    def _omit_differences(self, logs: list[Log], reason: str) -> None:
        for field in _innermost_differences(logs):
            if field.path not in self._names:
                self._snapshots.omit(field, reason)

    def _shares_state(self, replay: Replay, start: int) -> bool:
        """Whether fresh objects have changed since the first, and not by the clock. A wait of a second tells."""
        first, now = self._first[start], self._compare_fresh(replay, start, _FRESH_ON_A_FAULT)
        changed = _innermost(first).intersection(_innermost_differences([first, now]))
        if changed:
            for _ in range(22):
                time.sleep(0.05)
                self._pauses += 1
            self._omit_differences([now, self._snapshots.log(replay(start, ()))], "changes with the clock")
        return not all(field.omitted for field in changed)

    def omits(self, attribute: str) -> bool:
        return bool(self._snapshots.root.child("attribute", attribute).omitted)

    def coverage(self) -> Coverage:
        root = self._snapshots.root
        fields = [field for field in root.tree() if field is not root]
        omits = {field.path: reason for field in fields if (reason := field.omitted or field.remark)}
        named = [field for field in fields if field.role != "items" and (field.role != "key" or field.parent is root)]
        covers = [field.path for field in named if not field.omitted and not field.remark]
        return Coverage(tuple(dict.fromkeys(covers + [variable.name for variable in self._read])), omits)

    def readout(self, thing: Any, known: Readout) -> Readout:
        """The fields one by one, for telling people how two states differ. Those that are as `known` are reused."""
        log, readout = self._snapshots.log(thing), {}
        innermost = _innermost(log)
        originals, self._snapshots.originals = self._snapshots.originals, {}
        for field, values in originals.items():
            copies, old = Counter(log[field]), known.get(field.path)
            if old and old.copies == copies:
                readout[field.path] = old
            else:
                value = values if len(values) > 1 else values[0]
                readout[field.path] = Shown(copies, sketch(value) if field in innermost else outline(value))
        return readout


def changes(one: Readout, other: Readout) -> list[tuple[str, str, str]]:
    """The innermost fields, or parts of fields, in which two states differ: each one's path, and its two texts."""
    missing, found = Shown(Counter(), Sketch(ABSENT, {})), list[tuple[str, str, str]]()
    paths = [path for path in one | other if one.get(path, missing).copies != other.get(path, missing).copies]
    for path in paths:
        in_both = path in one and path in other
        inner = [it for it in paths if _is_under(it, path) and it in one and it in other]
        sides = one.get(path, missing).sketch, other.get(path, missing).sketch
        # A field that one state lacks is told with the outermost one that differs, if that shows a difference.
        if not inner and (in_both or not any(_is_under(path, it) and it not in one.keys() & other for it in paths)):
            found += islice(differences(path, *sides, whole=path != OWN_STATE), _MOST_SHOWN + 1)
    distinct: dict[tuple[str, ...], tuple[str, str, str]] = {}  # a property `size` often only repeats `_size`
    for change in found:
        distinct.setdefault((change[0].replace("_", ""), *change[1:]), change)
    told = [it for it in distinct.values() if it[1] != it[2]]
    return [it for it in told if not any(_is_under(it[0], outer) for outer, *_ in told)]


def _is_under(path: str, outer: str) -> bool:
    return path.startswith((f"{outer}.", f"{outer}["))


def difference(one: Readout, other: Readout) -> tuple[str, str] | None:
    """A few fields in which two states differ, as each has them. None if no field shows the difference."""
    found = changes(one, other)[:_MOST_SHOWN]
    while len(found) > 1 and len("".join(map("".join, found))) > 2 * LONGEST:
        found.remove(max(found, key=lambda change: len("".join(change))))
    left, right = (
        ", ".join(f"no {it[0]}" if it[side] == ABSENT else f"{it[0]}={it[side]}" for it in found) for side in (1, 2)
    )
    return (left, right) if found else None


def _hold_another(held: list[Any], make: Callable[[], Any]) -> None:
    """The earlier objects are kept, or a new one might get the same id. Some classes allow only one at a time."""
    try:
        held.append(make())
    except Exception:
        if not held:
            raise
        held.clear()
        held.append(make())


def _innermost(fields: Collection[Field]) -> set[Field]:
    return set(fields).difference(*(field.ancestors() for field in fields))


def _innermost_differences(logs: list[Log]) -> set[Field]:
    first, *others = logs
    shared = [field for field in first if all(field in log for log in others)]
    return _innermost(
        [field for field in shared if any(Counter(log[field]) != Counter(first[field]) for log in others)]
    )
