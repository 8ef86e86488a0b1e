"""The questions about a DAG, each as one call."""

from collections.abc import Callable, Sequence
from fractions import Fraction

from verify.errors import InputError, Interrupted, counted, located, quoted
from verify.exact import Number, nonnegative
from verify.pebbling.engines.bounds import Bounds, Solution
from verify.pebbling.engines.capacity import CapacityBounds
from verify.pebbling.engines.proofs import LowerBound
from verify.pebbling.engines.sat import can_encode
from verify.pebbling.game import Game
from verify.pebbling.reading import Graph, read_dag
from verify.pebbling.results.capacity import Capacity
from verify.pebbling.results.frontier import Cost, Frontier
from verify.pebbling.results.schedule import Schedule
from verify.pebbling.rules import Rules
from verify.pebbling.setting import Setting
from verify.pebbling.tasks import ENGINES, capacity_task, first_remedies, frontier_task
from verify.pebbling.weights import Table, Weighing
from verify.reading.notes import reads_files
from verify.rechecking import rechecks
from verify.runtime import anytime, ram


@reads_files
@rechecks
def frontier(
    dag: Graph,
    context: Number,
    memory: Number | None = None,
    *,
    inputs: str = "memory",
    recompute: bool = True,
    sliding: bool = False,
    weighted: bool = False,
    weights: Table | None = None,
    size_from: str | None = None,
    cost_from: str | None = None,
    call_price: Number | None = None,
    transfer_price: Number | None = None,
    engine: str = "auto",
    timeout: Number | None = None,
    max_memory: Number | None = None,
    progress: Callable[[Sequence[tuple[int, int]], Sequence[tuple[int, int]]], None] | None = None,
    encoding: str | None = None,
    recheck: str = "auto",
) -> Frontier:
    """All the best trade-offs between calls and transfers, each with a schedule: exact, or bounds if stopped early.

    `dag` is whatever `read_dag` takes, such as a NetworkX graph. `memory` None is unbounded. `inputs` is "memory",
    "stream" or "free". If one price is given, the other is 1. `progress` is called with the lower bound and the
    points whenever either improves. `max_memory` limits the solver's RAM, in bytes or as "4G"; by default to half
    of the machine's.

    With `weighted`, the nodes' attributes `size` and `cost` count; `size_from` and `cost_from` name others. `weights`
    is a CSV of nodes, or a mapping such as {"a": {"size": 3}}, and overrides them. These three imply `weighted`.

    >>> frontier("bitrev:8", context=3, memory=1, inputs="stream").costs
    [(23, 7), (25, 5), (27, 4)]

    Raises InputError on bad input, and on Ctrl-C `Interrupted`, whose `result` holds the bounds so far.
    """
    deadline, prices = anytime.Deadline.after(timeout), read_prices(call_price, transfer_price)
    weighing = Weighing(weighted, weights, size_from, cost_from)
    setting = Setting.of(read_dag(dag), Rules.read(context, memory, inputs, recompute, sliding), weighing)
    result = frontier_of(setting, deadline, prices, engine, progress, max_memory=max_memory)
    if result._ending is anytime.Ending.INTERRUPTED:
        raise Interrupted(result)
    return result


def frontier_of(
    setting: Setting,
    deadline: anytime.Deadline,
    prices: tuple[Fraction, Fraction] | None,
    engine: str = "auto",
    progress: Callable[[Sequence[tuple[int, int]], Sequence[tuple[int, int]]], None] | None = None,
    known: Sequence[Solution] = (),
    max_memory: Number | None = None,
) -> Frontier:
    """`known` are games that have been played already. Ctrl-C ends the search, and is left to the caller to raise."""
    _require_engine(engine, setting.game)
    bounds, remedies = Bounds(setting.game), dict[str, CapacityBounds]()
    for solution in known:
        bounds.take(solution)

    def receive(event: Solution | LowerBound | CapacityBounds) -> None:
        if isinstance(event, CapacityBounds):
            remedies[event.capacity] = event
            return
        bounds.take(event)
        if progress:
            progress(bounds.lower, bounds.points)

    arguments = setting.game, setting.dag._family, engine
    allowed = ram.limit(max_memory)
    ending = anytime.run(
        frontier_task, arguments, deadline, receive, lambda: bool(bounds.schedules or remedies), max_memory=allowed
    )
    points = tuple(Schedule(*cost, setting, moves) for cost, moves in bounds.schedules.items())
    least_context, least_memory = (
        Capacity._of(setting, remedies.get(least.capacity, least), ending) if least else None
        for least in ([None, None] if bounds.lower else first_remedies(bounds))
    )
    floor = tuple(Cost(*point) for point in bounds.lower)
    return Frontier(points, floor, least_context, least_memory, prices, setting, bounds.parts(), ending)


@reads_files
@rechecks
def capacity(
    dag: Graph,
    memory: Number | None = None,
    *,
    inputs: str = "memory",
    recompute: bool = True,
    sliding: bool = False,
    weighted: bool = False,
    weights: Table | None = None,
    size_from: str | None = None,
    cost_from: str | None = None,
    engine: str = "auto",
    timeout: Number | None = None,
    max_memory: Number | None = None,
    progress: Callable[[int, int | None], None] | None = None,
    encoding: str | None = None,
    recheck: str = "auto",
) -> Capacity:
    """The least context with which the DAG can be evaluated. Arguments are as for `frontier`.

    `progress` is called with the lower and the upper bound whenever one improves.

    >>> capacity("pyramid:4", memory=0, inputs="free").value
    6
    """
    deadline, allowed = anytime.Deadline.after(timeout), ram.limit(max_memory)
    weighing = Weighing(weighted, weights, size_from, cost_from)
    setting = Setting.of(read_dag(dag), Rules.read(0, memory, inputs, recompute, sliding), weighing)
    _require_engine(engine, setting.game)
    if (known := CapacityBounds.trivial(setting.game, "context")) is None:
        return Capacity._of(setting, None, anytime.Ending.FINISHED)
    reports = [known]

    def receive(least: CapacityBounds) -> None:
        reports[0] = least
        if progress:
            progress(least.lower, least.upper)

    ending = anytime.run(
        capacity_task,
        (setting.game, known, engine),
        deadline,
        receive,
        lambda: bool(reports[0].solution),
        max_memory=allowed,
    )
    result = Capacity._of(setting, reports[0], ending)
    if ending is anytime.Ending.INTERRUPTED:
        raise Interrupted(result)
    return result


def read_prices(call: Number | None, transfer: Number | None) -> tuple[Fraction, Fraction] | None:
    def read(name: str, price: Number | None) -> Fraction:
        with located(f"{name} price"):
            return nonnegative(1 if price is None else price)

    return None if call is None and transfer is None else (read("call", call), read("transfer", transfer))


def _require_engine(engine: str, game: Game) -> None:
    if engine not in ENGINES:
        raise InputError(f"engine: {quoted(engine)} is none of {', '.join(ENGINES)}")
    if engine == "sat" and game.weights:
        raise InputError("engine: sat counts slots, and takes no weights; leave the choice to auto")
    if engine == "sat" and not can_encode(game, game.compulsory[0]):
        raise InputError(f"engine: {counted(len(game.parents), 'node')} are too many for sat; leave the choice to auto")
