"""Running a DAG against the user's functions, within C and S."""

import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from typing import Any

from verify.errors import InputError, Interrupted, located, quoted, suggestion
from verify.exact import Number, whole
from verify.machine import guarding
from verify.machine.blocks import Block, MachineError
from verify.machine.core import Machine
from verify.machine.correspondence import play
from verify.machine.journal import Journal, digest
from verify.machine.metered_calls import Halt, MeteredCalls
from verify.machine.runs import Run
from verify.machine.weighted import WeightedMachine
from verify.pebbling.formats.schedule import read_schedule
from verify.pebbling.game import Step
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
    schedule: Any = None,
    check: Function | None = None,
    segment_check: Function | None = None,
    policy: Any = None,
    max_attempts: Number = 10,
    max_calls: Number | None = None,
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
    values : dict or path, optional
        The value of each source.
    call_price, transfer_price : number, optional
        These choose the cheapest point. If only one is given, the other is 1.
    schedule : optional
        A schedule to follow in place of the cheapest. Whatever `replay` takes.
    check : callable or str, optional
        A result is computed again until `check(node, inputs, value)` is true.
    segment_check : callable or str, optional
        Called as `segment_check(last, {first: value}, value)` on each segment of a `policy`.
    policy : Plan, dict or path, optional
        On a chain, a plan of `verify.costs` to follow.
    max_attempts : int
        At one node or segment, after which the run fails.
    max_calls : int, optional
        The most calls and checks to pay for, after which the run stops.
    allow_divergence : bool
        Whether to go on if a node comes back different when it is computed again.
    journal : path, optional
        A file that keeps each answer, so that a later run does not pay for it again.
    timeout : number or None
        Seconds for finding the schedule. The calls have no limit.
    encoding : str, optional
        Of the files that are read, such as "cp1251". By default it is detected.

    Returns
    -------
    Run
        Its `status`, `outputs` and `meter`. An exception of your function makes a failed run, and is not raised.

    Raises
    ------
    InputError
        If a file or an argument is bad, or there is no schedule.
    Interrupted
        On Ctrl-C. Its `result` holds the answer so far.

    Examples
    --------
    >>> run("tree:1", 3, oracle=lambda node, inputs: sum(inputs.values()), values={"t0_0": 2, "t0_1": 5}).outputs
    {'t1_0': 7}
    """
    require_flags(allow_divergence=allow_divergence)
    if journal is not None:
        require_path("journal", journal)
    weighing = Weighing(weighted, weights, size_from, cost_from)
    graph = read_dag(dag, reverse=reverse, branch=branch, dim=dim)
    setting = Setting.of(graph, Rules.read(context, memory, inputs, recompute, sliding), weighing)
    given = {"oracle": oracle, "check": check, "segment check": segment_check}
    functions = {
        role: _function(role, function) for role, function in given.items() if function is not None or role == "oracle"
    }
    with located("max attempts"):
        guard = guarding.Guard(whole(max_attempts, 1), checks=int(check is not None))
    with located("max calls"):
        most = None if max_calls is None else whole(max_calls)
    sources, steps, notes = _sources(setting, values), None, list(setting.notes)
    if policy is not None and setting.game.weights:
        raise InputError("policy: a plan takes all steps to be alike, so it cannot be followed with weights")
    if policy is not None:
        guard = guarding.read_guard(policy, len(guarding.chain_of(setting.dag)) - 1, guard.attempts)
        _require_means(setting, guard, functions, schedule)
    elif segment_check is not None:
        raise InputError("segment check: it needs a policy, which says where the segments are")
    elif schedule is not None:
        steps = _saved_steps(setting, schedule, timeout, notes)
    else:
        steps = _found_steps(setting, read_prices(call_price, transfer_price), timeout, notes)
    if steps and check is not None and any(over is not None for _, _, over in steps):
        raise InputError("check: a slide overwrites an operand that a retry would need; leave sliding out")

    book = None if journal is None else Journal(journal)
    calls = MeteredCalls(functions, book, most)
    execution = _Execution(setting, sources, replace(guard, paid=lambda: calls.paid), calls, allow_divergence)
    halt, interrupted = None, False
    try:
        with closing(calls):
            execution.go(steps)
    except Halt as stop:
        halt = stop
    except MachineError as error:  # votes may disagree in more ways than memory holds
        halt = Halt("failed", str(error))
    except KeyboardInterrupt:
        halt, interrupted = Halt("stopped", "it was interrupted", "interrupt"), True
    if setting.game.weights:
        notes.append("The meter counts each call by its node's cost, and each transfer and peak by size.")
    if book and book.foreign:
        notes.append(f"{book.foreign:,} answers in the journal were given by another function, or an earlier version.")
    if book and book.unsaved:
        notes.append(f"The journal lacks {book.unsaved:,} answers, as it keeps only Python literals.")
    result = replace(
        execution.result(halt),
        notes=tuple(notes),
        journal=str(book.path) if book and book.path.exists() else None,
        _played=None if steps is None else (setting, steps, check is not None),
    )
    if interrupted:
        raise Interrupted(result)
    return result


def _function(role: str, given: Function | None) -> Callable[..., Any]:
    with located(given if isinstance(given, str) else role):
        if isinstance(given, str) and not names_object(given):
            raise InputError(f"name the {role} as file.py:name or package.module:name")
        found = load_object(given) if isinstance(given, str) else given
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


def _require_means(setting: Setting, guard: guarding.Guard, functions: Mapping[str, object], schedule: object) -> None:
    game = setting.game
    for role, needed in (("check", guard.checks), ("segment check", guard.segments)):
        if bool(needed) != (role in functions):
            raise InputError(f"policy: it {'needs a' if needed else 'has no use for the'} {role}")
    cells = (game.rules.inputs == "memory" or bool(guard.segments)) + (guard.votes > 1)
    if schedule is not None or game.rules.inputs == "free":
        raise InputError("policy: it takes the place of a schedule, and needs its source from memory or a stream")
    if game.rules.context < 2 or (game.rules.memory is not None and game.rules.memory < cells):
        raise InputError(f"policy: it needs a context of 2 and a memory of {cells}")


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


class _Execution:
    def __init__(
        self, setting: Setting, sources: dict[Hashable, Any], guard: guarding.Guard, calls: MeteredCalls, lenient: bool
    ) -> None:
        dag, game = setting.dag, setting.game
        self._setting, self._guard, self._calls, self._lenient = setting, guard, calls, lenient
        self._parents = {
            node: [dag.nodes[u] for u in parents] for node, parents in zip(dag.nodes, dag.parents, strict=True)
        }
        self._digests: dict[int, str] = {}
        self._diverged: dict[Hashable, None] = {}
        self._outputs = {dag.nodes[v]: sources[dag.nodes[v]] for v in game.sinks.intersection(game.given)}
        placed: dict[str, Any] = {"stored": sources} if game.rules.inputs == "memory" else {"stream": sources.values()}
        placed |= {"model": self._model, "verifier": self._verifier, "on_output": lambda value: None}
        self._machine = (
            WeightedMachine(setting, **placed)
            if game.weights
            else Machine(game.rules.context, game.rules.memory, **placed)
        )

    def _model(self, node: Hashable, *values: Any) -> Any:
        return self._calls.ask("oracle", node, dict(zip(self._parents[node], values, strict=True)))

    def _verifier(self, opcode: tuple[Any, ...], *values: Any) -> Any:
        role, node, *first = opcode
        return self._calls.ask(role, node, dict(zip(first or self._parents[node], values, strict=False)), values[-1])

    def go(self, steps: Sequence[Step] | None) -> None:
        machine, dag, guard = self._machine, self._setting.dag, self._guard
        if steps is not None:
            play(
                machine,
                dag,
                steps,
                lambda node, blocks, over: guarding.accepted(machine, guard, node, blocks, over),
                self._made,
            )
            return
        chain, in_memory = guarding.chain_of(dag), self._setting.game.rules.inputs == "memory"
        end = guarding.follow(machine, guard, chain, machine.load(chain[0]) if in_memory else machine.input())
        self._outputs[chain[-1]] = machine._content(end)[0]
        if in_memory:
            machine.store(end, chain[0])

    def _made(self, v: int, block: Block) -> None:
        """Only a digest of a value is kept to compare it by, so the capacities hold."""
        node, value = self._setting.dag.nodes[v], self._machine._content(block)[0]
        if self._digests.setdefault(v, mark := digest(value)) != mark:
            self._diverged[node] = None
            if not self._lenient:
                remedy = "forbid recomputation, or allow divergence"
                raise Halt(
                    "failed", f"node {quoted(str(node))} came back different when it was computed again; {remedy}"
                )
        if v in self._setting.game.sinks:
            self._outputs[node] = value

    def result(self, halt: Halt | None) -> Run:
        calls, outputs = (
            self._calls,
            {node: self._outputs[node] for node in self._setting.dag.nodes if node in self._outputs},
        )
        status, reason, error = (halt.status, halt.reason, halt.__cause__) if halt else ("finished", None, None)
        counts = self._machine.meter, calls.paid, calls.recalled
        return Run(
            status,
            reason,
            outputs,
            *counts,
            tuple(self._diverged),
            None,
            (),
            tuple(calls.rows),
            error,
            halt.cause if halt else None,
        )
