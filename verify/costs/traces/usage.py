"""The result of `trace`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from fractions import Fraction
from functools import cached_property
from typing import Any

from verify.costs.traces.calls import TOKENS
from verify.costs.traces.estimates import Rate, Run, step_p_values
from verify.costs.wording import amount, chance
from verify.errors import Cause, counted, quoted
from verify.rendering.report import FORMAT, Block, Cell, Grid, Result, shortened

_CALLS = ("model_calls", "verifier_calls", "tool_calls")


@dataclass(frozen=True)
class Usage:
    """One model's use. `unknown` counts the calls that lack each count, and `cost` is None with no price."""

    model_calls: int
    verifier_calls: int
    tool_calls: int
    input_tokens: int
    output_tokens: int
    cached_tokens: int
    cache_write_tokens: int
    unknown: Mapping[str, int]
    cost: Fraction | None


@dataclass(frozen=True)
class Listed:
    """The list prices that were used: their source, the days on which they held, and the list's name for each model."""

    source: str
    first_day: date
    last_day: date
    models: Mapping[str, str]

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"first_day": str(self.first_day), "last_day": str(self.last_day)}

    def __str__(self) -> str:
        days = f"on {self.first_day}" if self.first_day == self.last_day else f"{self.first_day} to {self.last_day}"
        names = list(dict.fromkeys(self.models.values()))
        return (
            f"List prices in US dollars {days}, from {self.source}: {', '.join(names[:8])}{', ...' * (len(names) > 8)}."
        )


def _total(name: str) -> Any:
    return property(lambda self: sum(getattr(usage, name) for usage in self.models.values()))


def _rounded(cost: Fraction | None) -> float | None:
    return None if cost is None else float(min(cost, Fraction(10**308)))


