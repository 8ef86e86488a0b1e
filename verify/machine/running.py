"""Running a DAG against the user's functions, within C and S."""

import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

from verify.errors import InputError, Interrupted, located, quoted, suggestion
from verify.exact import Number, whole
from verify.machine import guarding
from verify.machine.calling import Caller, beside_loop
from verify.machine.execution import Execution
from verify.machine.journal import Journal
from verify.machine.metered_calls import Limits, MeteredCalls
from verify.machine.runs import Run
from verify.pebbling.formats.schedule import read_schedule
from verify.pebbling.game import Step
from verify.pebbling.money import Price
from verify.pebbling.questions import frontier_of, read_prices
from verify.pebbling.reading import Graph, read_dag
from verify.pebbling.reading_options import Branch, Dim
from verify.pebbling.rules import Rules
from verify.pebbling.scoring import judged
from verify.pebbling.setting import Setting
from verify.pebbling.weights import Table, Weighing
from verify.reading.arguments import require_flags, require_path
from verify.reading.files import FileName, parse_json, read_text, shown
from verify.reading.notes import reads_files
from verify.reading.specs import load_object, names_object
from verify.runtime.anytime import Deadline, Ending

Function = Callable[..., Any] | str
MAX_CONCURRENCY = 1000


@reads_files
def run(
    dag: Graph,
    context: Number,
    memory: Number | None = None,
    *,
    oracle: Function,
    values: Mapping[Any, Any] | FileName | None = None,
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
    schedule: Any = None,
    check: Function | None = None,
    segment_check: Function | None = None,
    policy: Any = None,
    max_attempts: Number = 10,
    max_calls: Number | None = None,
    concurrency: Number = 1,
    retries: Number = 0,
    call_timeout: Number | None = None,
    allow_divergence: bool = False,
    journal: FileName | None = None,
    timeout: Number | None = 10,
    encoding: str | None = None,
) -> Run:
    """Evaluate a DAG with your own function, within C and S, by the cheapest schedule that is found.

    Parameters
    ----------
    dag : Dag, networkx.DiGraph, dict, str or path
        Whatever `read_dag` takes.
    context : int
        C, the slots of context. With weights, the total size that it holds.
    memory, inputs, recompute, sliding, weighted, weights, size_from, cost_from
        The rules and the weights, as for `frontier`.
    reverse, branch, dim
        How the DAG is read, as for `read_dag`.
    oracle : callable or str
        Called as `oracle(node, {predecessor: value})` for each compute. A function may also be named as "file.py:name".
        If it has a parameter `feedback`, that gets the reason for which its last attempt was rejected.
    values : dict or path, optional
        The value of each source.
    call_price, transfer_price : number, optional
        These choose the cheapest point. If only one is given, the other is 1.
    price : str or pair, optional
        IN and OUT, as "3,15": the money for a million units of size that a call reads, and that it writes. It implies
        `weighted`, and replaces the costs. `transfer_price` is then per million too, and 0 by default.
    schedule : optional
        A schedule to follow in place of the cheapest. Whatever `replay` takes.
    check : callable or str, optional
        A result is computed again until `check(node, inputs, value)` is true. A `machine.Rejection` says why not.
    segment_check : callable or str, optional
        Called as `segment_check(last, {first: value}, value)` on each segment of a `policy`.
    policy : Plan, dict or path, optional
        On a chain, a plan of `verify.costs` to follow.
    max_attempts : int
        At one node or segment, after which the run fails.
    max_calls : int, optional
        The most calls and checks to pay for, after which the run stops.
    concurrency : int
        The most calls to make at once, each in a thread. Calls overlap only where the context has room for them all.
    retries : int
        How often a call that raises is repeated, with exponential backoff.
    call_timeout : number, optional
        Seconds after which a call is given up, as if it had raised.
    allow_divergence : bool
        Whether to go on if a node comes back different when it is computed again.
    journal : path, optional
        A file that keeps each answer, so that a later run does not pay for it again.
    timeout : number or None
        Seconds for finding the schedule.
    encoding : str, optional
        Of the files that are read, such as "cp1251". By default it is detected.

    Returns
    -------
    Run
        Its `status`, `outputs` and `meter`. An exception of your function makes a failed run, and is not raised.

    Raises
    ------
    InputError
        If a file or an argument is bad, there is no schedule, or another run is using the journal.
    Interrupted
        On Ctrl-C. Its `result` holds the answer so far.

    Examples
    --------
    >>> run("tree:1", 3, oracle=lambda node, inputs: sum(inputs.values()), values={"t0_0": 2, "t0_1": 5}).outputs
    {'t1_0': 7}
    """
    caller = Caller.current()
    require_flags(allow_divergence=allow_divergence)
    limits = Limits.read(max_calls, retries, call_timeout)
    with located("concurrency"):
        width = whole(concurrency, 1, MAX_CONCURRENCY)
    if journal is not None:
        require_path("journal", journal)
    prices, token_prices = read_prices(call_price, transfer_price, price)
    weighing = Weighing(weighted, weights, size_from, cost_from, token_prices)
    graph = read_dag(dag, reverse=reverse, branch=branch, dim=dim)
    setting = Setting.of(graph, Rules.read(context, memory, inputs, recompute, sliding), weighing)
    given = {"oracle": oracle, "check": check, "segment check": segment_check}
    files: dict[Path, object] = {}
    functions = {role: _function(role, f, files) for role, f in given.items() if f is not None or role == "oracle"}
    with located("max attempts"):
        guard = guarding.Guard(whole(max_attempts, 1), checks=int(check is not None))
    sources, steps, notes = _sources(setting, values), None, list(setting.notes)
    with nullcontext() if journal is None else closing(Journal(journal)) as book:
        if policy is not None:
            guard = _guard_of(policy, setting, guard.attempts, functions, schedule)
            notes += ["Under a policy, calls are made one at a time."] * (width > 1)
        elif segment_check is not None:
            raise InputError("segment check: it needs a policy, which says where the segments are")
        elif schedule is not None:
            steps = _saved_steps(setting, schedule, timeout, notes)
        else:
            steps = _found_steps(setting, prices, timeout, notes)
        if steps and check is not None and any(over is not None for _, _, over in steps):
            raise InputError("check: a slide overwrites an operand that a retry would need; leave sliding out")
        with caller.open(in_threads=width > 1):
            calls = MeteredCalls(functions, book, limits, caller)
            result = Execution(setting, sources, guard, calls, allow_divergence).go(steps, width)
    result = replace(
        result,
        notes=(*notes, *result.notes),
        journal=str(book.path) if book and book.path.exists() else None,
        money=setting.money(result.calls, result.transfers),
        _played=None if steps is None else (steps, check is not None),
        _setting=setting,
    )
    if result.unsettled == "interrupt":
        raise Interrupted(result)
    return result


