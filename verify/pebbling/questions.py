"""The questions about a DAG, each as one call."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction

from verify.errors import InputError, Interrupted, counted, located
from verify.exact import Number, nonnegative
from verify.pebbling.engines.bounds import Bounds, Solution
from verify.pebbling.engines.capacity import solving
from verify.pebbling.engines.capacity.bounds import CapacityBounds
from verify.pebbling.engines.improving import side_jobs
from verify.pebbling.engines.proofs import LowerBound
from verify.pebbling.engines.sat import can_encode
from verify.pebbling.engines.tuned import FAR_NODES, is_within_reach
from verify.pebbling.game import Game, Paid, Prices
from verify.pebbling.money import Price, TokenPrices
from verify.pebbling.reading import Graph, read_dag
from verify.pebbling.reading_options import Branch, Dim
from verify.pebbling.results.capacity import Capacity
from verify.pebbling.results.frontier import Cost, Frontier
from verify.pebbling.results.schedule import Schedule
from verify.pebbling.rules import Rules
from verify.pebbling.setting import Setting
from verify.pebbling.tasks import ENGINES, capacity_task, first_remedies, frontier_task
from verify.pebbling.weights import Table, Weighing
from verify.reading.arguments import require_choice, require_function
from verify.reading.notes import reads_files
from verify.rechecking import rechecks
from verify.runtime import anytime, ram
from verify.runtime.pool import worker_count

_REACH_NODES = 80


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
    reverse: bool = False,
    branch: Branch | None = None,
    dim: Dim | None = None,
    call_price: Number | None = None,
    transfer_price: Number | None = None,
    price: Price | None = None,
    engine: str = "auto",
    timeout: Number | None = None,
    max_memory: Number | None = None,
    workers: Number | None = None,
    progress: Callable[[Sequence[Paid], Sequence[Paid]], None] | None = None,
    encoding: str | None = None,
    recheck: str = "auto",
) -> Frontier:
    """All the best trade-offs between calls and transfers, each with a schedule: exact, or bounds if stopped early.

    Parameters
    ----------
    dag : Dag, networkx.DiGraph, dict, str or path
        Whatever `read_dag` takes.
    context : int or str
        C, the slots of context. With weights, the total size that it holds, such as 1500, "1.5k" or "8MiB".
    memory : int or str, optional
        S, the same for memory. By default it is unbounded.
    inputs : {"memory", "stream", "free"}
        Whether the sources start in memory, arrive once each in the order of the nodes, or are computed.
    recompute : bool
        Whether a node may be computed more than once.
    sliding : bool
        Whether a result may take the place of one of its operands.
    weighted : bool
        Whether the nodes' attributes `size` and `cost` count. Each of the next three implies it.
    weights : path or dict, optional
        A CSV of nodes, or a mapping such as {"a": {"size": 3}}. It overrides the attributes.
    size_from, cost_from : str, optional
        Other names for those two attributes.
    reverse, branch, dim
        How the DAG is read, as for `read_dag`.
    call_price, transfer_price : number, optional
        These choose the cheapest point. If only one is given, the other is 1.
    price : str or pair, optional
        IN and OUT, as "3,15": the money for a million units of size that a call reads, and that it writes. It implies
        `weighted`, and replaces the costs. `transfer_price` is then per million too, and 0 by default.
    engine : {"auto", "tuned", "sat"}
        The solver. "sat" is a second opinion on about 20 nodes without weights.
    timeout : number, optional
        Seconds after which the answer is the bounds so far, or "inf". By default, a DAG of more than 80 nodes gets
        60, and one of more than 200 gets 10.
    max_memory : int or str, optional
        The solver's RAM, in bytes or as "4G". By default, half of the machine's.
    workers : int, optional
        The cores to use, by default all. An exact frontier does not depend on their number, but its schedules may.
    progress : callable, optional
        Called with the lower bound and the points, each a list of (calls, transfers), whenever either improves.
    encoding : str, optional
        Of the files that are read, such as "cp1251". By default it is detected.
    recheck : {"auto", "always", "never"}
        Whether the checker is run on the answer. "auto" runs it where that is quick. The result's `checked` tells.

    Returns
    -------
    Frontier
        Its `points` are the schedules, and its `status` says whether they are the whole frontier.

    Raises
    ------
    InputError
        If a file or an argument is bad.
    Interrupted
        On Ctrl-C. Its `result` holds the answer so far.

    Examples
    --------
    >>> frontier("bitrev:8", context=3, memory=1, inputs="stream").costs
    [(23, 7), (25, 5), (27, 4)]
    """
    deadline = anytime.Deadline.after(timeout)
    prices, token_prices = read_prices(call_price, transfer_price, price)
    require_function("progress", progress, optional=True)
    weighing = Weighing(weighted, weights, size_from, cost_from, token_prices)
    graph = read_dag(dag, reverse=reverse, branch=branch, dim=dim)
    setting = Setting.of(graph, Rules.read(context, memory, inputs, recompute, sliding), weighing)
    if default := default_timeout(setting.game, timeout):
        deadline = anytime.Deadline.after(default)
    result = frontier_of(setting, deadline, prices, engine, progress, max_memory=max_memory, workers=workers)
    result = replace(result, _default_timeout=default)
    if result._ending is anytime.Ending.INTERRUPTED:
        raise Interrupted(result)
    return result


def frontier_of(
    setting: Setting,
    deadline: anytime.Deadline,
    prices: tuple[Fraction, Fraction] | None,
    engine: str = "auto",
    progress: Callable[[Sequence[Paid], Sequence[Paid]], None] | None = None,
    known: Sequence[Solution] = (),
    max_memory: Number | None = None,
    workers: Number | None = None,
) -> Frontier:
    """`known` are games that have been played already. Ctrl-C ends the search, and is left to the caller to raise."""
    _require_engine(engine, setting.game)
    bounds, remedies = Bounds(setting.game), dict[str, CapacityBounds]()
    for solution in known:
        bounds.take(solution)

    def receive(event: Solution | LowerBound | CapacityBounds) -> None:
        if isinstance(event, CapacityBounds):
            remedies[event.capacity] = remedies.get(event.capacity, event).merged(event)
            return
        bounds.take(event)
        if progress:
            progress(list(map(setting.cost, bounds.lower)), list(map(setting.cost, bounds.points)))

    ratio = _whole_prices(prices, setting.scale)
    has_time_to_fill = deadline.is_finite and engine != "sat"
    cores = worker_count(workers)
    beside = int(cores > 1 and has_time_to_fill and not is_within_reach(setting.game))  # the core for side jobs
    ending = anytime.run(
        frontier_task,
        (setting.game, engine, ratio, cores - beside),
        deadline,
        receive,
        lambda: bool(bounds.schedules or remedies),
        max_memory=ram.limit(max_memory),
        side=anytime.SideJobs(side_jobs(bounds, ratio), lambda: bounds.is_final) if has_time_to_fill else None,
        workers=1 + beside,
    )
    points = tuple(Schedule(*setting.cost(cost), setting, moves) for cost, moves in bounds.schedules.items())
    least_context, least_memory = (
        Capacity._of(setting, least.merged(remedies.get(least.capacity, least)), ending) if least else None
        for least in ([None, None] if bounds.lower else first_remedies(bounds))
    )
    floor = tuple(Cost(*setting.cost(point)) for point in bounds.lower)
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
    reverse: bool = False,
    branch: Branch | None = None,
    dim: Dim | None = None,
    engine: str = "auto",
    timeout: Number | None = None,
    max_memory: Number | None = None,
    progress: Callable[[int, int | None], None] | None = None,
    encoding: str | None = None,
    recheck: str = "auto",
) -> Capacity:
    """The least context with which the DAG can be evaluated.

    Parameters
    ----------
    dag : Dag, networkx.DiGraph, dict, str or path
        Whatever `read_dag` takes.
    memory, inputs, recompute, sliding, weighted, weights, size_from, cost_from
        The rules and the weights, as for `frontier`.
    reverse, branch, dim
        How the DAG is read, as for `read_dag`.
    engine : {"auto", "tuned", "sat"}
        The solver. "sat" is a second opinion on about 20 nodes without weights.
    timeout : number, optional
        Seconds after which the answer is the bounds so far, or "inf". By default, a DAG of more than 80 nodes gets
        60, and one of more than 200 gets 10.
    max_memory : int or str, optional
        The solver's RAM, in bytes or as "4G". By default, half of the machine's.
    progress : callable, optional
        Called with the lower and the upper bound whenever one improves. The upper is None until there is a schedule.
    encoding : str, optional
        Of the files that are read, such as "cp1251". By default it is detected.
    recheck : {"auto", "always", "never"}
        Whether the checker is run on the answer. "auto" runs it where that is quick. The result's `checked` tells.

    Returns
    -------
    Capacity
        Its `value` is the least context if that is known exactly, and its `schedule` fits the `upper` bound.

    Raises
    ------
    InputError
        If a file or an argument is bad.
    Interrupted
        On Ctrl-C. Its `result` holds the answer so far.

    Examples
    --------
    >>> capacity("pyramid:4", memory=0, inputs="free").value
    6
    """
    deadline, allowed = anytime.Deadline.after(timeout), ram.limit(max_memory)
    require_function("progress", progress, optional=True)
    weighing = Weighing(weighted, weights, size_from, cost_from)
    graph = read_dag(dag, reverse=reverse, branch=branch, dim=dim)
    setting = Setting.of(graph, Rules.read(0, memory, inputs, recompute, sliding), weighing)
    _require_engine(engine, setting.game)
    if (known := CapacityBounds.trivial(setting.game, "context")) is None:
        return Capacity._of(setting, None, anytime.Ending.FINISHED)
    if default := default_timeout(setting.game, timeout):
        deadline = anytime.Deadline.after(default)
    best = [known]

    def receive(news: CapacityBounds) -> None:
        before, best[0] = best[0], best[0].merged(news)
        if progress and best[0] is not before:
            progress(best[0].lower, best[0].upper)

    side = anytime.SideJobs(solving.side_jobs(setting.game, lambda: best[0]), lambda: best[0].lower == best[0].upper)
    ending = anytime.run(
        capacity_task,
        (setting.game, known, engine),
        deadline,
        receive,
        lambda: bool(best[0].solution),
        max_memory=allowed,
        side=side if deadline.is_finite and engine != "sat" else None,
    )
    result = replace(Capacity._of(setting, best[0], ending), _default_timeout=default)
    if ending is anytime.Ending.INTERRUPTED:
        raise Interrupted(result)
    return result


def read_prices(
    call: Number | None, transfer: Number | None, of_tokens: Price | None
) -> tuple[tuple[Fraction, Fraction] | None, TokenPrices | None]:
    """The prices of a call and of a transfer, and those of tokens if they make the costs."""
    if of_tokens is not None:
        tokens = TokenPrices.read(of_tokens, call, transfer)
        return tokens.unit_prices, tokens

    def read(name: str, price: Number | None) -> Fraction:
        with located(f"{name} price"):
            return nonnegative(1 if price is None else price)

    return None if call is None and transfer is None else (read("call", call), read("transfer", transfer)), None


def _whole_prices(prices: tuple[Fraction, Fraction] | None, scale: int) -> Prices | None:
    """The least integers in the same ratio, for a game whose costs are the user's times the scale."""
    if not prices or not any(prices):
        return None
    share = prices[0] / (prices[0] + scale * prices[1])
    return share.numerator, share.denominator - share.numerator


def default_timeout(game: Game, timeout: Number | None) -> int | None:
    """The seconds that a DAG far past exact reach gets, if no timeout is given."""
    nodes = len(game.parents)
    return None if timeout is not None else 10 if nodes > FAR_NODES else 60 if nodes > _REACH_NODES else None


def _require_engine(engine: str, game: Game) -> None:
    require_choice("engine", engine, ENGINES)
    if engine == "sat" and game.weights:
        raise InputError("engine: sat counts slots, and takes no weights; leave the choice to auto")
    if engine == "sat" and not can_encode(game, game.compulsory[0]):
        raise InputError(f"engine: {counted(len(game.parents), 'node')} are too many for sat; leave the choice to auto")
