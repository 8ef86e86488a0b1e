"""Playing a schedule with several calls under way at once, within the same C and S.

The moves are issued out of order, as a processor's scoreboard issues instructions. A move waits for the earlier moves
that change a value which it uses, or use a value which it changes. So each call sees the same operands, and the same
calls and transfers are made. A call holds its operands, and the room of its result, until it is back.

A move may overtake others only if those would still fit, in their own order, beside the room that it takes. This is the
safety test of Dijkstra's banker's algorithm. The first move that is left can then always be made, so no run gets stuck.

>>> from verify.pebbling.rules import Rules
>>> steps = [(op, v, None) for v in range(3) for op in ("compute", "emit", "evict")]
>>> overlap = Overlap(Game([[], [], []], Rules(context=2, inputs="free")), steps, concurrency=8)
>>> overlap.play(lambda position, move: None, Caller())
>>> overlap.most_calls, overlap.peaks
(2, (1, 0))
"""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import accumulate, islice
from math import inf
from queue import Empty, SimpleQueue

from verify.errors import counted
from verify.machine.calling import Caller, in_thread
from verify.pebbling.board import Board
from verify.pebbling.game import Game, Step

_WINDOW = 4096  # moves that are looked at, so that the work for each call is bounded
_log = logging.getLogger("verify")


def _dependencies(game: Game, steps: Sequence[Step]) -> Iterator[set[int]]:
    """For each move, the positions of those that it must wait for."""
    writer: dict[object, int] = {}
    readers: dict[object, list[int]] = {}
    for position, (op, v, over) in enumerate(steps):
        red, blue = ("red", v), ("blue", v)
        reads: list[object] = [("red", u) for u in game.parents[v]] if op == "compute" else []
        reads += [blue] if op == "load" else [red] if op in ("store", "emit") else []
        writes: list[object] = [blue] if op in ("store", "delete") else [] if op == "emit" else [red]
        writes += ["stream"] if op == "input" else [] if over is None else [("red", over)]
        earlier = {writer[place] for place in reads + writes if place in writer}
        for place in writes:
            earlier.update(readers.pop(place, ()))
            writer[place] = position
        for place in reads:
            readers.setdefault(place, []).append(position)
        yield earlier


class Overlap:
    """`peaks` are those of the schedule in its own order. `most_calls` and `most_held` are what overlapping reached."""

    def __init__(self, game: Game, steps: Sequence[Step], concurrency: int) -> None:
        end = Board(game).play(steps)  # what a schedule leaves lying about takes room that calls can use
        steps = [*steps, *(("evict", v, None) for v in end.red)]
        steps += [("delete", v, None) for v in end.blue if v not in game.sinks]
        self._steps, self._concurrency, board = steps, concurrency, Board(game)
        self._limits = game.rules.context, inf if game.rules.memory is None else game.rules.memory
        self._context, self._memory = board.in_context, board.in_memory
        self._growth: list[tuple[int, int]] = []  # of context and memory, by each move
        self._waits: list[int] = []  # for how many moves
        self._followers: list[list[int]] = [[] for _ in steps]
        for position, earlier in enumerate(_dependencies(game, steps)):
            context, memory = board.in_context, board.in_memory
            board.play([steps[position]])
            self._growth.append((board.in_context - context, board.in_memory - memory))
            self._waits.append(len(earlier))
            for other in earlier:
                self._followers[other].append(position)
        order = self._roomy_order(early=("evict", "delete", "emit", "store"))
        if max(accumulate((self._growth[k][1] for k in order), initial=self._memory)) > self._limits[1]:
            order = self._roomy_order(early=("evict", "delete", "emit"))
        self._left = order[::-1]
        self._under_way: set[int] = set()
        self.peaks = board.peak_context, board.peak_memory
        self.most_calls = self.most_held = 0
        self.lacked_room = False

    def _roomy_order(self, early: tuple[str, ...]) -> list[int]:
        """The order that leaves most of the context free: values come in as late, and go as early, as they can."""
        ops, turns = [op for op, _, _ in self._steps], list(range(len(self._steps)))
        for k in reversed(range(len(ops))):
            if ops[k] in ("load", "input"):
                turns[k] = min((turns[follower] for follower in self._followers[k]), default=k)
        turns = [0 if op in early else turn for op, turn in zip(ops, turns, strict=True)]
        for k, followers in enumerate(self._followers):
            for follower in followers:
                turns[follower] = max(turns[follower], turns[k])
        return sorted(range(len(ops)), key=turns.__getitem__)

    def play(self, make: Callable[[int, Step], None], caller: Caller) -> None:
        """`make` gets each move with its position, in the caller's turn. A compute has a thread of its own.

        After an error or Ctrl-C no call starts, and those under way are waited for, as they are paid for.
        """
        turn = caller.turn = threading.Lock()
        back, errors = SimpleQueue[None](), list[BaseException]()

        def compute(position: int) -> None:
            with turn:
                try:
                    make(position, self._steps[position])
                    self._end(position)
                except BaseException as error:
                    errors.append(error)
                    caller.stopped.set()
                self._under_way.discard(position)
            back.put(None)

        def listen() -> None:
            with suppress(Empty):
                back.get(timeout=0.2)  # on Windows, an endless wait would not hear Ctrl-C

        try:
            while True:
                with turn:
                    if not self._under_way and (errors or not self._left):
                        break
                    for position in () if errors else self._issued():
                        if self._steps[position][0] == "compute":
                            in_thread(partial(compute, position))
                            self._under_way.add(position)
                            self.most_calls = max(self.most_calls, len(self._under_way))
                        else:
                            make(position, self._steps[position])
                            self._end(position)
                    is_waiting = bool(self._under_way)
                if is_waiting:
                    listen()
        except KeyboardInterrupt:
            caller.stopped.set()
            if self._under_way:
                _log.warning("Waiting for %s under way; Ctrl-C again gives up.", counted(len(self._under_way), "call"))
            raise
        finally:
            caller.stopped.set()
            while self._under_way:
                listen()
        if errors:
            raise errors[0]

    def _issued(self) -> Iterator[int]:
        """Take out the moves that can start now, and reserve their room."""
        window, passed = list(islice(reversed(self._left), _WINDOW)), list[int]()
        # Where the moves that are passed over would take the context and the memory: in the end, and at the most.
        context = most_context = self._context
        memory = most_memory = self._memory
        for position in window:
            if len(self._under_way) == self._concurrency:
                break
            self._left.pop()
            in_context, in_memory = self._growth[position]
            context, memory = context + in_context, memory + in_memory
            fits = most_context + in_context <= self._limits[0] and most_memory + in_memory <= self._limits[1]
            if self._waits[position] or not fits:
                passed.append(position)
                most_context, most_memory = max(most_context, context), max(most_memory, memory)
                self.lacked_room |= not self._waits[position]
                continue
            self._context, self._memory = self._context + max(in_context, 0), self._memory + in_memory
            self.most_held = max(self.most_held, self._context)
            if self._steps[position][0] == "compute" and in_context < 0:  # a slide frees room only when it is back
                in_context, context = 0, context - in_context
            most_context, most_memory = most_context + in_context, most_memory + in_memory
            yield position
        self._left += reversed(passed)

    def _end(self, position: int) -> None:
        self._context += min(self._growth[position][0], 0)
        for follower in self._followers[position]:
            self._waits[follower] -= 1
