"""A schedule: the moves of one finished game."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import count, islice
from typing import TYPE_CHECKING, Any, NamedTuple

from verify.pebbling.board import Board
from verify.pebbling.formats import orders
from verify.pebbling.game import Step
from verify.pebbling.setting import Setting
from verify.reading.amounts import Amount, amount_json
from verify.reading.files import FileName
from verify.rendering.report import FORMAT, Block, Result, shortened

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_NAMES = 8  # in a cell of the table


class Move(NamedTuple):
    """`op` is input, load, store, compute, evict, delete or emit. A compute that slides takes the slot of `over`."""

    op: str
    node: Hashable
    over: Hashable | None = None


@dataclass(frozen=True, repr=False)
class Schedule(Result):
    """A legal game and its cost. It prints as a table of steps."""

    calls: Amount
    transfers: int
    _setting: Setting = field(compare=False)
    _steps: Sequence[Step] = field(hash=False)

    @cached_property
    def moves(self) -> tuple[Move, ...]:
        nodes = self._setting.dag.nodes
        return tuple(Move(op, nodes[v], None if over is None else nodes[over]) for op, v, over in self._steps)

    @property
    def order(self) -> tuple[Hashable, ...]:
        """The nodes as they are computed."""
        return tuple(move.node for move in self.moves if move.op == "compute")

    def priorities(self) -> dict[Hashable, int]:
        """A number for each node, sources too, as Dask takes them: the higher, the sooner."""
        return orders.priorities(self._setting.dag, self._steps)

    def write_order(self, path: FileName) -> None:
        """Write the order of computes: as `.json` with priorities, as the reordered `.onnx`, or else a name a line."""
        orders.write_order(self._setting.dag, self._steps, path)

    @property
    def money(self) -> Fraction | None:
        """What it costs, if a `price` was given."""
        return self._setting.money(self.calls, self.transfers)

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT} | self._point()

    def plot(self, path: FileName | None = None) -> "Figure":
        """Draw a timeline of what sits in context and in memory. Returns the figure."""
        from verify.pebbling.results.timeline import draw

        return draw(path, f"{self._setting.title}: {self._cost}\n{self._setting.rules()}", self._setting, self._steps)

    def _point(self) -> dict[str, Any]:
        return {
            "calls": amount_json(self.calls),
            "transfers": self.transfers,
            "moves": self._setting.moves_json(self._steps),
        }

    @property
    def _cost(self) -> str:
        return self._setting.spent(self.calls, self.transfers)

    def _blocks(self, limit: int | None) -> list[Block]:
        headline = f"A schedule of {self._cost}. Evictions and deletions are not listed."
        total = sum(op not in ("evict", "delete") for op, _, _ in self._steps)
        headers = ["step", "move", "context", "memory"]
        if self._setting.game.weights:
            headers[2:] = "context", "size", "memory", "size"
        return [headline, *shortened(headers, list(islice(self._rows(), limit)), total)]

    def _rows(self) -> Iterator[list[str]]:
        """Each move but the drops, with the board just after it."""
        names, game = self._setting.dag._shown, self._setting.game
        between = ", " if any(" " in name for name in names) else " "

        def listed(pebbles: dict[int, None]) -> str:
            rest = [f"and {len(pebbles) - _MAX_NAMES:,} more"] if len(pebbles) > _MAX_NAMES else []
            return between.join([*(names[v] for v in islice(pebbles, _MAX_NAMES)), *rest])

        board, numbers = Board(game), count(1)
        for move in self._steps:
            board.play([move])
            if move[0] not in ("evict", "delete"):
                cells = [listed(board.red), f"{board.in_context:,}", listed(board.blue), f"{board.in_memory:,}"]
                yield [str(next(numbers)), self._setting.spelled(move), *cells[:: 1 if game.weights else 2]]
