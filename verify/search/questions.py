"""The three searches, each as one call."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

from verify.errors import InputError, Interrupted, counted, located
from verify.exact import Number, count_of, whole
from verify.reading.arguments import mapping_of, require_choice, require_flags, require_function, require_path
from verify.reading.files import FileName
from verify.runtime import anytime
from verify.runtime.anytime import Deadline, Ending
from verify.search.driver import Driver, Level, Progress
from verify.search.executors import executor_for
from verify.search.goals import Conjecture, Goal, Value
from verify.search.results import Best, Maximum, Search, Size, plain
from verify.search.shards import Find, Space
from verify.search.state import State
from verify.search.witnesses import Witness, value_json

MAX_VARIABLES, MAX_STATES, MAX_NODES = 5, 32, 10
MAX_RUN_LENGTH, MAX_EFFORT = 64, 1000


def search_interfaces(
    conjecture: Conjecture,
    *,
    variables: Number,
    max_states: Number,
    starts: str = "uniform",
    support: Number | None = None,
    run_mean: Number | None = None,
    run_length: Number | None = None,
    where: Conjecture | None = None,
    maximize: bool = False,
    gallery: bool = True,
    effort: Number = 1,
    table: bool = False,
    workers: Number | None = None,
    scheduler: str | None = None,
    state: FileName | None = None,
    timeout: Number | None = None,
    seed: Number = 0,
    progress: Progress | None = None,
) -> Search | Maximum:
    """Look for the smallest interface that refutes a statement, or for the greatest value of each size.

    Parameters
    ----------
    conjecture : str or callable
        An expression in m, n, gamma, D, Dinf, exact_depth, reachable, lawful and the names of the five laws. Or a
        function of an instance, which has these and its `model` as attributes.
    variables : int
        The number of variables, from 1 to 5.
    max_states : int
        The greatest number of states, up to 32.
    starts : str
        Where runs start: "uniform", "single", "pairs" (half on each of two states), or "worst" (any weights).
    support : int, optional
        On how many states the "worst" start may put weight. The default is 2.
    run_mean, run_length : number, optional
        The mean of a geometric number of random writes before a state is sampled, or a fixed number of them.
    where : str or callable, optional
        A hypothesis. Instances that fail it do not count.
    maximize : bool
        Take the conjecture for a number, and find its greatest value at each size.
    gallery : bool
        Let local search start from the gallery's models too.
    effort : int
        Multiplies the work that is spent on a size before it is left as sampled.
    table : bool
        Keep every class with its values, for `write_table`. The search then goes on past a counterexample.
    workers : int, optional
        Processes. By default, one for each core. The answer does not depend on their number.
    scheduler : str, optional
        The address of a Dask cluster, to run on in place of this machine's cores.
    state : path, optional
        A folder that keeps finished work, so that the same search can go on later.
    timeout : number, optional
        Seconds, after which the sizes that are left are unfinished.
    seed : int
        Of the local search.
    progress : callable, optional
        Called with the name of the stage, how many of its pieces are done, and their total.

    Returns
    -------
    Search or Maximum
        The verdict with any counterexample; or with `maximize`, the best value of each size.

    Raises
    ------
    InputError
        On a bad argument or expression, a function that raises, or a `state` that holds another search.
    Interrupted
        On Ctrl-C. Its `result` holds the sizes so far.

    Examples
    --------
    >>> result = search_interfaces("Dinf <= gamma / 2", variables=1, max_states=3, workers=1)
    >>> result.verdict, result.size, result.values["Dinf"]
    ('refuted', 1, Fraction(1, 1))
    """
    from verify.interfaces.measure import Runs
    from verify.search.interfaces import batches, judging, witness
    from verify.search.interfaces.space import STARTS, Interfaces

    deadline, runs = Deadline.after(timeout), Runs.of(run_mean, run_length)
    goal = Goal.of(_spelled(conjecture), _spelled(where), maximize, batches.NAMES, batches.FLAGS)
    require_flags(gallery=gallery)
    require_choice("starts", starts, STARTS)
    if support is not None and starts != "worst":
        raise InputError("support: it is the number of states that the worst start may use, so it needs starts worst")
    count_of("run length", run_length, 0, MAX_RUN_LENGTH)
    with located("variables"):
        judge = judging.Judge(goal, whole(variables, 1, MAX_VARIABLES), runs)
    with located("max states"):
        most = whole(max_states, 2 if starts == "pairs" else 1, MAX_STATES)
    numbers = count_of("effort", effort, 1, MAX_EFFORT) or 1, count_of("seed", seed, 0, 1 << 64) or 0
    atoms = count_of("support", support, 1, MAX_STATES) or 2
    space = Interfaces(judge, most, starts, atoms, bool(gallery), bool(table), *numbers)
    if table and (large := next((n for n in space.sizes if not space.is_enumerated(n)), None)):
        cause = "free start weights have no list" if starts == "worst" and atoms > 1 else "there are too many to list"
        raise InputError(f"table: at {counted(large, 'state')} {cause}")
    driver = _driven(space, table, workers, scheduler, state, deadline, progress)
    return _result(space, driver, witness.scope(space), lambda find: witness.confirmed(judge, find), judging.COLUMNS)


def _spelled(conjecture: Any) -> Any:
    return conjecture.replace("write-back", "write_back") if isinstance(conjecture, str) else conjecture


def search_dags(
    conjecture: Conjecture,
    *,
    max_nodes: Number,
    context: Number | None = None,
    memory: Number | None = None,
    inputs: str = "memory",
    recompute: bool = True,
    sliding: bool = False,
    where: Conjecture | None = None,
    maximize: bool = False,
    table: bool = False,
    workers: Number | None = None,
    scheduler: str | None = None,
    state: FileName | None = None,
    timeout: Number | None = None,
    progress: Progress | None = None,
) -> Search | Maximum:
    """Look for the smallest DAG that refutes a statement, or for the greatest value of each size.

    Parameters
    ----------
    conjecture : str or callable
        An expression in n, edges, sources, sinks, depth, indegree, outdegree and connected, and with a `context` in C,
        min_calls, min_transfers and points. Or a function of an instance, which has these and its `model` as
        attributes.
    max_nodes : int
        The greatest number of nodes, up to 10.
    context : int, optional
        The slots of context. Without it, a conjecture can speak of a DAG's shape alone.
    memory : int, optional
        The slots of memory. By default there is no limit.
    inputs : str
        Where the sources come from: "memory", "stream" or "free", as in `frontier`.
    recompute : bool
        Whether a node may be computed more than once.
    sliding : bool
        Whether a result may take the slot of one of its operands.
    where : str or callable, optional
        A hypothesis. Instances that fail it do not count.
    maximize : bool
        Take the conjecture for a number, and find its greatest value at each size.
    table : bool
        Keep every class with its values, for `write_table`. The search then goes on past a counterexample.
    workers : int, optional
        Processes. By default, one for each core. The answer does not depend on their number.
    scheduler : str, optional
        The address of a Dask cluster, to run on in place of this machine's cores.
    state : path, optional
        A folder that keeps finished work, so that the same search can go on later.
    timeout : number, optional
        Seconds, after which the sizes that are left are unfinished.
    progress : callable, optional
        Called with the name of the stage, how many of its pieces are done, and their total.

    Returns
    -------
    Search or Maximum
        The verdict with any counterexample; or with `maximize`, the best value of each size.

    Raises
    ------
    InputError
        On a bad argument or expression, a function that raises, or a `state` that holds another search.
    Interrupted
        On Ctrl-C. Its `result` holds the sizes so far.

    Examples
    --------
    >>> [str(best.value) for best in search_dags("min_transfers", context=3, max_nodes=4, maximize=True).best]
    ['0', '2', '3', '4']
    """
    from verify.pebbling.rules import Rules
    from verify.search.dags import space as dags
    from verify.search.dags import witness

    deadline, goal = Deadline.after(timeout), Goal.of(conjecture, where, maximize, dags.NAMES, dags.FLAGS)
    require_flags(recompute=recompute, sliding=sliding)
    if context is None and (needed := sorted(goal.names.intersection(("C", *dags.FRONTIER)))):
        raise InputError(f"context: {needed[0]} needs one")
    if context is None and (memory, inputs, recompute, sliding) != (None, "memory", True, False):
        raise InputError("context: the other rules mean nothing without one")
    rules = Rules.read(context or 0, memory, inputs, recompute, sliding)
    with located("max nodes"):
        space = dags.Dags(goal, whole(max_nodes, 1, MAX_NODES), None if context is None else rules, bool(table))
    driver = _driven(space, table, workers, scheduler, state, deadline, progress)
    for level in driver.levels:
        if level.settled:
            level.add(space.unbuilt(level.size, level.tally.searched))
    scope = f"among DAGs of up to {counted(space.max_nodes, 'node')}" + f" with {rules.in_words()}" * bool(space.rules)
    return _result(space, driver, scope, lambda find: witness.confirmed(space, find), dags.COLUMNS)


def _driven(
    space: Space,
    table: bool,
    workers: Number | None,
    scheduler: str | None,
    state: FileName | None,
    deadline: Deadline,
    progress: Progress | None,
) -> Driver:
    require_flags(table=table)
    require_function("progress", progress, optional=True)
    if state is not None:
        require_path("state", state)
    with executor_for(space, workers, scheduler, deadline) as executor:
        driver = Driver(space, executor, None if state is None else State(state, space), deadline, progress)
        driver.run(to_the_end=space.goal.maximize or bool(table))
    return driver


def _question(goal: Goal) -> str:
    return f"{'The value' if goal.maximize else 'The statement'} is {goal.text}" + f", where {goal.where_text}" * bool(
        goal.where
    )


def _sizes(space: Space, driver: Driver) -> list[Size]:
    def status(level: Level) -> str:
        if level.tally.find and not space.goal.maximize:
            return "refuted"
        stopped = driver.ending is not Ending.FINISHED and level is driver.levels[-1]
        return "settled" if level.settled else "unfinished" if stopped else "sampled"

    sizes = [
        Size(x.size, status(x), tuple(x.methods), x.tally.searched, x.tally.met, x.tally.skipped) for x in driver.levels
    ]
    left = [] if driver.ending is Ending.FINISHED else space.sizes[len(sizes) :]
    return sizes + [Size(size, "unfinished", (), 0, 0, 0) for size in left]


def _reason(sizes: list[Size], ending: Ending) -> str | None:
    if not (left := [size.size for size in sizes if size.status != "settled"]):
        return None if any(size.met for size in sizes) else "no instance met the hypotheses and had a value"
    settled = [str(size.size) for size in sizes if size.status == "settled"]
    known = f"n = {', '.join(settled)} {'is' if len(settled) == 1 else 'are'} settled, but " * bool(settled)
    if ending is not Ending.FINISHED:
        return f"{known}{ending.value} before n = {', '.join(map(str, left))} could be settled"
    if all(size.methods == ("enumeration",) for size in sizes if size.size in left):
        return f"{known}at n = {', '.join(map(str, left))} some irrational values are too close to compare"
    return f"{known}n = {', '.join(map(str, left))} {'was' if len(left) == 1 else 'were'} only sampled"


def _result(
    space: Space, driver: Driver, scope: str, confirmed: Callable[[Find], Witness], columns: tuple[str, ...]
) -> Search | Maximum:
    sizes, finds = _sizes(space, driver), {level.size: level.tally.find for level in driver.levels if level.tally.find}
    tables = [tally for level in driver.levels for tally in level.tables]
    common: dict[str, Any] = {
        "searched": sum(size.searched for size in sizes),
        "skipped": sum(size.skipped for size in sizes),
        "sizes": tuple(sizes),
        "methods": tuple(dict.fromkeys(method for size in sizes for method in size.methods)),
        "reason": _reason(sizes, driver.ending),
        "_cause": driver.ending.cause,
        "_question": _question(space.goal),
        "_scope": scope,
        "_table": (",".join(columns) + "\n", tables) if space.settings()["table"] else None,
    }
    result: Search | Maximum
    if space.goal.maximize:
        found = {size: confirmed(find) for size, find in finds.items()}
        values = {size: find.value for size, find in finds.items() if find.value}
        best = [
            Best(s.size, plain(values.get(s.size)), s.status == "settled", getattr(found.get(s.size), "model", None))
            for s in sizes
        ]
        top = max(values, key=lambda size: values[size].number, default=0)
        documents = tuple(found[s.size].document if s.size in found else None for s in sizes)
        result = Maximum(**common, best=tuple(best), _documents=documents, _witness=found.get(top))
    elif finds:
        smallest = all(size.status == "settled" for size in sizes if size.size < min(finds))
        witness, common["reason"] = confirmed(finds[min(finds)]), None
        result = Search(**common, verdict="refuted", size=min(finds), smallest=smallest, _witness=witness)
    else:
        verdict: Any = "undecided" if common["reason"] else "holds"
        result = Search(**common, verdict=verdict, size=None, smallest=False, _witness=None)
    if driver.ending is Ending.INTERRUPTED:
        raise Interrupted(result)
    return result


def search_formula(
    conjecture: str,
    variables: Mapping[str, Number | range] | None = None,
    *,
    where: str | None = None,
    maximize: bool = False,
    effort: Number = 1,
    timeout: Number | None = None,
    progress: Callable[[int], None] | None = None,
) -> Search | Maximum:
    """Prove or refute a statement about numbers, or find the greatest value of an expression.

    Parameters
    ----------
    conjecture : str
        An expression in the variables. It is parsed, and never run as code.
    variables : mapping, optional
        The range of each variable: "(0, 1]" for reals, "2..100", "2.." or a `range` for integers, or one number.
    where : str, optional
        A hypothesis. Points that fail it do not count.
    maximize : bool
        Take the conjecture for a number, and find its greatest value.
    effort : int
        Multiplies the work that is spent on an infinite range before it is left undecided.
    timeout : number, optional
        Seconds, after which it is undecided.
    progress : callable, optional
        Called with the number of points and boxes so far.

    Returns
    -------
    Search or Maximum
        The verdict with any counterexample; or with `maximize`, the greatest value or bounds on it.

    Raises
    ------
    InputError
        On a bad argument, expression or range.
    Interrupted
        On Ctrl-C. Its `result` holds what was found so far.

    Examples
    --------
    >>> search_formula("2**k >= k**2", {"k": "0.."}).counterexample
    {'k': 3}
    >>> search_formula("exp(x) >= 1 + x", {"x": "(-inf, inf)"}).verdict
    'holds'
    """
    from verify.search.formulas.decision import Finding, decision_task
    from verify.search.formulas.domains import box_of, described
    from verify.search.formulas.refutation import EFFORT

    deadline, box = Deadline.after(timeout), box_of(mapping_of("variables", variables))
    require_function("progress", progress, optional=True)
    if callable(conjecture) or callable(where):
        raise InputError("a formula is an expression, since no function can be checked on all reals")
    goal, reports = Goal.of(conjecture, where, maximize, box, ()), [Finding()]

    def receive(finding: Finding) -> None:
        reports[0] = finding
        if progress:
            progress(finding.searched)

    arguments = box, goal.claim, goal.where, goal.maximize, EFFORT * (count_of("effort", effort, 1, MAX_EFFORT) or 1)
    ending = anytime.run(decision_task, arguments, deadline, receive, lambda: bool(reports[0].searched))
    found, witness = reports[0], None
    if found.point is not None:
        point = {name: int(value) if box[name].whole else Fraction(value) for name, value in found.point.items()}
        witness = Witness(point, point, {name: value_json(value) for name, value in point.items()})
    common: dict[str, Any] = {
        "searched": found.searched,
        "skipped": found.skipped,
        "sizes": (),
        "methods": found.methods,
        "_cause": ending.cause,
    }
    common |= {"reason": None if found.verdict != "undecided" else found.reason or ending.value, "_witness": witness}
    common |= {"_question": _question(goal), "_scope": f"for {described(box)}" if box else "with no variables"}
    result: Search | Maximum
    if maximize:
        value = None if found.value is None else plain(Value(found.value, found.exact))
        upper = None if isinstance(found.upper, float) else Fraction(found.upper)
        best = Best(None, value, found.verdict == "holds", witness and witness.model, upper)
        result = Maximum(**common, best=(best,), _documents=(witness and witness.document,))
    else:
        result = Search(**common, verdict=found.verdict, size=None, smallest=found.least)
    if ending is Ending.INTERRUPTED:
        raise Interrupted(result)
    return result
