"""The first illegal move of a schedule, and why. The checker says only which; the tests hold the two together."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from verify.checker.pebbling.game import Step
from verify.errors import quoted
from verify.pebbling.formats.schedule import Written
from verify.pebbling.setting import Setting


class Fault(NamedTuple):
    """`move` counts from 1. It is None if the start is illegal, or if the game is not finished at the end."""

    move: int | None
    reason: str
    played: int = 0  # the legal moves before it


def first_fault(setting: Setting, written: Written) -> Fault | None:
    """For an order, a fault is what no choice of loads and stores could mend."""
    game, board = setting.game, _Board(setting)
    if game.memory is not None and (sources := game.size(board.blue)) > game.memory:
        return Fault(None, f"the sources take {sources:,} of memory at the start, and S is {game.memory:,}")
    if written.is_order:  # a source that the order leaves out is made when it is needed
        named = {v for _, v, _ in written.moves}
        board.computed = {v for v, parents in enumerate(game.parents) if not parents and v not in named} | board.given
    for number, move in enumerate(written.moves, 1):
        if cause := board.take_turn(move[1]) if written.is_order else board.make(move):
            line = f" on line {written.lines[number - 1]:,}" if written.lines else ""
            what = f"step {number:,}{line}" if written.is_order else f"move {number:,}{line}"
            text = setting.dag.names[move[1]] if written.is_order else setting.spelled(move)
            return Fault(number, f"{what}, {quoted(text)}: {cause}", number - 1)
    in_memory = game.inputs == "memory"
    delivered = board.computed if written.is_order else board.blue if in_memory else board.emitted
    if missing := sorted(game.sinks - delivered):
        state = "never computed" if written.is_order else "not in memory" if in_memory else "not emitted"
        return Fault(None, f"the game is not finished: {board.listed(missing)} {state}", len(written.moves))
    if written.is_order and game.cramped:
        return Fault(None, setting.obstacle([]))
    return None


class _Board:
    def __init__(self, setting: Setting) -> None:
        self._game, self._names = setting.game, setting.dag.names
        self.given = set(self._game.given)
        self.red: set[int] = set()
        self.blue = set(self.given if self._game.inputs == "memory" else ())
        self.computed: set[int] = set()
        self.emitted: set[int] = set()
        self._stream = self._game.given[::-1] if self._game.inputs == "stream" else []
        self._held = {"context": 0, "memory": self._game.size(self.blue)}

    def listed(self, nodes: Sequence[int]) -> str:
        return f"{self._named(nodes)} {'is' if len(nodes) == 1 else 'are'}"

    def _named(self, nodes: Iterable[int]) -> str:
        words = [quoted(self._names[v]) for v in nodes]
        words[5:] = [f"{len(words) - 5:,} more"] if len(words) > 6 else words[5:]
        return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))

    def take_turn(self, v: int) -> str | None:
        game = self._game
        if v in self.given:
            return None
        if missing := [u for u in game.parents[v] if u not in self.computed]:
            return f"{self.listed(missing)} not computed yet"
        if v in self.computed and not game.recompute:
            return "it has been computed before, and recomputation is off"
        if game.need(v) > game.context:
            return f"it needs a context of {game.need(v):,} with what it reads, and C is {game.context:,}"
        self.computed.add(v)
        return None

    def make(self, move: Step) -> str | None:
        """Make the move, or say why not."""
        (op, v, over), game = move, self._game
        if cause := self._objection(op, v, over):
            return cause
        place, pebbles, limit = (
            ("memory", self.blue, game.memory) if op in ("store", "delete") else ("context", self.red, game.context)
        )
        if (gone := v if op in ("evict", "delete") else over) is not None:
            pebbles.remove(gone)
            self._held[place] -= game.sizes[gone]
        if gone != v and v not in pebbles:
            self._held[place] += game.sizes[v]
            if limit is not None and self._held[place] > limit:
                beside = f"; {self.listed(sorted(pebbles))} there" if pebbles else ""
                symbol = "C" if place == "context" else "S"
                return f"the {place} would hold {self._held[place]:,}, and {symbol} is {limit:,}{beside}"
            pebbles.add(v)
        if op == "input":
            self._stream.pop()
        elif op in ("compute", "emit"):
            (self.computed if op == "compute" else self.emitted).add(v)
        return None

    def _objection(self, op: str, v: int, over: int | None) -> str | None:
        game = self._game
        if over is not None and op != "compute":
            return "only a compute can slide"
        if op == "compute":
            return self._objection_to_compute(v, over)
        if op == "input":
            if game.inputs != "stream":
                return "inputs are not streamed"
            if not self._stream or self._stream[-1] != v:
                early = v in self._stream and f"{self.listed(self._stream[-1:])} next in the stream"
                return early or ("it has arrived before, and comes only once" if v in self.given else "it is no source")
            return None
        if op == "emit" and (game.inputs == "memory" or v not in game.sinks):
            return "with inputs in memory, outputs are stored" if game.inputs == "memory" else "it is no sink"
        place, pebbles = ("memory", self.blue) if op in ("load", "delete") else ("context", self.red)
        return None if v in pebbles else f"it is not in {place}"

    def _objection_to_compute(self, v: int, over: int | None) -> str | None:
        game = self._game
        if v in self.given:
            return f"it is a source, which {'starts in memory' if game.inputs == 'memory' else 'arrives by input'}"
        if missing := [u for u in game.parents[v] if u not in self.red]:
            return f"{self.listed(missing)} not in context"
        if v in self.computed and not game.recompute:
            return "it has been computed before, and recomputation is off"
        if over is not None and not game.sliding:
            return "sliding is off"
        return None if over is None or over in game.parents[v] else f"it does not read {self._named([over])}"
