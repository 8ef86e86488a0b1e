"""`replay`: judge a user's schedule, complete it if it is only an order, and hold it against the frontier."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from verify.errors import InputError, Interrupted, quoted
from verify.exact import Number, count_of
from verify.pebbling.engines.bounds import Solution
from verify.pebbling.engines.scheduling.greedy_eviction import GaveUp, evicted
from verify.pebbling.engines.scheduling.liveness import Liveness, with_free_sources
from verify.pebbling.engines.scheduling.optimal_eviction import OrderBounds, by_rules, eviction_task
from verify.pebbling.formats.schedule import Written, read_schedule
from verify.pebbling.game import Paid
from verify.pebbling.money import Price
from verify.pebbling.questions import frontier_of, read_prices
from verify.pebbling.reading import Graph, read_dag
from verify.pebbling.reading_options import Branch, Dim
from verify.pebbling.results.replay import Replay
from verify.pebbling.rules import Rules
from verify.pebbling.setting import Setting
from verify.pebbling.validator import Fault, first_fault
from verify.pebbling.weights import Table, Weighing
from verify.reading.arguments import require_choice, require_function
from verify.reading.notes import reads_files
from verify.rechecking import rechecks
from verify.runtime import anytime, ram

EVICTIONS = ("optimal", "belady", "lru")


@reads_files
@rechecks
def replay(
    dag: Graph,
    schedule: Any,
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
    evict: str | None = None,
    point: Number | None = None,
    call_price: Number | None = None,
    transfer_price: Number | None = None,
    price: Price | None = None,
    timeout: Number | None = 10,
    max_memory: Number | None = None,
    progress: Callable[[Sequence[Paid], Sequence[Paid]], None] | None = None,
    encoding: str | None = None,
    recheck: str = "auto",
) -> Replay:
    """The first illegal move of a schedule, or its cost and how far that lies from the frontier.

    Parameters
    ----------
    dag : Dag, networkx.DiGraph, dict, str or path
        Whatever `read_dag` takes.
    schedule : path, list, Schedule, Frontier or dict
        The moves, such as "load a", or a result that has some, or its JSON. Or else only an order of computes:
        a list, or a mapping from each node to its rank, lowest first, as `dask.order.order` returns.
    context : int or str
        C, the slots of context. With weights, the total size that it holds.
    memory, inputs, recompute, sliding, weighted, weights, size_from, cost_from
        The rules and the weights, as for `frontier`.
    reverse, branch, dim
        How the DAG is read, as for `read_dag`.
    evict : {"optimal", "belady", "lru"}, optional
        How loads and stores are added to an order. The default is "optimal".
    point : int, optional
        Which point of a frontier is meant, from 1. By default, the cheapest or the first.
    call_price, transfer_price : number, optional
        These choose the cheapest point. If only one is given, the other is 1.
    price : str or pair, optional
        IN and OUT, as "3,15": the money for a million units of size that a call reads, and that it writes. It implies
        `weighted`, and replaces the costs. `transfer_price` is then per million too, and 0 by default.
    timeout : number or None
        Seconds in all. The search for the best evictions gets half at most, and the frontier the rest.
    max_memory : int or str, optional
        The solver's RAM, in bytes or as "4G". By default, half of the machine's.
    progress : callable, optional
        As for `frontier`.
    encoding : str, optional
        Of the files that are read, such as "cp1251". By default it is detected.
    recheck : {"auto", "always", "never"}
        Whether the checker is run on the answer. "auto" runs it where that is quick. The result's `checked` tells.

    Returns
    -------
    Replay
        An illegal schedule is an answer too: `legal` is then False, and `reason` says why.

    Raises
    ------
    InputError
        If a file or an argument is bad.
    Interrupted
        On Ctrl-C. Its `result` holds the answer so far.

    Examples
    --------
    >>> result = replay("tree:2", ["t1_0", "t1_1", "t2_0"], context=3)
    >>> result.legal, result.calls, result.transfers, result.on_frontier
    (True, 3, 7, True)
    >>> replay("tree:1", ["load t0_0", "compute t1_0"], context=3).reason
    "move 2, 'compute t1_0': 't0_1' is not in context"
    """
    deadline = anytime.Deadline.after(timeout)
    prices, token_prices = read_prices(call_price, transfer_price, price)
    allowed = ram.limit(max_memory)
    require_choice("evict", "optimal" if evict is None else evict, EVICTIONS)
    require_function("progress", progress, optional=True)
    if isinstance(dag, str) and isinstance(schedule, str) and dag == schedule == "-":
        raise InputError("the DAG and the schedule cannot both come from stdin")
    weighing = Weighing(weighted, weights, size_from, cost_from, token_prices)
    graph = read_dag(dag, reverse=reverse, branch=branch, dim=dim)
    setting = Setting.of(graph, Rules.read(context, memory, inputs, recompute, sliding), weighing)
    written = read_schedule(schedule, setting.dag, count_of("point", point, 1))
    halfway = deadline if timeout is None else anytime.Deadline(deadline.moment - deadline.remaining() / 2)
    result = judged(setting, written, evict, halfway, allowed)
    if result.schedule and result._ending is not anytime.Ending.INTERRUPTED:
        own = Solution((int(result.calls * setting.scale), result.transfers), result._moves)
        comparison = frontier_of(setting, deadline, prices, progress=progress, known=[own], max_memory=max_memory)
        result = replace(result, comparison=comparison)
        if (eviction := result.eviction) and (gap := result.gap):  # the frontier's lower bound holds for this order too
            lower = max(eviction.lower, result.transfers - int(gap.transfers.upper))
            result = replace(result, eviction=eviction._replace(lower=lower))
    if anytime.Ending.INTERRUPTED in (result._ending, result.comparison and result.comparison._ending):
        raise Interrupted(result)
    return result


def judged(
    setting: Setting, written: Written, evict: str | None, deadline: anytime.Deadline, allowed: int | None = None
) -> Replay:
    """All but the comparison. Ctrl-C ends the search, and is left to the caller to raise."""
    game, fault = setting.game, first_fault(setting, written)
    if not written.is_order:
        if evict is not None:
            setting = replace(setting, notes=(*setting.notes, "The moves say what is evicted, so --evict is not used."))
        return Replay._of(setting, written.moves[: fault and fault.played], fault)
    if fault:
        return Replay._of(setting, [], fault)
    liveness = Liveness(game, with_free_sources(game, [v for _, v, _ in written.moves]))
    if evict is None or evict == "optimal":
        return _optimal(setting, liveness, deadline, allowed)
    if isinstance(board := evicted(game, liveness.sequence(), evict), GaveUp):
        cause = f"to make room for {quoted(setting.dag._shown[board.node])}, {evict} evicts more than memory can take"
        return Replay._of(setting, [], Fault(None, f"{cause}; --evict optimal finds a way if there is one"))
    known = OrderBounds(liveness.least_transfers, Solution(board.cost, board.moves))
    return Replay._of(setting, board.moves, None, evict, known)


def _optimal(setting: Setting, liveness: Liveness, deadline: anytime.Deadline, allowed: int | None) -> Replay:
    known, ending = by_rules(liveness), anytime.Ending.FINISHED

    def receive(report: OrderBounds) -> None:
        nonlocal known
        known = report

    if not known.settled:
        arguments = liveness, known
        ending = anytime.run(eviction_task, arguments, deadline, receive, lambda: bool(known.best), max_memory=allowed)
    if known.lower is None:
        room = f"C = {setting.game.rules.context:,} and S = {setting.game.rules.memory:,}"
        return Replay._of(setting, [], Fault(None, f"no choice of loads and stores fits this order into {room}"))
    return Replay._of(setting, known.best.moves if known.best else [], None, "optimal", known, ending)
