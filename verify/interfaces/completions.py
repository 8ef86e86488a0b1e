"""The result of `complete`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from verify.errors import Cause, InputError, counted, located
from verify.exact import Number, brief, spelled, with_decimal
from verify.interfaces.distances import Distance
from verify.interfaces.domains import Domains
from verify.interfaces.formats.documents import to_document
from verify.interfaces.model import Interface, fresh_names, require_size, value_text
from verify.interfaces.repair_rules import Rule, rules_of
from verify.reading.files import FileName
from verify.rechecking import Checkable
from verify.rendering.report import Block, Cell, shortened

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SCORE_KEYS = ("status", "lower", "upper", "changes", "disagreement")


@dataclass(frozen=True, repr=False)
class Completion(Distance):
    """A distance, with its record written out in full.

    Attributes
    ----------
    lower, upper : Fraction
        Bounds on the best score: the disagreement, or with `fewest` the number of changed entries. With `against`,
        both are the score of that record.
    status : {"exact", "bounded", "infeasible"}
        "infeasible" means that every record changes something that `keep` names.
    changes, disagreement : int, Fraction, or None
        The entries that the record changes, and their mass in the heaviest column. None if there is no record.
    rules : tuple
        The changes in a few sentences. Each has its `text`, the states `where` it is new, and its `changes`.
    best : Completion or None
        With `against`, the answer without it.
    """

    best: "Completion | None" = field(default=None, compare=False)

    @cached_property
    def model(self) -> Interface:
        """The record: the given states in their order, then the added ones, with the given start."""
        self._require_record()
        given, domains = self._sampling.interface, self._problem.domains
        with located("the completion"):
            require_size(len(given.variables), self._cubes * domains.size, len(given.setters))
        labels, size = list(domains.labels()), 1 << domains.bits
        everywhere = (cube * size + label for cube in range(self._cubes) for label in labels)
        added = sorted(set(everywhere).difference(self._positions))
        positions = self._positions + added
        index = {position: x for x, position in enumerate(positions)}
        names, packed = _label_names(given, labels), Domains(domains.sizes)
        reads = {label: packed.label(domains.places(label)) for label in labels}
        return Interface(
            given.variables,
            given.states + fresh_names([f"new{spot // size}_{names[spot % size]}" for spot in added], given.states),
            tuple(reads[position % size] for position in positions),
            tuple(tuple(index[domains.written(position, i, a)] for position in positions) for i, a in domains.writes),
            given.start + (Fraction(0),) * len(added),
            given.values,
            _shown=given._shown,
        )

    @property
    def status(self) -> Literal["exact", "bounded", "infeasible"]:
        if self._positions:
            return super().status
        return "infeasible" if self.lower == self.upper else "bounded"

    @property
    def changes(self) -> int | None:
        return len(self._changed) if self._is_scored else None

    @property
    def disagreement(self) -> Fraction | None:
        problem = self._problem
        return Fraction(max(problem.column_weights(self._changed)), problem.scale) if self._is_scored else None

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        return rules_of(self._sampling.interface, self._problem, self._positions, self._changed)

    @property
    def unsettled(self) -> Cause | None:
        return self.best.unsettled if self.best else super().unsettled

    def to_json(self) -> dict[str, Any]:
        return (
            super().to_json()
            | self._objective.to_json()
            | self._score_json()
            | {
                **({} if self._positions else {"placement": None}),
                "best": self.best and self.best._score_json(),
                "rules": [vars(rule) for rule in self.rules],
                "model": to_document(self.model) if self._positions else None,
            }
        )

    def certificate(self) -> dict[str, Any]:
        certificate = self._plain_certificate()
        certificate["problem"] |= {key: value for key, value in self._objective.to_json().items() if value}
        if self.best:
            certificate["problem"]["against"] = certificate["model"]
            inner = self.best.certificate()
            certificate["proof"]["best"] = {
                key: inner[key] for key in inner if key not in ("problem", "model", "rules")
            }
        return certificate

    def plot(self, path: FileName | None = None, *, panels: Iterable[str] | None = None) -> "Figure":
        self._require_record()
        return super().plot(path, panels=panels)

    def export(self, path: FileName, below: Number | None = None) -> None:
        if self.best:
            self.best.export(path, below)
        else:
            super().export(path, below)

    @property
    def _is_scored(self) -> bool:
        return bool(self._positions) and self._sampling.measure is not None

    def _require_record(self) -> None:
        if not self._positions:
            raise InputError(f"there is no record to give: {self._headline(brief)}")

    def _score_json(self) -> dict[str, Any]:
        lower, upper = (
            0 if self.status == "infeasible" else self.lower,
            spelled(self.upper) if self._positions else None,
        )
        disagreement = None if self.disagreement is None else spelled(self.disagreement)
        return dict(zip(_SCORE_KEYS, (self.status, spelled(lower), upper, self.changes, disagreement), strict=True))

    def _inner_answers(self) -> list[Checkable | None]:
        return [self.best]

    @property
    def _check_effort(self) -> int:
        states = self._cubes * self._problem.domains.size if self._positions else 0
        model = self._sampling.check_effort * states // self._problem.n
        return super()._check_effort + model + (self.best._check_effort + model if self.best else 0)

    @property
    def _exit_code(self) -> int:
        return 1 if self.status == "infeasible" else 3 if self.unsettled else 0

    def _summary(self) -> dict[str, Cell]:
        summary = super()._summary()
        if not self._positions:
            summary |= {"lower": None if self.status == "infeasible" else self.lower, "upper": None}
        is_plain = self._solved.is_plain and not self.best
        return summary if is_plain else summary | {"distance": self._score_name, "changes": self.changes}

    @property
    def _score_name(self) -> str:
        return "changes" if self._objective.fewest else "disagreement"

    def _headline(self, spell: Callable[[Fraction], str]) -> str:
        objective, kept = self._objective, self._objective.kept_text
        if self.best:
            changes = counted(len(self._changed), "entry", "entries")
            return f"Your repair changes {changes}, with a disagreement of {spell(self.disagreement or Fraction(0))}"
        if self._solved.is_plain:
            return super()._headline(spell)
        if self.status == "infeasible":
            return f"No record keeps {kept} (exact)"
        if not self._positions:
            return f"No record{f' that keeps {kept}' * bool(kept)} has been found (bounds only)"
        name, spell = ("Fewest changes", spelled) if objective.fewest else ("Least disagreement", spell)
        name += f", keeping {kept}" * bool(kept)
        if self.status == "exact":
            return f"{name}: {spell(self.upper)} (exact)"
        return f"{name}: between {spell(self.lower)} and {spell(self.upper)} (bounds only)"

    def _blocks(self, limit: int | None) -> list[Block]:
        blocks: list[Block] = [self._headline(with_decimal)]
        if self.best:
            blocks.append(self._comparison(self.best))
        blocks.append(
            self._setting() if self._solved.is_plain and not self.best else self._setting("This is for records")
        )
        blocks += self._rule_blocks(limit)
        if limit is not None:
            return [*blocks, *self._reasons(1), *self._legend([], 1), *self._state_blocks(limit)]
        blocks += self._changes(None)[1:] if self._is_scored else []  # one who wants every line gets the entries too
        return [*blocks, *self._reasons(), *self._legend(self._changed, None), *self._state_blocks(None)]

    def _rule_blocks(self, limit: int | None) -> list[Block]:
        if not self._is_scored:
            return []
        record = "Your record" if self.best else "" if self._solved.is_plain or self.unsettled else "That record"
        rows = [[rule.text, rule.where, f"{rule.changes:,}"] for rule in self.rules[:limit]]
        table = shortened(["in the repair", "which is new", "entries"], rows, len(self.rules)) if rows else []
        return [self._record_text(record), *table]

    def _comparison(self, best: "Completion") -> str:
        name = "changes fewer entries" if self._objective.fewest else "has a smaller disagreement"
        among = f" that keeps {self._objective.kept_text}" * bool(self._objective.keep)
        if best.lower == self.upper:
            return f"No record{among} {name} (exact)."
        other = "" if self._objective.fewest else " --fewest compares the number of changes instead."
        if best.status != "exact":
            return f"The best record{among} scores between {brief(best.lower)} and {brief(best.upper)} (bounds only)."
        changes = counted(best.changes or 0, "entry", "entries")
        disagreement = brief(best.disagreement or Fraction(0))
        return f"The best record{among} changes {changes}, with a disagreement of {disagreement} (exact).{other}"


def _label_names(interface: Interface, labels: list[int]) -> dict[int, str]:
    """For the names of added states: the values, or their places if those would run together."""
    joint = "," if interface.values else ""
    names = {label: joint.join(map(value_text, interface._label(label))) for label in labels}
    if len(set(names.values())) < len(labels):
        return {label: ",".join(map(str, interface._domains.places(label))) for label in labels}
    return names
