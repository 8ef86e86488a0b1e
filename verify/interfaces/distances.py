"""The result of `distance`."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from verify.errors import Cause, InputError, counted, located
from verify.exact import Number, brief, nonnegative, spelled, with_decimal
from verify.interfaces import explanation
from verify.interfaces.coverage import AboutState, Coverage
from verify.interfaces.engines.bounds import Proof, check_effort
from verify.interfaces.exactness import exact_depth
from verify.interfaces.formats import packed
from verify.interfaces.measure import Sampling
from verify.interfaces.model import Value
from verify.interfaces.notation import Entry, column_name, column_names, entry_at
from verify.interfaces.objective import Objective
from verify.interfaces.problem import Core, Placement, Problem
from verify.reading.files import FileName
from verify.rechecking import Checkable
from verify.rendering.report import FORMAT, Block, Cell, Grid, shortened
from verify.runtime.anytime import Ending

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Position(NamedTuple):
    """A state's place in a record. `label[i]` is what variable i reads there: a bit as text, or a listed value."""

    cube: int
    label: str | tuple[Value, ...]


@dataclass(frozen=True)
class Disagreement(Entry):
    """An entry that the record changes from `old` to `new`: states for a setter, and for a reader the places of values.

    `new` is None where the setter leads to an added state. `old` is -1 for a reading that is not listed.
    """

    old: str | int
    new: str | int | None
    mass: Fraction

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"old": self.old, "new": self.new, "mass": spelled(self.mass)}


