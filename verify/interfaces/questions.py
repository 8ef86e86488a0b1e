"""The questions `distance` and `complete`."""

from collections.abc import Iterable

from verify.errors import InputError, located
from verify.exact import Number, count_of
from verify.interfaces.completions import Completion
from verify.interfaces.distances import Distance
from verify.interfaces.matching import placement_of
from verify.interfaces.model import Start
from verify.interfaces.objective import Objective
from verify.interfaces.reading import Model, named
from verify.interfaces.solver import Progress, Solver
from verify.interfaces.worst_question import worst_distance
from verify.reading.arguments import flag, require_function
from verify.reading.notes import reads_files
from verify.rechecking import rechecks


@reads_files
@rechecks
def distance(
    model: Model,
    *,
    start: Start | None = None,
    run_mean: Number | None = None,
    run_length: Number | None = None,
    refusals: str = "fail",
    observed: bool = False,
    added_states: bool | None = None,
    worst_start: bool = False,
    support: Number | None = None,
    engine: str = "auto",
    timeout: Number | None = None,
    max_memory: Number | None = None,
    workers: Number | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    encoding: str | None = None,
    recheck: str = "auto",
) -> Distance:
    """The distance of an interface from the nearest lawful record: exact, or bounds if stopped early.

    Parameters
    ----------
    model : Interface, Subject, dict, str or path
        Whatever `read_interface` takes.
    start : str, list of str or dict, optional
        The states where runs start, or their weights, in place of the model's own.
    run_mean : number, optional
        Samples are the ends of runs of random writes, of geometric length with this mean. The default is 0 for a
        table, and twice the number of variables for a `Subject`.
    run_length : int, optional
        In place of `run_mean`: each run has exactly this many writes.
    refusals : {"fail", "ignore"}
        With "ignore", a live object's write that raises is one that changes nothing.
    observed : bool
        Whether states count as one if no sequence of writes and reads tells them apart.
    added_states : bool, optional
        Whether the record may have more states (D∞) or not (D). By default, only if they cannot fill whole cubes.
    worst_start : bool
        Whether to find the start distribution that makes the distance greatest, which is then the result's `start`. It
        may be on any states, or if `start` is given, on those.
    support : int, optional
        With `worst_start`: the most states that it may be on.
    engine : {"auto", "tuned", "sat", "z3"}
        The solver. The last two are second opinions on small tables.
    timeout : number, optional
        Seconds after which the answer is the bounds so far.
    max_memory : int or str, optional
        The solver's RAM, in bytes or as "4G". By default, half of the machine's.
    workers : int, optional
        The most processes to use. By default one, or with a timeout, one for each core after a few seconds.
        With more than one, the value is the same each time, but the record and the proof need not be.
    seed : int
        Of the search. An exact value does not depend on it.
    progress : callable, optional
        Called with the lower and the upper bound whenever one improves.
    encoding : str, optional
        Of the files that are read, such as "cp1251". By default it is detected.
    recheck : {"auto", "always", "never"}
        Whether the checker is run on the answer. "auto" runs it where that is quick. The result's `checked` tells.

    Returns
    -------
    Distance
        Its `value` is the distance if that is known exactly, and its `placement` attains the `upper` bound.

    Raises
    ------
    InputError
        If a file or an argument is bad.
    Interrupted
        On Ctrl-C. Its `result` holds the answer so far.

    Examples
    --------
    >>> distance("twist").value
    Fraction(1, 4)
    >>> distance("twist", start="00z0", run_mean=1, added_states=True).value
    Fraction(25, 204)
    >>> distance("split-corner", worst_start=True, start=["x", "w"]).start
    {'x': Fraction(1, 2), 'w': Fraction(1, 2)}
    """
    most = count_of("support", support, 1)
    if not flag("worst_start", worst_start) and most:
        raise InputError("support: it limits the worst start, so ask for that too")
    require_function("progress", progress, optional=True)
    solver = Solver(engine, timeout, max_memory, workers, seed, None if worst_start else progress)
    instance = solver.instance(model, start, run_mean, run_length, refusals, observed)
    if worst_start:
        return worst_distance(solver, instance, added_states, start is not None, most, progress)
    return solver.solve(Distance, instance, added_states, Objective())


@reads_files
@rechecks
def complete(
    model: Model,
    *,
    start: Start | None = None,
    run_mean: Number | None = None,
    run_length: Number | None = None,
    refusals: str = "fail",
    observed: bool = False,
    added_states: bool | None = None,
    fewest: bool = False,
    keep: str | Iterable[str] | None = None,
    against: Model | None = None,
    engine: str = "auto",
    timeout: Number | None = None,
    max_memory: Number | None = None,
    workers: Number | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    encoding: str | None = None,
    recheck: str = "auto",
) -> Completion:
    """The nearest lawful record, as a model.

    Parameters
    ----------
    model : Interface, Subject, dict, str or path
        Whatever `read_interface` takes.
    start, run_mean, run_length, refusals, observed
        As for `distance`.
    fewest : bool
        Whether to change the fewest entries, whatever their mass, in place of the least mass in any column.
    keep : str or list of str, optional
        What may not change: "readers", or the name of a variable for its reader and its setters.
    against : Interface, Subject, dict, str or path, optional
        A repair of your own, which must be a record. The result is then about that, and its `best` is the usual one.
    added_states, engine, timeout, max_memory, workers, seed, progress, encoding, recheck
        As for `distance`.

    Returns
    -------
    Completion
        A `Distance` whose `model` is that record, or the nearest one found. Its `rules` say what changes.

    Raises
    ------
    InputError
        If a file or an argument is bad, or `against` is no record of the same variables.
    Interrupted
        On Ctrl-C. Its `result` holds the answer so far.

    Examples
    --------
    >>> import verify
    >>> verify.laws(complete("split-corner").model).holds
    True
    >>> complete("split-corner", fewest=True, keep="readers").changes
    3
    """
    solver = Solver(engine, timeout, max_memory, workers, seed, progress)
    instance = solver.instance(model, start, run_mean, run_length, refusals, observed)
    objective = Objective.of(instance.interface, fewest, keep)
    if against is None:
        return solver.solve(Completion, instance, added_states, objective)
    with located("against"):
        repair = solver.instance(against, None, None, None, refusals, observed).interface
        with named(against):
            placement = placement_of(instance.interface, repair)
    return solver.score(instance, placement, added_states, objective)
