"""The search among interfaces, as one call."""

from collections.abc import Iterable
from typing import Any

from verify.errors import InputError, counted, located, quoted
from verify.exact import Number, count_of
from verify.interfaces.equations import NAMED, Law, read_laws
from verify.interfaces.measure import Runs
from verify.interfaces.model import Interface
from verify.interfaces.reading import read_interface
from verify.reading.arguments import require_choice, require_flags
from verify.reading.files import FileName
from verify.reading.notes import note, reads_files
from verify.runtime.anytime import Deadline
from verify.search.answers import MAX_EFFORT, driven, result_of, size_range, sizes_text
from verify.search.driver import Progress
from verify.search.extrema import Maximum, Minimum
from verify.search.families import Members, Row, family_of, refuse_with_family, starting_models
from verify.search.goals import Conjecture, Goal
from verify.search.interfaces import witness
from verify.search.interfaces.batches import FLAGS, NAMES, row_of
from verify.search.interfaces.judging import Judge
from verify.search.interfaces.space import STARTS, Interfaces
from verify.search.results import Search

MAX_VARIABLES, MAX_STATES, MAX_SIZES, MAX_RUN_LENGTH = 12, 1000, 32, 64


@reads_files
def search_interfaces(
    conjecture: Conjecture,
    *,
    variables: Number | None = None,
    max_states: Number | None = None,
    min_states: Number | None = None,
    from_: Any = None,
    family: Members | None = None,
    starts: str = "uniform",
    support: Number | None = None,
    run_mean: Number | None = None,
    run_length: Number | None = None,
    where: Conjecture | None = None,
    law: str | Iterable[str] = (),
    maximize: bool = False,
    minimize: bool = False,
    gallery: bool = True,
    effort: Number = 1,
    table: bool = False,
    workers: Number | None = None,
    scheduler: str | None = None,
    state: FileName | None = None,
    timeout: Number | None = None,
    seed: Number = 0,
    progress: Progress | None = None,
) -> Search | Maximum | Minimum:
    """Look for the smallest interface that refutes a statement, or for the best value of each size.

    Parameters
    ----------
    conjecture : str or callable
        An expression in m, n, gamma, D, Dinf, exact_depth, reachable, lawful and the names of the five laws. Or a
        function of an instance, which has these and its `model` as attributes.
    variables : int
        The number of variables, from 1 to 12. By default it is that of `from_`, or any in a `family`.
    max_states : int
        The greatest number of states, up to 1,000; one search takes 32 sizes at most. With `from_` or a `family`, it is
        by default their greatest.
    min_states : int, optional
        The least. By default it is 1, or that of the smallest model in `from_`.
    from_ : model or list of models, optional
        As `read_interface` takes them. They are judged themselves, and local search starts from them.
    family : generator, optional
        Search its models alone, in place of all. It is an iterable that ends, a function that gives one, or the name of
        either, such as "file.py:name", which runs that file. Each keeps its own start.
    starts : str
        Where runs start: "uniform", "single", "pairs" (half on each of two states), or "worst" (any weights).
    support : int, optional
        On how many states the "worst" start may put weight. The default is 2.
    run_mean, run_length : number, optional
        The mean of a geometric number of random writes before a state is sampled, or a fixed number of them.
    where : str or callable, optional
        A hypothesis. Instances that fail it do not count.
    law : str or list of str
        Laws as "NAME: statement", as in `laws`. Each NAME is then a condition, as those of the lens laws always are.
    maximize : bool
        Take the conjecture for a number, and find its greatest value at each size.
    minimize : bool
        The same for its least value.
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
    >>> result = search_interfaces("Dinf <= gamma / 2", variables=1, max_states=3, workers=1)
    >>> result.verdict, result.size, result.values["Dinf"]
    ('refuted', 1, Fraction(1, 1))
    """
    deadline, runs = Deadline.after(timeout), Runs.of(run_mean, run_length)
    own = _own_laws(law)
    known = {**NAMED, **own}
    goal = Goal.of(_spelled(conjecture), _spelled(where), maximize, NAMES, (*FLAGS, *known), minimize)
    require_flags(table=table)
    laws = tuple(known[name] for name in known if name in goal.names or (table and name in own))
    if own and not (table or goal.is_python or goal.names.intersection(own)):
        note(f"No expression names {', '.join(own)}. A law is a hypothesis only if where names it")
    require_flags(gallery=gallery)
    require_choice("starts", starts, STARTS)
    if support is not None and starts != "worst":
        raise InputError("support: it is the number of states that the worst start may use, so it needs starts worst")
    count_of("run length", run_length, 0, MAX_RUN_LENGTH)
    m, models = count_of("variables", variables, 1, MAX_VARIABLES), starting_models(from_, _read)
    if family is None:
        m, models = _of_variables(m, models)
    else:
        refuse_with_family(from_=models, starts=starts != "uniform")
    most = MAX_STATES if family is not None and max_states is None else max_states
    limits = range(2 if starts == "pairs" else 1, MAX_STATES + 1)
    sizes = size_range("state", min_states, most, limits, [len(model.states) for model in models])
    numbers = count_of("effort", effort, 1, MAX_EFFORT) or 1, count_of("seed", seed, 0, 1 << 64) or 0
    atoms = count_of("support", support, 1, MAX_STATES) or 2
    judge, given = (
        Judge(goal, m or 0, runs, laws, tuple(known.values()) * goal.is_python),
        {row_of(model): model for model in models},
    )
    space = Interfaces(judge, sizes[-1], starts, atoms, bool(gallery), bool(table), *numbers, sizes[0], tuple(given))
    if family is not None:

        def member(model: Any) -> tuple[Interface, int, Row, bool]:
            read = _read(model)
            n, width = len(read.states), len(read.variables)
            return read, n, (width, *row_of(read)), n in sizes and m in (None, width)

        listed, given = family_of(space, family, member, deadline)
        driver = driven(listed, table, workers, scheduler, state, deadline, progress)
        scope = f"{listed.scope('state')}, each with its own start and samples from {runs}"
        return result_of(
            listed, driver, scope, lambda find: witness.confirmed(judge, find, given[find.row]), judge.columns
        )
    _require_in_reach(space)
    driver = driven(space, table, workers, scheduler, state, deadline, progress)
    scope = witness.scope(space, sizes_text(sizes, "state", sizes[0] == limits[0]))
    unsearched = not all(map(space.is_ruled_out, range(limits[0], sizes[0])))
    return result_of(
        space,
        driver,
        scope,
        lambda find: witness.confirmed(judge, find, given.get(find.row)),
        judge.columns,
        unsearched,
    )