async def arun(dag: Graph, context: Number, memory: Number | None = None, **options: Any) -> Run:
    """`run`, for a program that has an event loop. Your `async` functions run on that loop, and nothing blocks it.

    Cancelling it cancels the `async` calls under way, and waits for the others. The journal keeps what has come back.

    Parameters
    ----------
    dag, context, memory, **options
        As for `run`.

    Returns
    -------
    Run
        As `run` does.

    Raises
    ------
    InputError
        As `run` does.

    Examples
    --------
    >>> import asyncio
    >>> async def add(node, inputs):
    ...     return sum(inputs.values())
    >>> asyncio.run(arun("tree:1", 3, oracle=add, values={"t0_0": 2, "t0_1": 5}, concurrency=4)).outputs
    {'t1_0': 7}
    """
    return await beside_loop(partial(run, dag, context, memory, **options))


def _function(role: str, given: Function | None, files: dict[Path, object]) -> Callable[..., Any]:
    with located(given if isinstance(given, str) else role):
        if isinstance(given, str) and not names_object(given):
            raise InputError(f"name the {role} as file.py:name or package.module:name")
        found = load_object(given, files) if isinstance(given, str) else given
        if not callable(found):
            raise InputError("it is no function")
    return found


def _sources(setting: Setting, values: Mapping[Any, Any] | FileName | None) -> dict[Hashable, Any]:
    """The sources' values, in the order of the stream."""
    with located(shown(values) if isinstance(values, str | os.PathLike) else "values"):
        if isinstance(values, str | os.PathLike):
            values = parse_json(read_text(values), floats=True)  # the oracle gets what `json` would give
        if not isinstance(values, Mapping | None):
            raise InputError("give an object with a value for each source")
        dag = setting.dag
        ids = dict(zip(dag._shown, dag.names, strict=True))
        named = {ids.get(str(node), str(node)): value for node, value in (values or {}).items()}
        if len(named) < len(values or {}):
            raise InputError("a source has two values")
        expected = {dag.names[v]: dag.nodes[v] for v in setting.game.given}
        for name in named:
            if name not in expected:
                cause = (
                    "with free inputs the oracle computes the sources"
                    if not expected
                    else f"it is no source{suggestion(name, expected)}"
                )
                raise InputError(f"{quoted(name)} has a value, but {cause}")
        for v in setting.game.given:
            if dag.names[v] not in named:
                raise InputError(f"source {quoted(dag._shown[v])} has no value")
    return {node: named[name] for name, node in expected.items()}


