"""What is known of a live object's states once they have been explored, and their table."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

from verify.errors import InputError
from verify.interfaces.domains import Domains
from verify.interfaces.law_checks import REFUSED, UNTRIED, Columns, unlawful_among
from verify.interfaces.live.default_state import Readout, Shown
from verify.interfaces.live.description import Description
from verify.interfaces.live.driver import Driver, fault_text, spelled_word
from verify.interfaces.live.variables import UNLISTED, Fault, Word, Write
from verify.interfaces.minimising import classes, note_merging, representatives
from verify.interfaces.model import Interface

_LONGEST_NAME = 60


@dataclass
class Explored:
    """`moves[x]` holds the writes that succeed at state x. After a hang or an unstable answer, some are untried."""

    subject: Description
    origins: list[tuple[int, Word]] = field(default_factory=list)
    labels: list[bytes] = field(default_factory=list)
    descriptions: list[str] = field(default_factory=list)
    # After the first, a readout holds only what differs from the first, with None for a field that is gone.
    readouts: list[dict[str, Shown | None]] = field(default_factory=list)
    unlisted: dict[tuple[int, int], str] = field(default_factory=dict)  # the reading, by state and variable
    moves: list[dict[Write, int]] = field(default_factory=list)
    start: dict[int, Fraction] = field(default_factory=dict)
    faults: list[tuple[int, Fault]] = field(default_factory=list)
    ignored: dict[tuple[int, Write], str] = field(default_factory=dict)  # the error of each refusal that is ignored
    numbers: dict[Hashable, int] = field(default_factory=dict)  # of the states, by their snapshots
    has_misread: bool = False  # success or preservation has been seen to fail

    def add(self, driver: Driver, label: bytes) -> int:
        """Note the driver's object as a new state."""
        x = len(self.labels)
        first = self.readout(0) if x else {}
        description, readout = driver.describe(), dict.fromkeys(first) | driver.readout(first)
        unlisted = {(x, i): driver.reading(i) for i, place in enumerate(label) if place == UNLISTED}
        self.origins.append((driver.start, tuple(driver.history)))
        self.labels.append(label)
        self.descriptions.append(description)
        self.readouts.append({path: shown for path, shown in readout.items() if first.get(path) is not shown})
        self.moves.append({})
        self.unlisted |= unlisted
        return x

    def connect(self, x: int, write: Write, y: int, driver: Driver) -> None:
        """Note the write that the driver has just made."""
        self.moves[x][write] = y
        if driver.refusal and driver.refusal[0] == len(driver.history) - 1:
            self.ignored[x, write] = driver.refusal[1]
        self.has_misread = self.has_misread or self.misreads(x, write)

    def misreads(self, x: int, write: Write) -> bool:
        """Whether success or preservation fails for a write that has been made."""
        (i, a), before = write, self.readings(x)
        return self.readings(self.moves[x][write]) != (*before[:i], a, *before[i + 1 :])

    def reads_as(self, x: int, driver: Driver, label: bytes) -> bool:
        """Whether the driver's object, which has this label, reads as state x does."""
        if label != self.labels[x] or UNLISTED not in label:
            return label == self.labels[x]
        return all(driver.reading(i) == self.unlisted[x, i] for i, place in enumerate(label) if place == UNLISTED)

    def readings(self, x: int) -> tuple[int | str, ...]:
        """A state's label, with the text of each unlisted reading."""
        if UNLISTED not in (label := self.labels[x]):
            return tuple(label)
        return tuple(self.unlisted.get((x, i), place) for i, place in enumerate(label))

    def readout(self, x: int) -> Readout:
        return {path: shown for path, shown in (self.readouts[0] | self.readouts[x]).items() if shown}

    def origin(self, x: int) -> str:
        """The writes that reach a state, for people."""
        (start, word), subject = self.origins[x], self.subject
        steps = [f"start {start}"] * (len(subject._makers) > 1) + [spelled_word(subject, word)] * bool(word)
        return "; ".join(steps) or "(fresh)"

    @cached_property
    def writes(self) -> list[Write]:
        return [(i, a) for i, variable in enumerate(self.subject._variables) for a in range(len(variable.choices))]

    @property
    def is_whole(self) -> bool:
        return not self.obstacle

    @property
    def obstacle(self) -> Fault | None:
        """What has kept some states from being seen. A refusal does not, as it leads to none."""
        others = [fault for _, fault in self.faults if not fault.is_refusal]
        return max(others, key=lambda fault: fault.kind != "raises", default=None)

    @property
    def names(self) -> tuple[str, ...]:
        """The concrete states if they are short and tell each other apart, and else numbers."""
        texts = self.descriptions
        fit = len(set(texts)) == len(texts) and all(
            0 < len(text) <= _LONGEST_NAME and " at 0x" not in text for text in texts
        )
        return tuple(texts) if fit else tuple(f"s{x}" for x in range(len(texts)))

    @cached_property
    def columns(self) -> Columns:
        setters = {write: [moves.get(write, UNTRIED) for moves in self.moves] for write in self.writes}
        for x, fault in self.faults:
            if fault.is_refusal:
                setters[fault.word[-1]][x] = REFUSED
        domains = Domains(tuple(len(variable.choices) for variable in self.subject._variables))
        unlisted = ((x, i, text) for (x, i), text in self.unlisted.items())
        return Columns.of(domains, list(setters.values()), list(zip(*self.labels, strict=True)), unlisted)

    @cached_property
    def unlawful(self) -> list[int]:
        """The states at which some law fails."""
        return unlawful_among(self.columns)

    def classes(self) -> list[int]:
        """Each state's number once those that behave alike are merged. A refusal is behaviour too."""
        if not self.is_whole:
            self.table("the states that behave alike")
        number = classes(map(self.readings, range(len(self.labels))), self.columns.setters[:, :-2].tolist())
        note_merging(number)
        return number

    def merged(self) -> "Explored":
        """With each class of states as its first."""
        number = self.classes()
        kept, start = {x: k for k, x in enumerate(representatives(number))}, dict[int, Fraction]()
        for x, mass in self.start.items():
            start[number[x]] = start.get(number[x], Fraction(0)) + mass
        return replace(
            self,
            origins=[self.origins[x] for x in kept],
            labels=[self.labels[x] for x in kept],
            descriptions=[self.descriptions[x] for x in kept],
            readouts=[self.readouts[x] for x in kept],
            unlisted={(kept[x], i): text for (x, i), text in self.unlisted.items() if x in kept},
            moves=[{write: number[y] for write, y in self.moves[x].items()} for x in kept],
            start=start,
            faults=[(kept[x], fault) for x, fault in self.faults if x in kept],
            ignored={(kept[x], write): error for (x, write), error in self.ignored.items() if x in kept},
            numbers={state: number[x] for state, x in self.numbers.items()},
        )

    def table(self, what: str) -> Interface:
        subject = self.subject
        if self.faults:
            cause = fault_text(subject, self.obstacle or self.faults[0][1])
            advice = "; with --refusals ignore, such a write changes nothing" * self.is_whole
            raise InputError(f"{what} are undefined, since {cause}{advice}")
        variables, unlisted = subject._variables, tuple((x, i, text) for (x, i), text in sorted(self.unlisted.items()))
        domains = Domains(tuple(len(v.choices) for v in variables), frozenset(i for _, i, _ in unlisted))
        names = self.names
        return Interface(
            tuple(variable.name for variable in variables),
            names,
            tuple(domains.label(map(min, label, domains.sizes)) for label in self.labels),
            tuple(tuple(moves[write] for moves in self.moves) for write in self.writes),
            tuple(self.start.get(x, Fraction(0)) for x in range(len(self.labels))),
            None if domains.are_bits else tuple(variable.in_files for variable in variables),
            unlisted,
            _shown=subject._table._shown if subject._table else subject._texts,
            _origins={} if list(names) == self.descriptions else {s: self.origin(x) for x, s in enumerate(names)},
        )