@dataclass(frozen=True, repr=False)
class Trace(Result):
    r"""What `trace` returns: the calls and tokens of a run, their cost, and the rates that they show.

    Attributes
    ----------
    models : mapping of str to Usage
        The calls, tokens and cost of each model. Their totals are attributes too, such as `model_calls` and
        `input_tokens`.
    unknown : dict
        How many calls lack each count of tokens. The totals leave those out.
    cost : Fraction or None
        The cost of all that has a price and a count. `unpriced` names the models that have no price.
    at_least : list of str
        The reasons why the run may have cost more. It is empty if the bill is whole.
    list_prices : Listed or None
        The source and the dates of the list prices, if any were used.
    rates, step_rates : mapping of str to Rate
        "error", "false_accept" and "false_reject" where the trace allows, and the error rate of each step.
    complete : bool
        False if reading stopped early.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from verify.costs import trace
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "calls.csv")
    ...     _ = file.write_text("kind,correct\nmodel,true\nmodel,false\n")
    ...     trace(file).rates["error"].estimate
    Fraction(1, 2)
    """

    models: Mapping[str, Usage]
    rates: Mapping[str, Rate]
    step_rates: Mapping[str, Rate]
    notes: tuple[str, ...] = field()
    complete: bool
    _fees: tuple[Fraction, Fraction] | None  # of a verifier call and of a tool call; None if nothing has a price
    _runs: tuple[Run, ...] = field(compare=False)
    _interrupted: bool = field(default=False, compare=False)
    _unpriced: tuple[str, ...] = ()
    _shortfalls: tuple[str, ...] = ()  # among the notes
    list_prices: Listed | None = None

    model_calls = _total("model_calls")
    verifier_calls = _total("verifier_calls")
    tool_calls = _total("tool_calls")
    input_tokens = _total("input_tokens")
    output_tokens = _total("output_tokens")
    cached_tokens = _total("cached_tokens")
    cache_write_tokens = _total("cache_write_tokens")

    @property
    def unknown(self) -> dict[str, int]:
        return {name: sum(usage.unknown[name] for usage in self.models.values()) for name in TOKENS}

    @property
    def cost(self) -> Fraction | None:
        """The cost of all that has a price and a count."""
        if self._fees is None:
            return None
        fees: Fraction = self._fees[0] * self.verifier_calls + self._fees[1] * self.tool_calls
        return fees + sum(usage.cost or 0 for usage in self.models.values())

    @property
    def unpriced(self) -> list[str]:
        """The models that were used and have no price."""
        return list(self._unpriced)

    @property
    def at_least(self) -> list[str]:
        """The reasons why the run may have cost more than `cost`, or used more tokens."""
        reasons = ["only the start of the trace was read"] * (not self.complete)
        reasons += [
            f"{counted(count, 'call gives', 'calls give')} no count of {name.replace('_', ' ')}"
            for name, count in self.unknown.items()
            if count and name in TOKENS[:2]
        ]
        if self.unpriced and self.cost is not None:
            names = (quoted(name) if name else "calls that name no model" for name in self.unpriced[:5])
            reasons.append(f"there is no price for {', '.join(names)}")
        return [*reasons, *self._shortfalls]

    @property
    def steps(self) -> int:
        """The most steps that a chain names."""
        return max((run.steps for run in self._runs), default=0)

    @cached_property
    def _step_p_values(self) -> dict[str, float]:
        return step_p_values(dict(self.step_rates))

    @property
    def uneven_steps(self) -> list[str]:
        """The steps whose error rate differs from the others', at 5% for all steps together."""
        return [step for step, p_value in self._step_p_values.items() if p_value * len(self.step_rates) < 0.05]

    @property
    def unsettled(self) -> Cause | None:
        return None if self.complete else "interrupt" if self._interrupted else "timeout"

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            **{name: getattr(self, name) for name in (*_CALLS, *TOKENS, "unknown", "complete", "unsettled")},
            "cost": _rounded(self.cost),
            "unpriced": self.unpriced,
            "at_least": self.at_least,
            "list_prices": self.list_prices and self.list_prices.to_json(),
            "models": {name: vars(usage) | {"cost": _rounded(usage.cost)} for name, usage in self.models.items()},
            "rates": {name: rate.to_json() for name, rate in self.rates.items()},
            "step_rates": {
                step: {"count": rate.count, "trials": rate.trials} for step, rate in self.step_rates.items()
            },
            "uneven_steps": self.uneven_steps,
            "notes": list(self.notes),
        }

    @property
    def _exit_code(self) -> int:
        return 0 if self.complete else 3

    def _records(self) -> list[dict[str, Cell]]:
        return [
            {"model": name, **{key: getattr(usage, key) for key in (*_CALLS, *TOKENS)}, "cost": _rounded(usage.cost)}
            for name, usage in self.models.items()
        ]

    def _blocks(self, limit: int | None) -> list[Block]:
        headline = ", ".join(counted(getattr(self, name), name.replace("_", " ")[:-1]) for name in _CALLS)
        if (cost := _rounded(self.cost)) is not None:
            headline += f"; a cost of {'at least ' * bool(self.at_least)}{amount(cost, 6)}"
        rows = [self._row(name or "(none)", usage) for name, usage in self.models.items()]
        total = [self._row("all", self)] * (len(rows) > 1)
        headers = ["model", "calls", "verifier", "tool", "input", "cached", "output", *["cost"] * (cost is not None)]
        blocks: list[Block] = [headline + " (only the start of the trace was read)" * (not self.complete)]
        blocks += shortened(headers, rows[:limit] + total, len(rows) + len(total))
        reasons = self.at_least[not self.complete :]
        blocks += [f"At least, because {reason}." for reason in reasons]
        blocks += [str(self.list_prices)] if self.list_prices else []
        blocks += [f"Note: {note.removesuffix('.')}." for note in self.notes if note not in reasons]
        if self.rates:
            rows = [
                [
                    name.replace("_", " "),
                    chance(r.estimate),
                    f"{r.count:,} of {r.trials:,}",
                    f"{chance(r.low)} to {chance(r.high)}",
                ]
                for name, r in self.rates.items()
            ]
            blocks += [
                "Rates, from the first verdict on each call with ground truth:",
                Grid(["", "rate", "seen", "exact 95% interval"], rows),
            ]
        if uneven := self.uneven_steps:
            listed = "; ".join(f"step {step}, {self.step_rates[step]}" for step in uneven[:limit])
            blocks.append(f"The error rate differs between steps: {listed}.")
        return blocks

    def _row(self, name: str, usage: "Usage | Trace") -> list[str]:
        def tokens(key: str) -> str:
            count, lacking = getattr(usage, key), usage.unknown[key]
            return "unknown" if lacking and not count else f"{'≥ ' * bool(lacking)}{count:,}"

        cost = _rounded(usage.cost)
        counts = (
            *(f"{getattr(usage, key):,}" for key in _CALLS),
            *map(tokens, ("input_tokens", "cached_tokens", "output_tokens")),
        )
        return [name, *counts, *(["" if cost is None else amount(cost, 6)] if self._fees else [])]
