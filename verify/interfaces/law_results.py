"""The result of `laws`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING, Any

from verify.errors import Cause, counted
from verify.exact import spelled, with_decimal
from verify.interfaces.coverage import AboutState, Coverage
from verify.interfaces.dependence import Dependence, Example
from verify.interfaces.exactness import exact_depth
from verify.interfaces.law_checks import LAWS, Failure, Instance, Refusal, instances
from verify.interfaces.law_evaluation import steps
from verify.interfaces.law_plot import draw
from verify.interfaces.law_verdicts import LawVerdict, Trial, report
from verify.interfaces.law_wording import Wording, listed
from verify.interfaces.measure import Sampling
from verify.reading.files import FileName
from verify.rechecking import Checkable
from verify.rendering.report import FORMAT, Block, Cell, Grid, shortened

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_CLAUSES = 4  # in the first sentence


@dataclass(frozen=True, repr=False)
class Laws(AboutState, Checkable):
    """The result of `laws`. It prints as the command's report, and `to_json` gives what `--json` does.

    Attributes
    ----------
    holds : bool
        Whether all five laws hold at every state, no write is refused, and no reading is unlisted.
    holds_observably : bool
        The same, once states that no sequence of writes and reads tells apart count as one.
    affects : dict or None
        For each variable, those whose reading a write to it can change. None if not all states were seen.
    affects_at_least : dict
        The same among the states that were seen.
    groups : tuple of tuple of str, or None
        The independent groups of variables. None if states that were not seen might join two.
    violation_rate : Fraction or None
        The chance that some law fails at a sample. None if time ran out, or not all states were seen.
    exact_depth : int, float or None
        The most writes up to which no test tells any sample from a state of a record; `math.inf` if none ever does.
        None if the violation rate is, or a write is refused.
    laws : dict
        For the name of each law in `law`: its `statement`, whether it `holds` (None if undecided), the numbers of
        `failing_states` and `undecided_states`, its `violation_rate`, and a `witness`.
    failures : tuple of Failure
        Each law instance that fails, with its `state`, its `law` and the `writes` that show it.
    refusals : tuple of Refusal
        For a live object, the writes that raise, hang, or do not always do the same.
    unlisted : tuple
        A state, a variable and its reading, wherever that is none of the variable's values.
    state_covers, state_omits : tuple of str, dict, or None
        For a live object with the default state: the fields that count, and why each of the others does not.

    Examples
    --------
    >>> import verify
    >>> result = verify.laws("twist")
    >>> result.holds, result.violation_rate, {failure.law for failure in result.failures}
    (False, Fraction(1, 1), {'commutation'})
    >>> verify.laws("loggers").affects
    {'parent': ('child',), 'child': ()}
    """

    holds: bool
    violation_rate: Fraction | None
    _sampling: Sampling = field(compare=False)
    _cause: Cause = field(compare=False)
    _wording: Wording = field(compare=False)
    _dependence: Dependence = field(compare=False)
    _coverage: Coverage | None = field(default=None, compare=False, kw_only=True)
    _trials: Sequence[Trial] = field(default=(), hash=False, kw_only=True)

    @cached_property
    def laws(self) -> Mapping[str, LawVerdict]:
        """What became of each law that was asked for."""
        measure, has_rate = self._sampling.measure, self.violation_rate is not None
        return {trial.law.name: trial.verdict(self._wording, measure, has_rate) for trial in self._trials}

    @cached_property
    def exact_depth(self) -> float | None:
        """The depth to which all samples are locally exact."""
        if self.violation_rate is None:
            return None
        unlawful = self._dependence.unlawful
        return exact_depth(self._sampling.interface, self._sampling.samples(), unlawful) if unlawful else inf

    @property
    def holds_observably(self) -> bool:
        """`holds`, if states that behave alike count as one."""
        return not (self._dependence.fails_on_readings or self._dependence.has_unlisted or self.refusals)

    @property
    def affects_at_least(self) -> Mapping[str, tuple[str, ...]]:
        """For each variable, those that it was seen to affect."""
        names = self._wording.variables
        return {names[i]: tuple(names[j] for j in others) for i, others in enumerate(self._dependence.affects)}

    @property
    def affects(self) -> Mapping[str, tuple[str, ...]] | None:
        """For each variable, all those that it affects."""
        is_full = all(len(others) == self._dependence.m - 1 for others in self._dependence.affects)
        return self.affects_at_least if self._is_whole or is_full else None

    @property
    def groups(self) -> tuple[tuple[str, ...], ...] | None:
        """The connected parts of "affects, or does not commute with"."""
        groups = tuple(tuple(self._wording.variables[i] for i in group) for group in self._dependence.groups)
        return groups if self._is_whole or len(groups) == 1 else None

    @cached_property
    def failures(self) -> tuple[Failure, ...]:
        """Every failing instance, by state and then by law."""
        wording, found = self._wording, []
        for instance in self._instances():
            law, writes, versus, read, states = instance
            rank, sides = LAWS.index(law), instance.sides(wording.columns)
            words = wording.named(writes), None if versus is None else wording.named(versus)
            name = None if read is None else wording.variables[read]
            for x, left, right in zip(states.tolist(), *sides, strict=True):
                ends = (wording.states[left], wording.states[right]) if read is None else (left, right)
                found.append(((x, rank), Failure(wording.states[x], law, *words, name, *ends)))
        return tuple(failure for _, failure in sorted(found, key=lambda pair: pair[0]))

    @cached_property
    def refusals(self) -> tuple[Refusal, ...]:
        """A table refuses no write."""
        return ()

    @property
    def unlisted(self) -> tuple[tuple[str, str, str], ...]:
        """The readings that are none of their variable's values, each after its state and its variable."""
        wording = self._wording
        return tuple(
            (wording.states[x], wording.variables[i], text) for (x, i), text in sorted(wording.unlisted.items())
        )

    @property
    def unsettled(self) -> Cause | None:
        if self.violation_rate is None:
            return self._cause
        return "timeout" if any(trial.failing is None for trial in self._trials) else None

    def to_json(self) -> dict[str, Any]:
        affects = {name: list(others) for name, others in self.affects_at_least.items()}
        return {
            "format": FORMAT,
            "holds": self.holds,
            "holds_observably": self.holds_observably,
            "affects": None if self.affects is None else affects,
            **({} if self._is_whole else {"affects_at_least": affects}),
            "groups": None if self.groups is None else list(map(list, self.groups)),
            "unsettled": self.unsettled,
            "checked": self.checked,
            "violation_rate": None if self.violation_rate is None else spelled(self.violation_rate),
            "exact_depth": "inf" if self.exact_depth == inf else self.exact_depth,
            **({"laws": {name: verdict.to_json() for name, verdict in self.laws.items()}} if self.laws else {}),
            "failures": [failure.to_json() for failure in self.failures],
            "refusals": [refusal.to_json() for refusal in self.refusals],
            "unlisted": [{"state": x, "variable": name, "reading": text} for x, name, text in self.unlisted],
            "notes": list(self.notes),
            **self._state_json(),
            **self._wording.extra_json(),
        }

    def certificate(self) -> dict[str, Any]:
        """What `verify.check` needs to confirm this result."""
        evidence = self._sampling.evidence("laws")
        if self.laws:
            evidence["problem"]["laws"] = {name: verdict.statement for name, verdict in self.laws.items()}
        return self.to_json() | evidence

    def plot(self, path: FileName | None = None) -> "Figure":
        """Draw which variable affects which, the independent groups, and the shortest examples.

        Parameters
        ----------
        path : path, optional
            A file to write: `.svg`, `.png`, `.pdf`, or TikZ as `.tex` or `.tikz`.

        Returns
        -------
        matplotlib.figure.Figure

        Raises
        ------
        InputError
            If the suffix is another, or the file cannot be written.

        Examples
        --------
        >>> import verify
        >>> len(verify.laws("loggers").plot().axes)
        1
        """
        headline = "Not all states were seen. " * (not self._is_whole) + self._headline()
        return draw(path, headline, self._wording, self._dependence, self.groups is not None)

    @property
    def _is_whole(self) -> bool:
        """Whether every write was tried at every state."""
        return True

    def _instances(self) -> Iterator[Instance]:
        return instances(self._wording.columns) if self._dependence.failures else iter(())

    @property
    def _check_effort(self) -> int | None:
        n = len(self._wording.states)
        asked = sum(
            steps(trial.law.formula, self._wording.columns, n) for trial in self._trials if trial.failing is not None
        )
        # To list the failures, the checker tries the laws state by state, which takes twice as long.
        return 2 * self._sampling.check_effort + 30 * self._dependence.failures + asked

    @property
    def _exit_code(self) -> int:
        """If laws were asked for, it speaks of those alone."""
        verdicts = {verdict.holds for verdict in self.laws.values()} or {self.holds}
        return 1 if False in verdicts else 3 if None in verdicts else 0

    def _summary(self) -> dict[str, Cell]:
        holds = "yes" if self.holds else "no"
        row: dict[str, Cell] = {
            "holds": holds,
            "failures": self._dependence.failures,
            "violation_rate": self.violation_rate,
        }
        for name, verdict in self.laws.items():
            row |= {f"{name}:holds": verdict._word, f"{name}:rate": verdict.violation_rate}
        return row

    def _curves(self) -> dict[str, Fraction | float]:
        rates = {"violation rate": self.violation_rate} | {name: it.violation_rate for name, it in self.laws.items()}
        return {name: rate for name, rate in rates.items() if rate is not None}

    def _blocks(self, limit: int | None) -> list[Block]:
        if not self.laws:
            return self._five_laws(limit)
        return [*report(self.laws, self._state_count), "As for the five laws:", *self._five_laws(limit)]

    def _five_laws(self, limit: int | None) -> list[Block]:
        if self.holds:
            return [self._headline(), "Violation rate 0.", *self._state_blocks(limit)]
        wording, examples = self._wording, self._dependence.links + self._dependence.own_faults
        rows = [
            [wording.title(example), wording.story(example, not self.holds_observably)] for example in examples[:limit]
        ]
        return [
            self._headline(),
            self._grouping(limit),
            *(shortened(["finding", "shortest " * self._is_whole + "example"], rows, len(examples)) if rows else []),
            *self._remarks(limit),
            *self._totals(limit),
            *self._state_blocks(limit),
        ]

    @property
    def _state_count(self) -> str:
        return counted(len(self._wording.states), self._wording.state_noun) + " seen" * (not self._is_whole)

    def _headline(self) -> str:
        found, wording, names = self._dependence, self._wording, self._wording.names
        if self.holds:
            verdict = f"the {wording.noun} is composable" + ", and its variables are independent" * (found.m > 1)
            return f"All five laws hold at every state ({self._state_count}): {verdict}."
        clauses = [
            f"{names[i]} affects {listed([names[j] for j in js], 3)}" for i, js in enumerate(found.affects) if js
        ]
        clauses += [wording.title(example) for example in found.links if example.law != "preservation"]
        opening = "Not independent:"
        if not clauses:
            clauses = [*map(wording.title, found.own_faults), *self._other_faults()]
            is_apart = found.m > 1 and self._is_whole
            opening = "No variable affects another, but" if is_apart else "The laws fail:"
        if len(clauses) > _MOST_CLAUSES + 1:
            clauses[_MOST_CLAUSES:] = ["and more"]
        return f"{opening} {'; '.join(clauses)}." + " No read ever shows this." * self.holds_observably

    def _other_faults(self) -> list[str]:
        variables = sorted({i for _, i in self._wording.unlisted})
        return [f"{self._wording.names[i]} can read a value that is not listed" for i in variables]

    def _grouping(self, limit: int | None) -> str:
        if self.groups is None:
            return "The independent groups are unknown, and more variables may affect each other."
        groups = [f"{{{', '.join(group)}}}" for group in self.groups]
        if len(groups) == 1:
            return "There is only one variable." if self._dependence.m == 1 else f"All are in one group: {groups[0]}."
        return f"Independent groups: {listed(groups, limit)}."

    def _remarks(self, limit: int | None) -> list[Block]:
        wording, remarks = self._wording, list[Block]()
        if self.holds_observably:
            ends = map(wording.ends, self._dependence.examples.values())
            fields = list(dict.fromkeys(name for pair in ends for name in wording.fields(*pair)))
            where = f" only in {listed(fields)}, and" if fields else ", but"
            remarks.append(
                f"The states in these examples differ{where} no sequence of writes and reads tells "
                "them apart. If that is harmless, as a cache is, --observed counts them as one, and the laws then hold."
            )
        firsts: dict[int, int] = {}
        for x, i in sorted(wording.unlisted):
            firsts.setdefault(i, x)
        if cases := [f"{wording.lead(x)}{wording.names[i]} reads {wording.reading(x, i)}" for i, x in firsts.items()]:
            more = "; and more" * (len(cases[:limit]) < len(cases))
            remarks.append(
                f"Not among the listed values: {'; '.join(cases[:limit])}{more}. Such a reading cannot be written "
                "back, so its state counts as unlawful. If it is a value like any other, list it."
            )
        return remarks

    def _totals(self, limit: int | None) -> list[Block]:
        found, wording = self._dependence, self._wording
        tally = [f"{law} at {count:,}" for law, count in found.tally.items()]
        if found.has_unlisted:
            tally.append(f"an unlisted reading at {len({x for x, _ in wording.unlisted}):,}")
        text = f"Laws fail at {len(found.unlawful):,} of {self._state_count}: {', '.join(tally)}."
        if not tally:
            text = f"No law fails at the {self._state_count}."
        if self.violation_rate is not None:
            text += f" Violation rate {with_decimal(self.violation_rate)}, with samples from {self._sampling.runs}."
        else:
            text += " Violation rate unknown" + (": time ran out." if self._cause == "timeout" else ".")
        if self.exact_depth:
            depth = "every depth" if self.exact_depth == inf else f"depth {self.exact_depth}"
            text += f" All samples are locally exact to {depth}."
        if limit is not None or not found.failures:
            return [text + f" --all lists {counted(found.failures, 'failure')}." * bool(found.failures)]
        cases = [Example(it.law, x, *it[1:4]) for it in self._instances() for x in it.states.tolist()]
        cases.sort(key=lambda case: (case.state, LAWS.index(case.law)))
        rows = [
            [wording.origin(case.state), case.law, wording.word(case.writes), wording.outcome(case)] for case in cases
        ]
        return [text, Grid([wording.origin_heading, "law", "writes", "outcome"], rows)]