def _spelled(conjecture: Any) -> Any:
    return conjecture.replace("write-back", "write_back") if isinstance(conjecture, str) else conjecture


def _own_laws(law: str | Iterable[str]) -> dict[str, Law]:
    own = {each.name: each for each in read_laws(law)}
    if taken := sorted(own.keys() & {*NAMES, *FLAGS, "model", "e", "pi", "reads", "writes", "start", "result"}):
        raise InputError(f"law {quoted(taken[0])}: a search has another use for this name")
    return own


def _read(model: Any) -> Interface:
    read = read_interface(model)
    if not read._domains.are_bits:
        raise InputError("a search takes interfaces whose variables have two values")
    if len(read.variables) > MAX_VARIABLES or len(read.states) > MAX_STATES:
        raise InputError(f"a search takes up to {MAX_VARIABLES} variables and {MAX_STATES:,} states")
    return read


def _of_variables(m: int | None, models: list[Interface]) -> tuple[int, list[Interface]]:
    """The number of variables, and the models that have it."""
    counts = sorted({len(model.variables) for model in models})
    if m is None and len(counts) != 1:
        cause = "as the models differ in it" if counts else "unless there is a family or a model to start from"
        raise InputError(f"variables: their number is needed, {cause}")
    m = m or counts[0]
    if counts and m not in counts:
        raise InputError(f"from: no model has {counted(m, 'variable')}")
    if len(counts) > 1:
        note(f"The models to start from that do not have {counted(m, 'variable')} are left out")
    return m, [model for model in models if len(model.variables) == m]


def _require_in_reach(space: Interfaces) -> None:
    """Refuse what would not end, and note a start that cannot be kept."""
    if (count := sum(not space.is_ruled_out(n) for n in space.sizes)) > MAX_SIZES:
        raise InputError(f"max states: one search takes {MAX_SIZES} sizes at most, not {count:,}; give min states too")
    if space.table and (large := next((n for n in space.sizes if not space.is_enumerated(n)), None)):
        free = space.starts == "worst" and space.support > 1
        cause = "free start weights have no list" if free else "there are too many to list"
        raise InputError(f"table: at {counted(large, 'state')} {cause}")
    if supports := [len(space.start_of(row)) for row in space.given if not space.admits(row)]:
        with located("from"):
            kept = f"starts worst with support {max(supports)} would keep it"
            note(f"a model's own start is replaced, since starts is {space.starts}; {kept}")
