"""One distance in several processes.

The first process, the *lead*, runs `tuned` as it would alone. Once that has taken a while, it asks for *mates*, and
hands them *errands*: a case of the tree or of `pricing`, a part to list, or all of the work of the SAT engine.
An errand has the share of the effort that it would get at home, and displaces those of a lesser one. A mate with
no errand looks for better placements. Each bound that a mate finds goes to the lead, which passes it on to the others.

Errands are about the question itself or, while D is approached through D∞, about that. The two are told apart by
whether states may be added.
"""

from collections import deque
from collections.abc import Callable, Collection, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Any, NamedTuple

from verify.interfaces.engines.bounds import Bounds, Lower, Upper
from verify.interfaces.problem import Placement, Problem
from verify.runtime.post import Disbanded, Post

_LOOK, _LOOKS, _TURN = 0.01, 50, 20_000  # seconds; how many of those are no long wait; effort
_PATIENCE = 0.3  # seconds for which a mate waits for an errand, before it turns to other work, whose slices are long

Work = Callable[..., Iterator[int]]  # takes bounds, yields effort, and may return a result


class _Ready(NamedTuple):
    mate: int


class _News(NamedTuple):
    """The placement is None if it is no better than the last."""

    added_states: bool
    placement: Placement | None
    lower: Lower


class _Order(NamedTuple):
    number: int
    added_states: bool
    work: Work
    arguments: tuple[Any, ...]


class _Recall(NamedTuple):
    number: int


class _Result(NamedTuple):
    number: int
    value: Any


@dataclass(eq=False)
class Errand:
    """`work(bounds, *arguments)`, which a mate may do. One that is recalled is neither out nor done."""

    team: "Team"
    bounds: Bounds
    work: Work
    arguments: tuple[Any, ...]
    share: float = 0.0
    mate: int | None = None
    is_done: bool = False
    result: Any = None

    @property
    def is_out(self) -> bool:
        return self.mate is not None

    def send(self, share: float, queue: int = 1) -> bool:
        """Hand it to a mate, in place of that one's errands of a lesser share. Whether there is such a mate."""
        if not (mates := self.team.open_to(share, queue)):
            return False
        for errand in self.team.errands_of(mates[0]):
            if errand.share < share:
                self.team.recall(errand)
        self.team.assign(self, mates[0], share)
        return True


