"""The board of a pebble game, move by move. Whatever plays, scores or shows a schedule does it here.

A value in context has a *red* pebble, and one in memory a *blue* pebble. It may have both.

>>> from verify.pebbling.rules import Rules
>>> board = Board(Game([[], [0]], Rules(context=2)), names=["a", "b"])
>>> board.load(0); board.compute(1); board.store(1)
>>> board.cost, board.peak_context, board.undelivered()
((1, 2), 2, [])
>>> board.load(1); board.evict(0); board.compute(1)
Traceback (most recent call last):
verify.pebbling.board.IllegalMove: 'a' is not in context
"""

from collections.abc import Iterable, Sequence
from typing import Self

from verify.errors import quoted
from verify.pebbling.game import Cost, Game, Step

RECOMPUTED = "it has been computed before, and recomputation is off"


class IllegalMove(Exception):
    """The message gives the rule that the move breaks."""


class Board:
    """Each method makes one move and adds it to `moves`, or raises IllegalMove. `names` are for its messages."""

    def __init__(self, game: Game, names: Sequence[object] = ()) -> None:
        self.game, self._rules, self._sizes, self._names = game, game.rules, game.sizes, names
        self.red: dict[int, None] = {}  # both in the order of arrival
        self.blue = dict.fromkeys(game.stored_sources)
        self.in_context = self.peak_context = 0
        self.in_memory = self.peak_memory = game.size(self.blue)
        self.calls = self.transfers = 0
        self.moves: list[Step] = []
        self._computed: set[int] = set()
        self._emitted: set[int] = set()
        self._stream = game.streamed_sources[::-1]

    @property
    def cost(self) -> Cost:
        return self.calls, self.transfers

    def undelivered(self) -> list[int]:
        """The sinks that keep the game from being finished."""
        return sorted(self.game.sinks.difference(self.blue if self._rules.inputs == "memory" else self._emitted))

    def play(self, moves: Iterable[Step]) -> Self:
        simple = {op: getattr(self, op) for op in ("input", "load", "store", "evict", "delete", "emit")}
        for op, v, over in moves:
            if op == "compute":
                self.compute(v, over)
            elif over is None:
                simple[op](v)
            else:
                raise IllegalMove("only a compute can slide")
        return self

    def compute(self, v: int, over: int | None = None) -> None:
        """With `over`, the result slides: it takes the place of that operand."""
        rules, red, parents = self._rules, self.red, self.game.parents[v]
        if not parents and rules.inputs != "free":
            how = "starts in memory" if rules.inputs == "memory" else "arrives by input"
            raise IllegalMove(f"it is a source, which {how}")
        for u in parents:
            if u not in red:
                raise IllegalMove(f"{self.subject([u for u in parents if u not in red])} not in context")
        if not rules.recompute and v in self._computed:
            raise IllegalMove(RECOMPUTED)
        if over is not None:
            if not rules.sliding:
                raise IllegalMove("sliding is off")
            if over not in parents:
                raise IllegalMove(f"it does not read {self._listed([over])}")
            del red[over]
            self.in_context -= self._sizes[over]
        self._make_red(v)
        self._computed.add(v)
        self.calls += self.game.costs[v]
        self.moves.append(("compute", v, over))

    def input(self, v: int) -> None:
        if self._rules.inputs != "stream":
            raise IllegalMove("inputs are not streamed")
        if self._stream[-1:] != [v]:
            if v in self._stream:
                raise IllegalMove(f"{self.subject(self._stream[-1:])} next in the stream")
            late = "it has arrived before, and comes only once"
            raise IllegalMove("it is no source" if self.game.parents[v] else late)
        self._make_red(self._stream.pop())
        self.moves.append(("input", v, None))

    def load(self, v: int) -> None:
        if v not in self.blue:
            raise IllegalMove("it is not in memory")
        self._make_red(v)
        self.transfers += self._sizes[v]
        self.moves.append(("load", v, None))

    def store(self, v: int) -> None:
        if v not in self.red:
            raise IllegalMove("it is not in context")
        if v not in self.blue:
            held, limit = self.in_memory + self._sizes[v], self._rules.memory
            if limit is not None and held > limit:
                raise IllegalMove(f"the memory would hold {held:,}, and S is {limit:,}{self._beside(self.blue)}")
            self.blue[v], self.in_memory = None, held
            if held > self.peak_memory:
                self.peak_memory = held
        self.transfers += self._sizes[v]
        self.moves.append(("store", v, None))

    def evict(self, v: int) -> None:
        if v not in self.red:
            raise IllegalMove("it is not in context")
        del self.red[v]
        self.in_context -= self._sizes[v]
        self.moves.append(("evict", v, None))

    def delete(self, v: int) -> None:
        if v not in self.blue:
            raise IllegalMove("it is not in memory")
        del self.blue[v]
        self.in_memory -= self._sizes[v]
        self.moves.append(("delete", v, None))

    def emit(self, v: int) -> None:
        if self._rules.inputs == "memory":
            raise IllegalMove("with inputs in memory, outputs are stored")
        if v not in self.game.sinks:
            raise IllegalMove("it is no sink")
        if v not in self.red:
            raise IllegalMove("it is not in context")
        self._emitted.add(v)
        self.moves.append(("emit", v, None))

    def _make_red(self, v: int) -> None:
        if v not in self.red:
            held = self.in_context + self._sizes[v]
            if held > self.peak_context:  # the peak so far fits, so only a new one can be too much
                if held > (limit := self._rules.context):
                    raise IllegalMove(f"the context would hold {held:,}, and C is {limit:,}{self._beside(self.red)}")
                self.peak_context = held
            self.red[v], self.in_context = None, held

    def subject(self, nodes: Sequence[int]) -> str:
        """The start of a sentence about some nodes, such as "'a' and 'b' are"."""
        return f"{self._listed(nodes)} {'is' if len(nodes) == 1 else 'are'}"

    def _listed(self, nodes: Sequence[int]) -> str:
        words = [quoted(self._names[v] if self._names else v) for v in nodes[:6]]
        if len(nodes) > 6:
            words[5] = f"{len(nodes) - 5:,} more"
        return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))

    def _beside(self, pebbles: Iterable[int]) -> str:
        return f"; {self.subject(held)} there" if (held := sorted(pebbles)) else ""


def finished(game: Game, moves: Iterable[Step]) -> Board:
    """The board after a whole schedule. A solver's schedule passes through here before it counts."""
    board = Board(game).play(moves)
    if board.undelivered() or board.peak_memory > game.usable_memory:
        raise IllegalMove("the schedule does not finish the game within its memory")
    return board
