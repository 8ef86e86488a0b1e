"""The result of `replay`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from verify.errors import Cause, InputError, counted
from verify.pebbling.board import Board
from verify.pebbling.engines.scheduling.optimal_eviction import OrderBounds
from verify.pebbling.game import Paid, Step
from verify.pebbling.money import money_json, money_text
from verify.pebbling.pareto import is_dominated
from verify.pebbling.results.frontier import Frontier
from verify.pebbling.results.plot import draw
from verify.pebbling.results.schedule import Schedule
from verify.pebbling.setting import Setting
from verify.pebbling.validator import Fault
from verify.reading.amounts import Amount, amount, amount_json
from verify.reading.files import FileName
from verify.rechecking import Checkable
from verify.rendering.report import FORMAT, Block, Cell
from verify.runtime.anytime import Ending

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_RULES = {"belady": "evicting what is needed last", "lru": "evicting what was used longest ago"}
_NAMES_IN_A_ROW = 4


class Eviction(NamedTuple):
    """How an order was completed. The fewest transfers with that order lie between `lower` and `upper`."""

    rule: str
    lower: int
    upper: int | None

    @property
    def status(self) -> Literal["exact", "bounded"]:
        return "exact" if self.lower == self.upper else "bounded"


class Saving(NamedTuple):
    """A known schedule saves `lower`, and none saves more than `upper`."""

    lower: Amount
    upper: Amount


class Gap(NamedTuple):
    """The calls that can be saved with no more transfers, and the transfers that can be saved with no more calls."""

    calls: Saving
    transfers: Saving


@dataclass(frozen=True, repr=False)
class Replay(Checkable):
    """If the schedule is not `legal`, `reason` says why, and the counts are those of the moves before `illegal_move`.

    `legal` is None if the search ended before it could say whether an order fits the memory. `eviction` is None unless
    an order was completed. `comparison` is the frontier, or its bounds.
    """

    legal: bool | None
    reason: str | None
    illegal_move: int | None
    calls: Amount
    transfers: int
    peak_context: int
    peak_memory: int
    eviction: Eviction | None
    comparison: Frontier | None
    _moves: Sequence[Step] = field(hash=False)
    _setting: Setting = field(compare=False)
    _ending: Ending = field(compare=False)
    _order: OrderBounds | None = field(compare=False)  # the proof of the eviction's lower bound

    @classmethod
    def _of(
        cls,
        setting: Setting,
        moves: Sequence[Step],
        fault: Fault | None,
        rule: str = "",
        order: OrderBounds | None = None,
        ending: Ending = Ending.FINISHED,
    ) -> "Replay":
        game, (move, reason, _) = setting.game, fault or (None, None, 0)
        legal: bool | None = fault is None
        eviction = order and Eviction(rule, order.lower or 0, order.best.cost[1] if order.best else None)
        if eviction and eviction.upper is None:
            legal, reason = None, f"no way to fit this order into memory was found or ruled out: {ending.value}"
        board = Board(game).play(moves)
        counts = setting.calls(board.calls), board.transfers, board.peak_context, board.peak_memory
        return cls(legal, reason, move, *counts, eviction, None, moves, setting, ending, order)

    @property
    def schedule(self) -> Schedule | None:
        """All the moves, if they are legal."""
        return Schedule(self.calls, self.transfers, self._setting, self._moves) if self.legal else None

    @property
    def money(self) -> Fraction | None:
        """What a legal schedule costs, if a `price` was given."""
        return self._setting.money(*self._cost) if self.legal else None

    @property
    def gap(self) -> Gap | None:
        if self.comparison is None:
            return None
        found, most = (_savings(self._cost, points) for points in (self.comparison.costs, self.comparison.floor))
        return Gap(*map(Saving, found, most))

    @property
    def on_frontier(self) -> bool | None:
        """Whether no schedule beats this one. None if the bounds do not tell."""
        if (gap := self.gap) is None:
            return None
        return (
            False
            if gap.calls.lower or gap.transfers.lower
            else None
            if gap.calls.upper or gap.transfers.upper
            else True
        )

    @property
    def better(self) -> Schedule | None:
        """The cheapest known schedule, if prices make it cheaper. Else that with the fewest transfers that beats it."""
        if (frontier := self.comparison) is None:
            return None
        cheapest = frontier.cheapest
        if cheapest and frontier._price(cheapest.calls, cheapest.transfers) < frontier._price(*self._cost):
            return cheapest
        beating = [p for p in frontier.points if is_dominated(self._cost, {(p.calls, p.transfers)} - {self._cost})]
        return beating[-1] if beating else None

    @cached_property
    def notes(self) -> tuple[str, ...]:  # type: ignore[override]
        return self._setting.notes

    @property
    def unsettled(self) -> Cause | None:
        if self._exit_code == 3:
            return self._ending.cause
        return self.comparison.unsettled if self.comparison else None

    def to_json(self) -> dict[str, Any]:
        keys = "legal", "calls", "transfers", "reason", "illegal_move", "peak_context", "peak_memory", "on_frontier"
        eviction, gap, better = self.eviction, self.gap, self.better
        return {
            "format": FORMAT,
            **{key: getattr(self, key) for key in keys},
            "calls": amount_json(self.calls),
            **money_json(self.money),
            "unsettled": self.unsettled,
            "checked": self.checked,
            "gap": gap
            and {
                key: {"lower": amount_json(lower), "upper": amount_json(upper)}
                for key, (lower, upper) in gap._asdict().items()
            },
            "eviction": eviction and eviction._asdict() | {"status": eviction.status},
            "better": better
            and {
                "calls": amount_json(better.calls),
                "transfers": better.transfers,
                "order": list(map(str, better.order)),
            },
            "notes": list(self.notes),
            "moves": self._setting.moves_json(self._moves) if self.legal else None,
            "comparison": self.comparison and self.comparison.to_json(),
        }

    def certificate(self) -> dict[str, Any]:
        """What `verify.check` needs to confirm the counts of a legal schedule, and its distance from the frontier."""
        inner = self._compared("certify").certificate()
        proof = inner["proof"] | ({"order": self._order.proof_json()} if self._order else {})
        return self.to_json() | {"problem": inner["problem"] | {"question": "replay"}, "proof": proof}

    def plot(self, path: FileName | None = None) -> "Figure":
        """Draw the schedule's cost beside the frontier. Returns the figure."""
        setting, curve = self._setting, self._compared("draw")._curve("")
        return draw(path, f"{setting.title}: {setting.rules()}", [curve], bool(setting.game.weights), self._cost)

    def write_order(self, path: FileName) -> None:
        """Write the order of computes of `better`, or else of this schedule, as `Schedule.write_order` does."""
        if (schedule := self.better or self.schedule) is None:
            raise InputError("there is no legal schedule whose order could be written")
        schedule.write_order(path)

    def _compared(self, verb: str) -> Frontier:
        if self.comparison is None:
            raise InputError(f"there is no legal schedule with a frontier to {verb}")
        return self.comparison

    @property
    def _cost(self) -> Paid:
        return self.calls, self.transfers

    def _inner_answers(self) -> Iterable[Frontier | None]:
        return [self.comparison]

    @property
    def _check_effort(self) -> int | None:
        return self.comparison._check_effort + self._own_effort if self.comparison else None

    @property
    def _solving_effort(self) -> int:
        return (self.comparison._solving_effort if self.comparison else 0) + self._own_effort

    @property
    def _own_effort(self) -> int:
        """The search for the best evictions is in Python too, so checking its steps takes as long as it did."""
        steps = self._order.effort if self._order and self._order.labels else 0
        return self._setting.replay_effort(3 * len(self._moves)) + 15 * steps

    @property
    def _exit_code(self) -> int:
        unsettled = self.eviction and self.eviction.rule == "optimal" and self.eviction.status != "exact"
        return 1 if self.legal is False else 3 if unsettled else 0

    def _summary(self) -> dict[str, Cell]:
        row: dict[str, Cell] = {"legal": {True: "yes", False: "no", None: "undecided"}[self.legal]}
        for key in ("calls", "transfers", "peak_context", "peak_memory"):
            row[key] = getattr(self, key) if self.legal else None
        row |= money_json(self.money)
        if self.eviction:
            row["order_lower"] = self.eviction.lower
        if gap := self.gap:
            row |= {"transfers_saved_lower": gap.transfers.lower, "transfers_saved_upper": gap.transfers.upper}
        return row

    def _curves(self) -> dict[str, Fraction | float]:
        best = {"fewest found, with no more calls": self.transfers - self.gap.transfers.lower} if self.gap else {}
        return {"your transfers": self.transfers, **best} if self.legal else {}

    def _blocks(self, limit: int | None) -> list[Block]:
        setting = f"This is for {self._setting.description()}."
        if (schedule := self.schedule) is None:
            return [f"{'Undecided' if self.legal is None else 'Illegal'}: {self.reason}.", setting, *self.notes]
        setting += f" At its peak it holds {self.peak_context:,} in context and {self.peak_memory:,} in memory."
        headline = f"Legal: {schedule._cost}" + " (an upper bound for this order)" * (self._exit_code == 3)
        return [headline, setting, *self._completion(), *self._distance(limit), *self.notes]

    def _completion(self) -> list[Block]:
        if self.eviction is None:
            return []
        rule, lower, _ = self.eviction
        how = f"The order was completed by {_RULES.get(rule, 'a search for the best evictions')}"
        if self.eviction.status == "exact":
            return [f"{how}. No schedule with this order has fewer transfers."]
        why = f", which is not settled: {self._ending.value}" if rule == "optimal" else ""
        return [f"{how}{why}. A schedule with this order may have fewer transfers, but not under {lower:,}."]

    def _distance(self, limit: int | None) -> list[Block]:
        if (frontier := self.comparison) is None or (gap := self.gap) is None or (own := self.schedule) is None:
            return []
        if self.on_frontier:
            verdict = "It is on the frontier: no schedule beats it."
        else:
            verdict = "No schedule that was found beats it." if self.on_frontier is None else "It is off the frontier."
            verdict += f" With no more calls, {_saved(gap.transfers, self.transfers, 'transfer')}."
            verdict += f" With no more transfers, {_saved(gap.calls, self.calls, 'call')}."
        if (money := self.money) is not None and (cheapest := frontier.cheapest):
            verdict = _money_saved(money, frontier._price(cheapest.calls, cheapest.transfers), frontier._least_price)
            if gap.transfers.lower:
                verdict += f" With no more paid for calls, {_saved(gap.transfers, self.transfers, 'transfer')}."
        elif frontier._prices:
            verdict += f" At your prices it costs {frontier._price_text(frontier._price(*self._cost))}."
        heading = "The frontier (exact):"
        if frontier.status != "exact":
            heading = f"The best schedules found (bounds only, as {frontier._ending.value}):"
        blocks: list[Block] = [verdict, heading, *frontier._table()]
        if better := self.better:
            shown = self._setting.dag._shown
            names, most = [shown[v] for op, v, _ in better._steps if op == "compute"], limit and _NAMES_IN_A_ROW * limit
            rest = f", and {len(names) - most:,} more (-o FILE writes them)" if most and len(names) > most else ""
            if better.order == own.order:
                blocks.append(f"The same order takes {better._cost} with other evictions.")
            else:
                blocks.append(f"This order takes {better._cost}: {', '.join(names[:most])}{rest}.")
        return blocks


def _savings(cost: Paid, points: Sequence[Paid]) -> Paid:
    """The most calls, and the most transfers, that are saved by a point which is no worse in either."""
    no_worse = sorted(point for point in points if is_dominated(cost, [point]))
    return amount(cost[0] - no_worse[0][0]), cost[1] - no_worse[-1][1]


def _money_saved(spent: Fraction, found: Fraction, least: Fraction) -> str:
    if spent == least:
        return "No schedule costs less money."
    bound = f" None costs less than {money_text(least)}." * (least < found)
    if spent == found:
        return f"No cheaper schedule was found.{bound}"
    share = f" ({percent}%)" if (percent := 100 * (spent - found) // spent) else ""
    return f"A schedule that costs {money_text(found)} saves {money_text(spent - found)}{share}.{bound}"


def _saved(saving: Saving, spent: Amount, noun: str) -> str:
    if not saving.upper:
        return f"no {noun} can be saved"
    if not saving.lower:
        return f"at most {counted(saving.upper, noun)} can be saved"
    share = f" ({percent}%)" if (percent := 100 * saving.lower // spent) else ""
    beyond = f", and at most {saving.upper:,}" * (saving.upper > saving.lower)
    return f"{counted(saving.lower, noun)}{share} can be saved{beyond}"
