"""First in, first out through one stack: n blocks arrive, and after the last they leave in the same order."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from verify.errors import InputError, counted, located
from verify.exact import Number, whole
from verify.machine.core import Machine
from verify.machine.programs.measured import Bound, Outcome
from verify.reading.arguments import require_flags
from verify.rendering.report import FORMAT, Block, Cell, Grid, Result

MAX_BLOCKS = 7
State = tuple[int, int, int, tuple[int, ...]]  # arrived, emitted, the context as a mask, and the stack


def fifo_stack(n: int, C: int) -> Outcome:
    """Keep the first C - 1 blocks and the last. Once the first have left, there is room to pop all the others."""
    if n + 1 > 2 * C:
        raise InputError(f"C must be at least ⌈(n + 1)/2⌉ = {n // 2 + 1}")
    pushed = max(n - C, 0)
    machine = Machine(C, pushed, interface="stack", stream=range(n))
    first = [machine.input() for _ in range(n - pushed - 1)]
    for _ in range(pushed):
        machine.push(block := machine.input())
        machine.evict(block)
    last = machine.input()
    for block in first:
        machine.emit(block)
        machine.evict(block)
    for block in [*[machine.pop() for _ in range(pushed)][::-1], last]:
        machine.emit(block)
    bound = Bound("pushes and pops", machine.meter.transfers, "=", 2 * pushed, "section C.3: 2 max(n - C, 0)")
    return Outcome(machine.meter, machine.outputs == list(range(n)), [bound])


def fifo_ram(n: int) -> Outcome:
    machine = Machine(1, n, stream=range(n))
    for place in range(n):
        machine.store(block := machine.input(), place)
        machine.evict(block)
    for place in range(n):
        machine.emit(block := machine.load(place))
        machine.evict(block)
    bound = Bound("transfers", machine.meter.transfers, "=", 2 * n, "section 5: random access works at C = 1")
    return Outcome(machine.meter, machine.outputs == list(range(n)), [bound])


def _moves(state: State, n: int, context: int, memory: int, copy_free: bool) -> Iterator[tuple[int, State]]:
    """Each single step with its cost. A block may be on the stack many times, though never twice in a row."""
    arrived, emitted, held, stack = state
    room = held.bit_count() < context
    if arrived < n and room and not copy_free:
        yield 0, (arrived + 1, 0, held | 1 << arrived, stack)
    if arrived < n and copy_free:
        yield from [(1, (arrived + 1, 0, 0, (*stack, arrived)))] * (room and len(stack) < memory)
        return
    if arrived == n and held >> emitted & 1:  # emitting at once frees a slot, and can do no harm
        yield 0, (n, emitted + 1, held ^ 1 << emitted, tuple(-1 if x == emitted else x for x in stack))
        return
    if stack and room:
        top = stack[-1]
        yield 1, (arrived, emitted, held | (1 << top if top >= 0 else 0), stack[:-1])
    for x in range(emitted, arrived):
        if held >> x & 1 and x in stack:
            yield 0, (arrived, emitted, held ^ 1 << x, stack)
        if held >> x & 1 and len(stack) < memory and stack[-1:] != (x,):
            yield 1, (arrived, emitted, held, (*stack, x))


def fewest_moves(n: int, context: int, memory: int, copy_free: bool) -> int | None:
    """By breadth-first search over all states."""
    queue, seen = deque[tuple[int, State]]([(0, (0, 0, 0, ()))]), set()
    while queue:
        spent, state = queue.popleft()
        if state[1] == n:
            return spent
        if state not in seen:
            seen.add(state)
            for cost, following in _moves(state, n, context, memory, copy_free):
                (queue.append if cost else queue.appendleft)((spent + cost, following))
    return None


class Point(NamedTuple):
    context: int
    memory: int
    moves: int


@dataclass(frozen=True, repr=False)
class FifoFrontier(Result):
    """The `points` (C, S, pushes and pops) that no other beats, among stacks of at most n blocks."""

    n: int
    copy_free: bool
    points: tuple[Point, ...]

    @property
    def holds(self) -> bool:
        """Whether they are the paper's."""
        n = self.n
        return self.points == (
            ((n, n, 2 * n),) if self.copy_free else tuple((c, n - c, 2 * (n - c)) for c in range(n // 2 + 1, n + 1))
        )

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT, "holds": self.holds, "frontier": self._records()}

    @property
    def _exit_code(self) -> int:
        return 0 if self.holds else 1

    def _records(self) -> list[dict[str, Cell]]:
        return [point._asdict() for point in self.points]

    def _summary(self) -> dict[str, Cell]:
        return {
            "frontier": " ".join(str(tuple(point)) for point in self.points),
            "holds": "yes" if self.holds else "no",
        }

    def _curves(self) -> dict[str, Any]:
        return {"least C": self.points[0].context, "the paper's": self.n if self.copy_free else self.n // 2 + 1}

    def _blocks(self, limit: int | None) -> list[Block]:
        kind = "copy-free" if self.copy_free else "with buffering"
        whose = "those of section C.3" if self.holds else "NOT those of section C.3"
        headline = f"{counted(len(self.points), 'point')} for n = {self.n}, {kind} (exact): {whose}"
        return [headline, Grid(["C", "S", "pushes and pops"], [list(map(str, point)) for point in self.points])]


def fifo_frontier(n: Number, copy_free: bool = False) -> FifoFrontier:
    """Search all schedules that pass a queue through one stack.

    Parameters
    ----------
    n : int
        The blocks of the queue.
    copy_free : bool
        Whether each arrival must be pushed at once, and not kept in context.

    Returns
    -------
    FifoFrontier
        The best triples of context, memory and moves.

    Raises
    ------
    InputError
        If n is not a small positive number.

    Examples
    --------
    >>> fifo_frontier(4).points
    (Point(context=3, memory=1, moves=2), Point(context=4, memory=0, moves=0))
    """
    require_flags(copy_free=copy_free)
    with located("n"):
        count = whole(n, 1, MAX_BLOCKS)
    points: list[Point] = []
    for context in range(1, count + 1):
        if (least := fewest_moves(count, context, count, copy_free)) is None:
            continue
        for memory in range(count + 1):
            moves = fewest_moves(count, context, memory, copy_free)
            if moves is not None and not any(p.memory <= memory and p.moves <= moves for p in points):
                points.append(Point(context, memory, moves))
            if moves == least:
                break
    return FifoFrontier(count, bool(copy_free), tuple(points))