class Team:
    """The lead's side. With no post it has no mates, and does nothing.

    Each mate calls `task` with the problem, a placement, its number and its post. They are asked for once the lead
    has spent the effort `alone`.
    """

    def __init__(self, post: Post | None = None, task: Callable[..., None] | None = None, alone: int = 0) -> None:
        self._post, self._task, self._alone = post, task, alone
        self.mates: list[int] = []
        self._reserved = [0.0]
        self._bounds: dict[bool, Bounds] = {}
        self._told: dict[bool, tuple[int, int]] = {}  # the lower and upper bound that all mates know
        self._out: dict[int, Errand] = {}
        self._numbers = count()

    def join(self, bounds: Bounds) -> None:
        """Share these bounds. The first are those of the question itself."""
        self._bounds[bounds.problem.cubes is None], bounds.catch_up = bounds, self.catch_up

    def leave(self, bounds: Bounds) -> None:
        for errand in [errand for errand in self._out.values() if errand.bounds is bounds]:
            self.recall(errand)
        del self._bounds[bounds.problem.cubes is None]

    @contextmanager
    def reserving(self, share: float) -> Iterator[None]:
        """Errands of this share come in bursts. In between, half of the mates take none of a lesser one."""
        self._reserved.append(share)
        try:
            yield
        finally:
            self._reserved.remove(share)

    def errand(self, bounds: Bounds, work: Work, *arguments: Any) -> Errand:
        return Errand(self, bounds, work, arguments)

    def has_idle_mate(self) -> bool:
        """Whether some mate has no errand, and so looks for placements."""
        return len({errand.mate for errand in self._out.values()}) < len(self.mates)

    def errands_of(self, mate: int) -> list[Errand]:
        return [errand for errand in self._out.values() if errand.mate == mate]

    def open_to(self, share: float, queue: int) -> list[int]:
        """The mates with no errand of a greater share, and fewer than `queue` of this one. The least busy is first."""
        mates = self.mates[(len(self.mates) + 1) // 2 * (share < max(self._reserved)) :]
        shares = {mate: [errand.share for errand in self.errands_of(mate)] for mate in mates}
        mates = [mate for mate in mates if max(shares[mate], default=0) <= share and shares[mate].count(share) < queue]
        return sorted(mates, key=lambda mate: sum(shares[mate]))

    def assign(self, errand: Errand, mate: int, share: float) -> None:
        """A mate does its errands in order."""
        self._tell()
        errand.mate, errand.share = mate, share
        self._out[number := next(self._numbers)] = errand
        self._send(mate, _Order(number, errand.bounds.problem.cubes is None, errand.work, errand.arguments))

    def recall(self, errand: Errand) -> None:
        if errand.mate is not None:
            del self._out[number := next(number for number, each in self._out.items() if each is errand)]
            self._send(errand.mate, _Recall(number))
            errand.mate = None

    def catch_up(self, seconds: float = 0) -> None:
        """Take in all letters, after waiting so long for the first."""
        if not self._post:
            return
        if self._task:
            if sum(bounds.effort for bounds in self._bounds.values()) >= self._alone:
                first = next(iter(self._bounds.values()))
                self._post.recruit(partial(self._task, replace(first.problem), first.placement))  # with no caches
                self._task = None
            return
        while (letter := self._post.receive(seconds)) is not None:
            self._read(letter)
            seconds = 0
        self._tell()

    def wait_for(self, errands: Collection[Errand]) -> Iterator[int]:
        """Wait until one is back. If that takes long, yield effort, so that the other engines have their turns."""
        for looks in count():
            if not all(errand.is_out for errand in errands):
                return
            self.catch_up(_LOOK * (looks < _LOOKS))
            if looks >= _LOOKS:
                yield _TURN

    def _read(self, letter: _Ready | _News | _Result | Disbanded) -> None:
        if isinstance(letter, _Ready):
            self.mates.append(letter.mate)
            self._told.clear()
        elif isinstance(letter, _News):
            if bounds := self._bounds.get(letter.added_states):
                if letter.placement:
                    bounds.offer(letter.placement)
                bounds.prove(letter.lower.weight, letter.lower.proof)
        elif isinstance(letter, _Result):
            if errand := self._out.pop(letter.number, None):
                errand.mate, errand.is_done, errand.result = None, True, letter.value
        else:
            self.mates.clear()
            while self._out:
                self._out.popitem()[1].mate = None

    def _tell(self) -> None:
        """Mates need no proofs. Bounds that have met are kept back, as the lead is about to finish."""
        for added_states, bounds in self._bounds.items():
            if (told := self._told.get(added_states)) != (now := (bounds.lower, bounds.upper)):
                self._told[added_states], is_known = now, told and told[1] == bounds.upper
                lower = Lower(0 if bounds.settled else bounds.lower, None)
                for mate in self.mates:
                    self._send(mate, _News(added_states, None if is_known else bounds.placement, lower))

    def _send(self, mate: int, letter: object) -> None:
        if self._post:
            self._post.send(mate, letter)


class Mate:
    """A further process's side. `bounds` are those of the question itself."""

    def __init__(self, post: Post, number: int, problem: Problem, placement: Placement) -> None:
        self._post, self._is_reading = post, True
        self.bounds = Bounds(problem, placement, partial(self._found, problem.cubes is None))
        self._bounds, self._is_reading = {problem.cubes is None: self.bounds}, False
        self._errands = deque[tuple[int, Iterator[int]]]()
        post.send(0, _Ready(number))

    def work(self, otherwise: Iterator[int]) -> None:
        """Do errands, and slices of other work in between, until the bounds meet."""
        patience = _PATIENCE
        while True:
            seconds = 0 if self._errands else patience
            while (letter := self._post.receive(seconds)) is not None:
                self._read(letter)
                seconds = 0
            if self.bounds.settled:
                return
            has_errand = bool(self._errands)
            self.bounds.effort += (effort := self._step() if has_errand else next(otherwise, 0))
            patience = _PATIENCE if has_errand or not effort else 0

    def _step(self) -> int:
        number, slices = self._errands[0]
        try:
            return next(slices)
        except StopIteration as stop:
            self._errands.popleft()
            self._post.send(0, _Result(number, stop.value))
            return 0

    def _read(self, letter: _News | _Order | _Recall) -> None:
        if isinstance(letter, _News):
            self._is_reading = True
            if letter.placement and letter.added_states not in self._bounds:
                relaxed = self.bounds.problem.with_added_states()
                self._bounds[True] = Bounds(relaxed, letter.placement, partial(self._found, True))
            elif letter.placement:
                self._bounds[letter.added_states].offer(letter.placement)
            self._bounds[letter.added_states].prove(letter.lower.weight, None)
            self._is_reading = False
        elif isinstance(letter, _Order):
            self._errands.append((letter.number, _until_settled(self._bounds[letter.added_states], letter)))
        else:
            self._errands = deque(errand for errand in self._errands if errand[0] != letter.number)

    def _found(self, added_states: bool, bound: Upper | Lower) -> None:
        if self._is_reading:
            return
        if self._bounds[added_states] is self.bounds:  # the lead may be too busy to report it in time
            self._post.report(bound)
        news = (bound.placement, Lower(0, None)) if isinstance(bound, Upper) else (None, bound)
        self._post.send(0, _News(added_states, *news))


def _until_settled(bounds: Bounds, order: _Order) -> Generator[int, None, Any]:
    """The order's slices, and then its result. Engines count on being left alone once the bounds have met."""
    slices = order.work(bounds, *order.arguments)
    try:
        while not bounds.settled:
            yield next(slices)
    except StopIteration as stop:
        return stop.value
    return None
