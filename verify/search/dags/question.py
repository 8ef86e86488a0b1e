"""The search among DAGs, as one call."""

from typing import Any

from verify.errors import InputError, counted
from verify.exact import Number, count_of
from verify.pebbling.dag import Dag
from verify.pebbling.reading import read_dag
from verify.pebbling.rules import Rules
from verify.reading.arguments import require_flags
from verify.reading.files import FileName
from verify.reading.notes import reads_files
from verify.runtime.anytime import Deadline
from verify.search.answers import MAX_EFFORT, driven, result_of, size_range, sizes_text
from verify.search.dags import witness
from verify.search.dags.local import masks_of
from verify.search.dags.space import COLUMNS, FLAGS, FRONTIER, NAMES, Dags
from verify.search.driver import Progress
from verify.search.extrema import Maximum, Minimum
from verify.search.families import Members, Row, family_of, refuse_with_family, starting_models
from verify.search.goals import Conjecture, Goal
from verify.search.results import Search

MAX_NODES, MAX_GIVEN_NODES = 10, 64


@reads_files
def search_dags(
    conjecture: Conjecture,
    *,
    max_nodes: Number | None = None,
    min_nodes: Number | None = None,
    from_: Any = None,
    family: Members | None = None,
    context: Number | None = None,
    memory: Number | None = None,
    inputs: str = "memory",
    recompute: bool = True,
    sliding: bool = False,
    where: Conjecture | None = None,
    maximize: bool = False,
    minimize: bool = False,
    effort: Number = 1,
    table: bool = False,
    workers: Number | None = None,
    scheduler: str | None = None,
    state: FileName | None = None,
    timeout: Number | None = None,
    seed: Number = 0,
    progress: Progress | None = None,
) -> Search | Maximum | Minimum:
    """Look for the smallest DAG that refutes a statement, or for the best value of each size.

    Parameters
    ----------
    conjecture : str or callable
        An expression in n, edges, sources, sinks, depth, indegree, outdegree and connected, and with a `context` in C,
        min_calls, min_transfers and points. Or a function of an instance, which has these and its `model` as
        attributes.
    max_nodes : int
        The greatest number of nodes, up to 10. With `from_` or a `family`: up to 64, and by default their greatest.
    min_nodes : int, optional
        The least. By default it is 1, or that of the smallest DAG in `from_`.
    from_ : DAG or list of DAGs, optional
        As `read_dag` takes them. Sizes above 6 are then sampled by local search from these, and not enumerated.
    family : generator, optional
        Search its models alone, in place of all. It is an iterable that ends, a function that gives one, or the name of
        either, such as "file.py:name", which runs that file.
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
    minimize : bool
        The same for its least value.
    effort : int
        Multiplies the work of the local search.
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
    Search, Maximum or Minimum
        The verdict with any counterexample; or with `maximize` or `minimize`, the best value of each size.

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
    deadline, goal = Deadline.after(timeout), Goal.of(conjecture, where, maximize, NAMES, FLAGS, minimize)
    require_flags(recompute=recompute, sliding=sliding)
    if context is None and (needed := sorted(goal.names.intersection(("C", *FRONTIER)))):
        raise InputError(f"context: {needed[0]} needs one")
    if context is None and (memory, inputs, recompute, sliding) != (None, "memory", True, False):
        raise InputError("context: the other rules mean nothing without one")
    rules = Rules.read(context or 0, memory, inputs, recompute, sliding)
    given = {masks_of(dag): dag for dag in starting_models(from_, _read)}
    most = MAX_GIVEN_NODES if family is not None and max_nodes is None else max_nodes
    limits = range(1, (MAX_GIVEN_NODES if given or family is not None else MAX_NODES) + 1)
    sizes = size_range("node", min_nodes, most, limits, list(map(len, given)))
    numbers = count_of("effort", effort, 1, MAX_EFFORT) or 1, count_of("seed", seed, 0, 1 << 64) or 0
    space = Dags(goal, sizes[-1], None if context is None else rules, bool(table), sizes[0], tuple(given), *numbers)
    under = f" with {rules.in_words()}" * bool(space.rules)
    if family is not None:
        refuse_with_family(from_=given)

        def member(graph: Any) -> tuple[Dag, int, Row, bool]:
            dag = _read(graph)
            return dag, len(dag.nodes), masks_of(dag), len(dag.nodes) in sizes

        listed, given = family_of(space, family, member, deadline)
        driver = driven(listed, table, workers, scheduler, state, deadline, progress)
        scope = f"{listed.scope('node')}{',' * bool(under)}{under}"
        return result_of(listed, driver, scope, lambda find: witness.confirmed(space, find, given), COLUMNS)
    if table and (large := next((n for n in sizes if not space.is_enumerated(n)), None)):
        raise InputError(f"table: at {counted(large, 'node')} a search from a model only samples, and lists nothing")
    driver = driven(space, table, workers, scheduler, state, deadline, progress)
    for level in driver.levels:
        if level.settled and space.is_enumerated(level.size):
            level.add(space.unbuilt(level.size, level.tally.searched))
    scope = f"among DAGs of {sizes_text(sizes, 'node', sizes[0] == 1)}{under}"
    unsearched = not all(map(space.is_ruled_out, range(1, sizes[0])))
    return result_of(space, driver, scope, lambda find: witness.confirmed(space, find, given), COLUMNS, unsearched)


def _read(graph: Any) -> Dag:
    if len((dag := read_dag(graph)).nodes) > MAX_GIVEN_NODES:
        raise InputError(f"a search takes DAGs of up to {MAX_GIVEN_NODES} nodes, not {len(dag.nodes):,}")
    return dag
