"""The result of `laws` on a live object. It speaks of the writes, values and fields that the user knows."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from verify.errors import InputError, counted
from verify.interfaces.excerpts import windows
from verify.interfaces.law_checks import Instance, Refusal, Writes, word_json
from verify.interfaces.law_results import Laws
from verify.interfaces.law_wording import Wording, listed
from verify.interfaces.live.default_state import changes, difference
from verify.interfaces.live.driver import brief_error, fault_text, spelled_word
from verify.interfaces.live.explored import Explored
from verify.interfaces.live.values import spelled
from verify.interfaces.live.variables import Fault, Write
from verify.rendering.report import Block, shortened


class LiveWording(Wording):
    noun, state_noun, origin_heading = "object", "reachable state", "after"

    def __init__(self, found: Explored) -> None:
        variables = found.subject._variables
        self._found, self.states, self.unlisted, self.columns = found, found.names, found.unlisted, found.columns
        self.variables, self.texts = tuple(v.name for v in variables), found.subject._texts
        self.names = list(self.variables)
        raised = {(x, fault.word[-1]): fault.detail for x, fault in found.faults if fault.is_refusal}
        self._errors = raised | found.ignored

    @property
    def depths(self) -> list[int]:
        return [len(word) for _, word in self._found.origins]

    def word(self, writes: Writes) -> str:
        text = spelled_word(self._found.subject, writes)
        return f"[{text}]" if len(writes) > 1 else text

    def origin(self, x: int) -> str:
        return self._found.origin(x)

    def state(self, x: int) -> str:
        origin = self.origin(x)
        return "a fresh object" if origin == "(fresh)" else f"the object after [{origin}]"

    def lead(self, x: int) -> str:
        origin = self.origin(x)
        return "on a fresh object, " if origin == "(fresh)" else f"after [{origin}], "

    def contrast(self, x: int, y: int) -> tuple[str, str]:
        found = self._found
        return difference(found.readout(x), found.readout(y)) or windows(found.descriptions[x], found.descriptions[y])

    def fields(self, x: int, y: int) -> list[str]:
        return [path for path, *_ in changes(self._found.readout(x), self._found.readout(y))]

    def refusal(self, x: int, write: Write) -> str | None:
        error = self._errors.get((x, write))
        return error and brief_error(error)

    def extra_json(self) -> dict[str, Any]:
        found = self._found
        states = {
            name: {"start": start, "writes": word_json(self.named(word)), "shown": text}
            for name, (start, word), text in zip(self.states, found.origins, found.descriptions, strict=True)
        }
        return {"values": {v.name: list(map(spelled, v.choices)) for v in found.subject._variables}, "states": states}


@dataclass(frozen=True, repr=False)
class LiveLaws(Laws):
    """If the object makes no table, `_sampling` holds a stand-in that no answer depends on."""

    _found: Explored = field(compare=False)
    _has_table: bool = field(compare=False)

    @cached_property
    def refusals(self) -> tuple[Refusal, ...]:
        names, named = self._wording.states, self._wording.named
        return tuple(Refusal(names[x], fault.kind, named(fault.word), fault.detail) for x, fault in self._found.faults)

    def certificate(self) -> dict[str, Any]:
        """A certificate of the object's table. It does not show that the table is the object's."""
        if not self._has_table:
            self._found.table("certificates")
        return super().certificate()

    @property
    def _is_whole(self) -> bool:
        return self._found.is_whole

    @cached_property
    def exact_depth(self) -> float | None:
        """An object that refuses a write has no table, and so no depth."""
        return super().exact_depth if self._has_table else None

    @property
    def _check_effort(self) -> int | None:
        return super()._check_effort if self._has_table else None

    def _headline(self) -> str:
        if obstacle := self._found.obstacle:
            return f"The object cannot be checked in full: {fault_text(self._found.subject, obstacle)}."
        return super()._headline()

    def _other_faults(self) -> list[str]:
        variables = sorted({fault.word[-1][0] for _, fault in self._found.faults})
        return super()._other_faults() + [f"{self._wording.names[i]} refuses a write" for i in variables]

    def _remarks(self, limit: int | None) -> list[Block]:
        found, remarks = self._found, super()._remarks(limit)
        if found.ignored:
            names = listed([self._wording.names[i] for i in sorted({i for _, (i, _) in found.ignored})])
            remarks.append(
                f"By --refusals ignore, {counted(len(found.ignored), 'refused write')} to {names} changed nothing. "
                "Success still fails wherever a variable then does not read what was written."
            )
        if refused := [fault for _, fault in found.faults if fault.is_refusal]:
            firsts: dict[int, Fault] = {}
            for fault in refused:
                firsts.setdefault(fault.word[-1][0], fault)
            shown = refused if limit is None else list(firsts.values())[:limit]
            count = "at least " * (not self._is_whole) + counted(len(refused), "write")
            remarks.append(
                f"It refuses {count}. Law instances that hold one are skipped, and a run "
                "stays where it was. With --refusals ignore, each counts as a write that changes nothing."
            )
            rows = [[fault_text(found.subject, replace(it, detail=brief_error(it.detail)))] for it in shown]
            remarks += shortened([], rows, len(refused))
        return remarks


@dataclass(frozen=True, repr=False)
class PartialLaws(LiveLaws):
    """Of an object whose states were not all seen, for `_reason`. Its failures are one example for each finding."""

    _reason: str = field(compare=False)
    _remedy: str = field(compare=False)

    def certificate(self) -> dict[str, Any]:
        """There is none, as there is no table."""
        raise InputError(f"a certificate needs all the states, and {self._reason}")

    def to_json(self) -> dict[str, Any]:
        answer = super().to_json()
        named = {item["state"] for key in ("failures", "refusals", "unlisted") for item in answer[key]}
        states = {name: state for name, state in answer["states"].items() if name in named}
        return answer | {"states": states, "notes": [*answer["notes"], self._caveat]}

    @property
    def unlisted(self) -> tuple[tuple[str, str, str], ...]:
        """The first of each variable."""
        return tuple({triple[1]: triple for triple in reversed(super().unlisted)}.values())[::-1]

    @property
    def _is_whole(self) -> bool:
        return False

    @property
    def _caveat(self) -> str:
        return (
            f"Not all states were seen: {self._reason}. So this rests on readings alone, there may be more failures, "
            f"and the violation rate is unknown. To see more, {self._remedy}."
        )

    def _instances(self) -> Iterator[Instance]:
        import numpy as np

        return (Instance(it.law, *it[2:], np.array([it.state])) for it in self._dependence.examples.values())

    def _totals(self, limit: int | None) -> list[Block]:
        return [self._caveat]