@dataclass(frozen=True, repr=False)
class Distance(AboutState, Checkable):
    """The distance lies between `lower`, which is proved, and `upper`, which `placement` attains.

    If time ran out before the sample measure was known, the bounds are 0 and 1 and `violation_rate` is None.
    `start` is where runs start. If no sample breaks a law, `exact_depth` is the depth to which all are locally exact.
    """

    lower: Fraction
    upper: Fraction
    added_states: bool
    violation_rate: Fraction | None
    _sampling: Sampling = field(compare=False)
    _positions: Placement = field(compare=False)  # with the cubes numbered in order of appearance
    _changed: list[int] = field(compare=False)
    _proof: Proof | None = field(compare=False)
    _ending: Ending = field(compare=False)
    _effort: int = field(compare=False)  # of the engines
    _coverage: Coverage | None = field(default=None, compare=False)
    _objective: Objective = field(default=Objective(), compare=False)

    @property
    def status(self) -> Literal["exact", "bounded", "infeasible"]:
        return "exact" if self.lower == self.upper else "bounded"

    @property
    def value(self) -> Fraction | None:
        """The distance if it is known exactly."""
        return self.upper if self.status == "exact" else None

    @property
    def start(self) -> Mapping[str, Fraction]:
        """The mass of each state at which runs start."""
        interface = self._sampling.interface
        return {state: mass for state, mass in zip(interface.states, interface.start, strict=True) if mass}

    @cached_property
    def exact_depth(self) -> float | None:
        """The depth to which all samples are locally exact: whole, or infinite. None unless the violation rate is 0."""
        if self.violation_rate != 0 or (measure := self._sampling.measure) is None:
            return None
        if self._sampling.runs.mean or all(measure.weights):  # no write leads away from the samples
            return inf
        return exact_depth(self._sampling.interface, (x for x, weight in enumerate(measure.weights) if weight))

    @cached_property
    def placement(self) -> Mapping[str, Position]:
        """The nearest record found, as a position for each state."""
        return self._placed(self._positions)

    def _placed(self, positions: Placement) -> dict[str, Position]:
        interface, size = self._sampling.interface, 1 << self._problem.domains.bits
        labels = {label: interface._label(label) for label in {position % size for position in positions}}
        spots = (Position(position // size, labels[position % size]) for position in positions)
        return dict(zip(interface.states, spots, strict=False))

    def _placement_json(self, positions: Placement) -> dict[str, Any]:
        listed = self._sampling.interface.values
        return {
            state: {"cube": cube, "label": list(label) if listed else label}
            for state, (cube, label) in self._placed(positions).items()
        }

    @cached_property
    def disagreements(self) -> tuple[Disagreement, ...]:
        """The entries that the placement changes, heaviest first."""
        return self._heaviest(None)

    @property
    def cores(self) -> tuple[tuple[Entry, ...], ...]:
        """A few of the sets of entries that no record keeps together, from the proof of the lower bound."""
        return tuple(tuple(entry_at(self._sampling.interface, entry) for entry in core) for core in self._cores)

    @property
    def unsettled(self) -> Cause | None:
        return self._ending.cause if self.status == "bounded" else None

    def to_json(self) -> dict[str, Any]:
        disagreements = [disagreement.to_json() for disagreement in self.disagreements]
        return self._json(placement=self._placement_json(self._positions), disagreements=disagreements)

    def _json(self, **record: Any) -> dict[str, Any]:
        interface, listed = self._sampling.interface, self._sampling.interface.values
        return {
            "format": FORMAT,
            "status": self.status,
            "unsettled": self.unsettled,
            "checked": self.checked,
            "lower": spelled(self.lower),
            "upper": spelled(self.upper),
            "added_states": self.added_states,
            "violation_rate": None if self.violation_rate is None else spelled(self.violation_rate),
            "exact_depth": "inf" if self.exact_depth == inf else self.exact_depth,
            **({"values": dict(zip(interface.variables, map(list, listed), strict=True))} if listed else {}),
            **record,
            "cores": [[entry.to_json() for entry in core] for core in self.cores],
            "notes": list(self.notes),
            **self._state_json(),
        }

    def certificate(self) -> dict[str, Any]:
        """What `verify.check` needs to confirm this result. That of a table of 2^20 entries or more is packed."""
        if self._problem.n * self._problem.width >= packed.LEAST_ENTRIES:
            with suppress(packed.TooLong):
                return self._packed_certificate()
        return self._plain_certificate()

    def _packed_certificate(self) -> dict[str, Any]:
        sampling = self._sampling
        cubes, labels = zip(*self.placement.values(), strict=True)
        proof = {"cubes": cubes, "labels": labels, "lower": self._proof, **sampling.measure_evidence()}
        problem = {"question": "distance", "interface": packed.packed_table(sampling.interface)}
        settings = {**sampling.runs.to_json(), "added_states": self.added_states}
        answer = self._json() if self._changed else self._json(disagreements=[])
        return answer | {"problem": problem | settings, "proof": packed.packed(proof)}

    def _plain_certificate(self) -> dict[str, Any]:
        evidence = self._sampling.evidence("distance")
        evidence["problem"]["added_states"] = self.added_states
        evidence["proof"]["lower"] = self._proof
        return self.to_json() | evidence

    def plot(self, path: FileName | None = None, *, panels: Iterable[str] | None = None) -> "Figure":
        """Draw the interface with a core marked, the cube that this core needs, and the record that was found.

        Parameters
        ----------
        path : path, optional
            A file to write: `.svg`, `.png`, `.pdf`, or TikZ as `.tex` or `.tikz`.
        panels : iterable of {"graph", "table", "core", "record"}, optional
            Draw only these, and no title. Of a large table, each shows an excerpt and says so.

        Returns
        -------
        matplotlib.figure.Figure

        Raises
        ------
        InputError
            If the suffix or a panel is another, there is nothing to draw, or the file cannot be written.

        Examples
        --------
        >>> import verify
        >>> len(verify.distance("split-corner").plot(panels=["graph", "table", "core"]).axes)
        3
        """
        from verify.interfaces.plot import draw

        interface, problem = self._sampling.interface, replace(self._solved, summed=False, kept=frozenset())
        title, core = self._headline(brief), next(iter(self._cores), ())
        return draw(
            path, title, interface, problem, self._positions, self._changed, self._objective.fewest, core, panels
        )

    def export(self, path: FileName, below: Number | None = None) -> None:
        """Write "is some record nearer than `below`?" as SMT-LIB (`.smt2`) or DIMACS (`.cnf`).

        By default `below` is the upper bound, so the formula is unsatisfiable exactly when that is the distance.
        """
        from verify.interfaces.export import write_question

        if self._sampling.measure is None:
            raise InputError("nothing to export: time ran out before the sample measure was known")
        with located("the bound to export"):
            bound = self.upper if below is None else nonnegative(below)
        write_question(path, self._solved, bound, self._objective)

    @cached_property
    def _problem(self) -> Problem:
        interface, measure = self._sampling.interface, self._sampling.measure
        return Problem.of(interface, measure.weights if measure else [0] * len(interface.states), self.added_states)

    @cached_property
    def _solved(self) -> Problem:
        """The problem that the engines were given."""
        return self._objective.problem(self._sampling.interface, self._problem.weights, self.added_states)

    @cached_property
    def _cores(self) -> list[Core]:
        return explanation.leading_cores(self._problem, self._proof)

    @property
    def _cubes(self) -> int:
        return (max(self._positions) >> self._problem.domains.bits) + 1

    def _heaviest(self, limit: int | None) -> tuple[Disagreement, ...]:
        interface, problem = self._sampling.interface, self._problem
        state_at = dict(zip(self._positions, interface.states, strict=False))
        masses = {weight: Fraction(weight, problem.scale) for weight in set(map(problem.weight, self._changed))}
        found = []
        for number in sorted(self._changed, key=problem.weight, reverse=True)[:limit]:
            entry, (x, y, i, a) = entry_at(interface, number), problem.effect(number)
            old: str | int = interface.states[y]
            new: str | int | None = state_at.get(problem.domains.written(self._positions[x], i, a))
            if entry.write is None:
                old, new = a if a < problem.domains.sizes[i] else -1, problem.domains.place(self._positions[x], i)
            found.append(
                Disagreement(entry.state, entry.variable, entry.write, old, new, masses[problem.weight(number)])
            )
        return tuple(found)

    @property
    def _symbol(self) -> str:
        return "D∞" if self.added_states else "D"

    @property
    def _check_effort(self) -> int:
        placement = len(self._positions) * (6 + self._problem.width // 2) + 30 * len(self._changed)
        return self._sampling.check_effort + placement + check_effort(self._proof)

    @property
    def _solving_effort(self) -> int:
        return self._effort + 4 * self._problem.n * self._problem.width

    @property
    def _exit_code(self) -> int:
        return 0 if self.status == "exact" else 3

    def _summary(self) -> dict[str, Cell]:
        interface = self._sampling.interface
        bounds: dict[str, Cell] = {"status": self.status, "lower": self.lower, "upper": self.upper}
        return {
            "states": len(interface.states),
            "distance": self._symbol,
            **bounds,
            "violation_rate": self.violation_rate,
        }

    def _curves(self) -> dict[str, Fraction | float]:
        curves: dict[str, Fraction | float] = {self._symbol: self.upper}
        if self.status != "exact":
            curves = {f"{self._symbol} at least": self.lower, f"{self._symbol} at most": self.upper}
        return curves if self.violation_rate is None else curves | {"violation rate": self.violation_rate}

    def _headline(self, spell: Callable[[Fraction], str]) -> str:
        if self.status == "exact":
            return f"{self._symbol} = {spell(self.upper)} (exact)".replace("= ≈", "≈")
        return f"{self._symbol} is between {spell(self.lower)} and {spell(self.upper)} (bounds only)"

    def _blocks(self, limit: int | None) -> list[Block]:
        blocks: list[Block] = [self._headline(with_decimal), self._setting()]
        if self.violation_rate is None:
            return blocks
        shown = sorted(self._changed, key=self._problem.weight, reverse=True)[:limit]
        return [
            *blocks,
            *self._changes(limit),
            *self._reasons(),
            *self._legend(shown, None),
            *self._state_blocks(limit),
        ]

    def _legend(self, entries: list[int], cores: int | None) -> list[Block]:
        """Which states these entries and the first cores speak of, if they are only numbered."""
        interface, problem = self._sampling.interface, self._problem
        if not interface._origins:
            return []
        state_at = {position: x for x, position in enumerate(self._positions)}
        states = {x for core in self._cores[:cores] for entry in core for x in problem.effect(entry)[:2]}
        for x, y, i, a in map(problem.effect, entries):
            is_listed = a < problem.domains.sizes[i]
            states |= {x, y, state_at.get(problem.domains.written(self._positions[x], i, a), x) if is_listed else x}
        rows = [[name := interface.states[x], interface._origins[name]] for x in sorted(states)]
        return [Grid(["state", "is reached by"], rows)] if rows else []

    def _setting(self, subject: str = "This is the distance") -> str:
        problem, which = self._problem, "with added states" if self.added_states else "on the same states"
        if problem.n % problem.domains.size:
            which += f" ({counted(problem.n, 'state')} cannot fill cubes of {problem.domains.size:,})"
        setting = f"{subject} {which}, with samples from {self._sampling.runs}."
        if self.unsettled:
            setting += f" It is not settled: {self._ending.value}."
        if self.violation_rate is None:
            return f"{setting} Even the sample measure is not known yet."
        if self.exact_depth not in (None, inf):
            return f"{setting} Violation rate 0: the samples are locally exact to depth {self.exact_depth}."
        return f"{setting} Violation rate {brief(self.violation_rate)}."

    def _reasons(self, most: int | None = None) -> list[Block]:
        if not self._proof:
            return []
        return explanation.explained(self._sampling.interface, self._solved, self._cores[:most], self._proof)

    def _changes(self, limit: int | None) -> list[Block]:
        interface, rows = self._sampling.interface, []
        for change in self._heaviest(limit):
            old, new = str(change.old), "(added state)" if change.new is None else str(change.new)
            if change.write is None:
                i = interface.variables.index(change.variable)
                old, new = interface._reading_text(interface.index(change.state), i), interface._texts[i][int(new)]
            rows.append(
                [change.state, column_name(interface, change.variable, change.write), old, new, brief(change.mass)]
            )
        headers = ["state", "column", "was", "becomes", "mass"]
        return [self._record_text(), *(shortened(headers, rows, len(self._changed)) if rows else [])]

    def _record_text(self, record: str = "") -> str:
        interface, problem = self._sampling.interface, self._problem
        added = self._cubes * problem.domains.size - problem.n
        record = record or ("The nearest record" if self.status == "exact" else "The best record found")
        text = f"{record} has {counted(self._cubes, 'cube')}" + f" with {counted(added, 'added state')}" * bool(added)
        text += f", and changes {counted(len(self._changed), 'entry', 'entries')}"
        if self._objective.fewest:
            return f"{text}."
        charged = sum(map(bool, map(problem.weight, self._changed)))
        if free := len(self._changed) - charged:
            text += f", {free:,} of them at states of mass 0"
        totals = problem.column_weights(self._changed)
        if heaviest := [
            name for name, total in zip(column_names(interface), totals, strict=True) if total == max(totals) > 0
        ]:
            others = f" (as in {counted(len(heaviest) - 1, 'other column')})" if len(heaviest) > 1 else ""
            text += f". The changed mass is greatest in column {heaviest[0]}{others}"
        return f"{text}."
