"""The result of `frontier`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from verify.errors import Cause, counted
from verify.exact import Number, brief, spelled
from verify.pebbling.engines.proofs import LowerBound, check_effort, cost_json, proof_json
from verify.pebbling.game import Paid
from verify.pebbling.money import money_json, money_text
from verify.pebbling.pareto import is_dominated
from verify.pebbling.results.capacity import Capacity
from verify.pebbling.results.gaps import gap_sentences, not_settled
from verify.pebbling.results.plot import Curve, draw
from verify.pebbling.results.schedule import Schedule
from verify.pebbling.results.trade_off import Sample, TradeOff, draw_trade_offs
from verify.pebbling.setting import Setting
from verify.reading.amounts import Amount, amount
from verify.reading.files import FileName
from verify.rechecking import Checkable
from verify.rendering.report import FORMAT, Block, Cell, shortened
from verify.runtime.anytime import Ending

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LISTED = 24  # points of a lower bound. One on the price has over a hundred.
_METHODS = {
    "search": "a search of all cheaper games",
    "sat": "a SAT solver",
    "snapshots": "what the context can hold at some moments",
    "wavefronts": "values that must be alive at once",
    "regular": "how little of a regular graph the context can hold",
    "flow": "what must be kept or made again at one moment",
    "binomial": "the binomial bound for reading a path backwards",
}


class Cost(NamedTuple):
    calls: Amount
    transfers: int


@dataclass(frozen=True, repr=False)
class Frontier(Checkable):
    """`points` are the best schedules found, by rising calls. Each game costs at least some point of `floor`.

    The frontier is exact when the two agree. If no game finishes, `least_context` and `least_memory` say what
    would do with the other left as it is; each is None if nothing would.
    """

    points: tuple[Schedule, ...]
    floor: tuple[Cost, ...]
    least_context: Capacity | None
    least_memory: Capacity | None
    _prices: tuple[Fraction, Fraction] | None
    _setting: Setting = field(compare=False)
    _parts: Sequence[LowerBound] = field(compare=False)
    _ending: Ending = field(compare=False)
    _default_timeout: int | None = field(default=None, compare=False)

    @property
    def costs(self) -> list[Paid]:
        """The calls and transfers of each point."""
        return [(point.calls, point.transfers) for point in self.points]

    @property
    def status(self) -> Literal["exact", "bounded", "infeasible"]:
        return "bounded" if self.costs != list(self.floor) else "exact" if self.points else "infeasible"

    @property
    def lower(self) -> Cost | None:
        """The calls that every game takes, and the transfers that every game takes."""
        return Cost(self.floor[0].calls, self.floor[-1].transfers) if self.floor else None

    @property
    def reason(self) -> str | None:
        """Why no game finishes, if none does."""
        return None if self.floor else self._setting.obstacle(self._parts)

    @cached_property
    def notes(self) -> tuple[str, ...]:  # type: ignore[override]
        """Remarks on weights that were ignored or missing."""
        return self._setting.notes

    @property
    def cheapest(self) -> Schedule | None:
        """The point that costs least at the given prices. With no prices, and in a tie, it has the fewest calls."""
        return min(self.points, key=lambda point: self._price(point.calls, point.transfers), default=None)

    @property
    def unsettled(self) -> Cause | None:
        return self._ending.cause if self.status == "bounded" else None

    def to_json(self) -> dict[str, Any]:
        document = {
            "format": FORMAT,
            "status": self.status,
            "unsettled": self.unsettled,
            "checked": self.checked,
            "frontier": [point._point() for point in self.points],
            "lower": self.lower and cost_json(self.lower),
            "floor": list(map(cost_json, self.floor)),
            "reason": self.reason,
            "notes": list(self.notes),
            **self._setting.dag._labels_json(),
        }
        if self._prices and (chosen := self.cheapest):
            cost = chosen.calls, chosen.transfers
            document["cheapest"] = cost_json(cost) | {
                "cost": spelled(self._price(*cost)),
                "lower": spelled(self._least_price),
                **money_json(chosen.money),
            }
        return document | {key: least and least._bounds() for key, least in self._remedies.items()}

    def certificate(self) -> dict[str, Any]:
        """What `verify.check` needs to confirm this result."""
        problem = self._setting.problem("frontier")
        if self._prices:
            problem["prices"] = dict(zip(("call", "transfer"), map(spelled, self._prices), strict=True))
        proof = {"lower": proof_json(self._parts)} | {
            key: least._proof() for key, least in self._remedies.items() if least
        }
        return self.to_json() | {"problem": problem, "proof": proof}

    def plot(self, path: FileName | None = None) -> "Figure":
        """Draw the frontier, with its lower bound if it is not exact. Returns the figure."""
        return self._plot_many([({}, self)], path)

    def export(self, path: FileName, calls: Number | None = None, transfers: Number | None = None) -> None:
        """Write "does a game finish with at most these calls and transfers?" as DIMACS (`.cnf`).

        By default the calls are those of `cheapest` and the transfers one fewer than the best point with so many
        calls has, so the formula is unsatisfiable if the frontier is exact.
        """
        from verify.pebbling.export import write_question

        write_question(
            path,
            self._setting.game,
            self.costs,
            self.cheapest.calls if calls is None and self.cheapest else calls,
            transfers,
        )

    @classmethod
    def _plot_many(cls, rows: Sequence[tuple[Mapping[str, Fraction], Any]], path: FileName | None) -> "Figure":
        varying, setting = list(rows[0][0]), rows[0][1]._setting
        title = setting.title.partition(":")[0] if "size" in varying else setting.title
        title, weighted = f"{title}: {setting.rules(without=varying)}", bool(setting.game.weights)
        games = [result._setting.game for _, result in rows]
        recomputes_only = all(game.rules.memory == 0 and game.rules.recompute for game in games)
        if "context" in varying and recomputes_only and any(result.floor for _, result in rows):
            trade_offs: dict[str, TradeOff] = {}
            for (point, result), game in zip(rows, games, strict=True):
                name = _name({key: value for key, value in point.items() if key != "context"})
                lower, upper = (costs[0][0] if costs else None for costs in (result.floor, result.costs))
                curve = trade_offs.setdefault(name, TradeOff(name, result._setting.calls(game.compulsory[0]), []))
                curve.samples.append(Sample(game.rules.context, lower, upper))
            return draw_trade_offs(path, title, list(trade_offs.values()), weighted)
        return draw(path, title, [result._curve(_name(point)) for point, result in rows], weighted)

    def _curve(self, name: str) -> Curve:
        chosen = self._prices and self.cheapest
        return Curve(name, self.costs, list(self.floor), (chosen.calls, chosen.transfers) if chosen else None)

    def _price(self, calls: Amount, transfers: int) -> Fraction:
        return self._prices[0] * calls + self._prices[1] * transfers if self._prices else Fraction(0)

    def _price_text(self, price: Fraction) -> str:
        if self._setting.token_prices:
            return money_text(price)
        return brief(price) if self._setting.scale == 1 else f"{amount(price):,}"

    @property
    def _least_price(self) -> Fraction:
        return min(self._price(*point) for point in self.floor)

    @property
    def _remedies(self) -> dict[str, Capacity | None]:
        return {} if self.floor else {"least_context": self.least_context, "least_memory": self.least_memory}

    def _inner_answers(self) -> Iterable[Capacity | None]:
        return self.least_context, self.least_memory

    @property
    def _check_effort(self) -> int:
        remedies = sum(least._check_effort for least in self._inner_answers() if least)
        return self._solving_effort + check_effort(self._parts) + remedies

    @property
    def _solving_effort(self) -> int:
        return self._setting.replay_effort(sum(len(point._steps) for point in self.points))

    @property
    def _exit_code(self) -> int:
        return 3 if self.status == "bounded" else 0

    def _summary(self) -> dict[str, Cell]:
        row: dict[str, Cell] = {"status": self.status, "points": len(self.points)}
        row["frontier"] = " ".join(f"({calls},{transfers})" for calls, transfers in self.costs)
        if self.status == "bounded":
            shown = [f"({calls},{transfers})" for calls, transfers in self.floor]
            row["floor"] = " ".join(shown if len(shown) <= _LISTED else [*shown[:2], "...", shown[-1]])
        if self._prices and (chosen := self.cheapest):
            row["cheapest"] = f"({chosen.calls},{chosen.transfers})"
            row |= {"cost": self._price(chosen.calls, chosen.transfers), **money_json(chosen.money)}
        return row

    def _records(self) -> list[dict[str, Cell]]:
        rows: list[dict[str, Cell]] = [{"status": self.status, "calls": c, "transfers": t} for c, t in self.costs]
        if self._prices:
            rows = [row | {"cost": self._price(*cost)} for row, cost in zip(rows, self.costs, strict=True)]
        return rows or [{"status": self.status, "calls": None, "transfers": None}]

    def _blocks(self, limit: int | None) -> list[Block]:
        return [*self._answer(), *self.notes]

    def _answer(self) -> list[Block]:
        setting = f"This is for {self._setting.description()}."
        if not self.floor:
            return [f"Infeasible: {self.reason}.", setting, self._advice()]
        if self.status == "exact":
            first, last = self.costs[0], self.costs[-1]
            span = f", from {first} to {last}" if first != last else f": {self.points[0]._cost}"
            if first != last and self.cheapest and self.cheapest.money is not None:
                span = f", the cheapest at {self.cheapest._cost}"
            return [f"{counted(len(self.points), 'point')}{span} (exact)", setting, *self._table()]
        tight = self._setting.game.rules.memory is not None
        found = (
            f"{counted(len(self.points), 'schedule')} found"
            if self.points
            else "No schedule found" + ", and there may be none" * tight
        )
        setting += f" {not_settled(self._ending, self._default_timeout)}"
        methods = " and ".join({_METHODS[part.method.split()[0]]: None for part in self._parts})
        return [
            f"{found} (bounds only)",
            setting,
            *self._table(),
            *gap_sentences(self.costs, list(self.floor), self._prices, bool(self._setting.token_prices)),
            f"The lower bound rests on {methods or 'the moves that every game makes'}.",
        ]

    def _table(self) -> list[Block]:
        if not self.points:
            return []
        headers = [
            "point",
            "calls",
            "transfers",
            *["money" if self._setting.token_prices else "cost"] * bool(self._prices),
            "",
        ]
        rows = []
        for number, point in enumerate(self.points, 1):
            cost = point.calls, point.transfers
            optimal = self.status != "exact" and not is_dominated(cost, set(self.floor) - {cost})
            marks = ["cheapest"] * (bool(self._prices) and point is self.cheapest) + ["on the frontier"] * optimal
            price = [self._price_text(self._price(*cost))] * bool(self._prices)
            rows.append([str(number), f"{point.calls:,}", f"{point.transfers:,}", *price, ", ".join(marks)])
        if not any(row[-1] for row in rows):
            headers, rows = headers[:-1], [row[:-1] for row in rows]
        return shortened(headers, rows, len(rows))

    def _advice(self) -> str:
        game = self._setting.game
        remedies = [(symbol, least) for symbol, least in (("C", self.least_context), ("S", self.least_memory)) if least]
        if not remedies:
            return f"Both must grow: C to at least {game.least_context:,}, and S to at least {game.least_memory:,}."
        sentences = [f"The least {symbol} that would do is {least._amount}." for symbol, least in remedies]
        if len(remedies) == 1:
            sentences.append(f"No {'S' if self.least_context else 'C'} alone is enough.")
        return " ".join(sentences)


def _name(point: Mapping[str, Fraction]) -> str:
    symbols = {"context": "C", "memory": "S"}
    return ", ".join(f"{symbols.get(key, key.replace('_', ' '))} = {value}" for key, value in point.items())
