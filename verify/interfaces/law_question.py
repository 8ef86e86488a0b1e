"""The question `laws`."""

from collections.abc import Iterable

from verify.errors import Interrupted
from verify.exact import Number
from verify.interfaces.dependence import Dependence
from verify.interfaces.equations import read_laws
from verify.interfaces.law_results import Laws
from verify.interfaces.law_verdicts import tried
from verify.interfaces.law_wording import Wording
from verify.interfaces.live.description import Description
from verify.interfaces.live.laws import live_laws
from verify.interfaces.measure import Sampling
from verify.interfaces.model import Start
from verify.interfaces.reading import Model, named, open_model, runs_for, started
from verify.interfaces.tasks import Measured, measure_task
from verify.reading.arguments import flag
from verify.reading.notes import reads_files
from verify.rechecking import rechecks
from verify.runtime import anytime


@reads_files
@rechecks
def laws(
    model: Model,
    *,
    law: str | Iterable[str] | None = None,
    start: Start | None = None,
    run_mean: Number | None = None,
    run_length: Number | None = None,
    refusals: str = "fail",
    observed: bool = False,
    timeout: Number | None = None,
    encoding: str | None = None,
    recheck: str = "auto",
) -> Laws:
    """Find which variables affect which, by checking the five laws at every state.

    If a live object's states cannot all be explored, a failure that readings alone show is still reported.

    Parameters
    ----------
    model : Interface, Subject, dict, str or path
        Whatever `read_interface` takes.
    law : str or list of str, optional
        More laws to check. Each is "NAME: statement", the name of a lens law, or "lens" for all eleven.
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
    timeout : number, optional
        Seconds after which the violation rate is left unknown, and a live object is explored no further.
    encoding : str, optional
        Of the files that are read, such as "cp1251". By default it is detected.
    recheck : {"auto", "always", "never"}
        Whether the checker is run on the answer. "auto" runs it where that is quick. The result's `checked` tells.

    Returns
    -------
    Laws
        Whether all laws hold, which variable `affects` which, the independent `groups`, and each of the `failures`.
        Its `laws` says which of those in `law` hold.

    Raises
    ------
    InputError
        If a file or an argument is bad, or if a live object has too many states and its readings show no failure.
        With `law`: if a law has too many instances, or not all of a live object's states can be seen.
    Interrupted
        On Ctrl-C. Its `result` holds the answer so far.

    Examples
    --------
    >>> result = laws("split-corner", run_mean=1)
    >>> result.holds, result.violation_rate, result.failures[0].law
    (False, Fraction(1, 4), 'commutation')
    >>> laws("twist", law="twice: set(set(s, i, a), i, a) == set(s, i, a)").laws["twice"].holds
    True
    """
    asked = read_laws(() if law is None else law)
    deadline, opened = anytime.Deadline.after(timeout), open_model(model, refusals)
    runs = runs_for(opened, run_mean, run_length)
    if isinstance(opened, Description):
        with named(model):
            return live_laws(opened, asked, start, runs, flag("observed", observed), deadline)
    interface = started(opened, start, observed)
    wording = Wording(interface)
    trials = tried(asked, wording, deadline)
    reports: list[Measured] = []
    ending = anytime.run(measure_task, (interface, runs), deadline, reports.append, lambda: bool(reports))
    measure, rate = (reports[0].measure, reports[0].violation_rate) if reports else (None, None)
    found = Dependence.among(wording.columns, wording.depths)
    sampling = Sampling(interface, runs, measure)
    result = Laws(not found.unlawful, rate, sampling, ending.cause, wording, found, _trials=trials)
    if ending is anytime.Ending.INTERRUPTED:
        raise Interrupted(result)
    return result