def _guard_of(
    policy: Any, setting: Setting, attempts: int, functions: Mapping[str, object], schedule: object
) -> guarding.Guard:
    """The policy's guard, if the run has the means to follow it."""
    game = setting.game
    if game.weights:
        raise InputError("policy: a plan takes all steps to be alike, so it cannot be followed with weights")
    guard = guarding.read_guard(policy, len(guarding.chain_of(setting.dag)) - 1, attempts)
    for role, needed in (("check", guard.checks), ("segment check", guard.segments)):
        if bool(needed) != (role in functions):
            raise InputError(f"policy: it {'needs a' if needed else 'has no use for the'} {role}")
    cells = (game.rules.inputs == "memory" or bool(guard.segments)) + (guard.votes > 1)
    if schedule is not None or game.rules.inputs == "free":
        raise InputError("policy: it takes the place of a schedule, and needs its source from memory or a stream")
    if game.rules.context < 2 or (game.rules.memory is not None and game.rules.memory < cells):
        raise InputError(f"policy: it needs a context of 2 and a memory of {cells}")
    return guard


def _found_steps(
    setting: Setting, prices: tuple[Fraction, Fraction] | None, timeout: Number | None, notes: list[str]
) -> Sequence[Step]:
    found = frontier_of(setting, Deadline.after(timeout), prices)
    if found._ending is Ending.INTERRUPTED:
        raise KeyboardInterrupt  # nothing has been run, and nothing should be
    if found.cheapest is None:
        raise InputError(
            f"no schedule: {found.reason}. {found._advice()}" if found.reason else "no schedule was found in time"
        )
    if found.status != "exact":
        notes.append("The schedule is the best that was found, and may not be the best there is.")
    return found.cheapest._steps


def _saved_steps(setting: Setting, saved: Any, timeout: Number | None, notes: list[str]) -> Sequence[Step]:
    """Whatever `replay` takes. An order is completed with the best evictions that are found in time."""
    verdict = judged(setting, read_schedule(saved, setting.dag), None, Deadline.after(timeout))
    if verdict._ending is Ending.INTERRUPTED:
        raise KeyboardInterrupt
    if not verdict.legal:
        with located(shown(saved) if isinstance(saved, str | os.PathLike) else "schedule"):
            illegal = f"it is illegal with {setting.rules()}: " if verdict.legal is False else ""
            raise InputError(f"{illegal}{verdict.reason}")
    if verdict.eviction and verdict.eviction.status != "exact":
        notes.append("The evictions are the best that were found for this order, and may not be the best there are.")
    return verdict._moves
