"""`laws` on a live object, whose setters may refuse and whose states may never end.

The laws are checked on the states that `exploration` has found. If it cannot find them all, a failure that readings
alone show is an answer all the same.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from fractions import Fraction
from functools import cache
from math import inf

from verify.errors import Cause, InputError, Interrupted
from verify.interfaces.dependence import Dependence
from verify.interfaces.equations import Law
from verify.interfaces.law_verdicts import tried
from verify.interfaces.live.description import Description
from verify.interfaces.live.driver import NoDefaultState, fault_text
from verify.interfaces.live.exploration import TimeRanOut, Unfinished, explore
from verify.interfaces.live.explored import Explored
from verify.interfaces.live.law_results import LiveLaws, LiveWording, PartialLaws
from verify.interfaces.live.skimming import skim
from verify.interfaces.measure import Measure, Runs, Sampling
from verify.interfaces.model import Interface, Start
from verify.interfaces.tasks import bare_measure_task
from verify.runtime import anytime

_ALLOWANCE = 10_000  # held objects, about a second's worth, that are copied before readings alone are tried


def live_laws(
    subject: Description,
    asked: Sequence[Law],
    start: Start | None,
    runs: Runs,
    observed: bool,
    deadline: anytime.Deadline,
) -> LiveLaws:
    """The answer on all the states, or else on readings alone. Raises InputError if there is neither."""
    hasty, frugal = deadline.remaining() == inf, copy(subject)
    frugal._allowance, skimmed = _ALLOWANCE, cache(lambda: skim(subject, deadline))
    try:
        try:
            found = explore(frugal, deadline, hasty=hasty)
        except NoDefaultState as lack:
            if (seen := skimmed()) and seen.has_misread:
                return _partial(seen, asked, runs, lack)
            found = explore(subject, deadline, hasty=hasty)
    except (NoDefaultState, Unfinished) as stop:
        if not (seen := stop.found if isinstance(stop, Unfinished) and stop.found.has_misread else skimmed()):
            raise InputError(f"{stop}. The readings showed no failure so far") from None
        return _partial(seen, asked, runs, stop)
    if start is not None:
        found = replace(found, start=dict(enumerate(_stand_in(found).with_start(start).start)))
    return _weighed(found.merged() if observed and found.is_whole else found, asked, runs, deadline)


def _stand_in(found: Explored) -> Interface:
    """A table with the object's states and their start masses, and nothing else of it."""
    n = len(found.labels)
    masses = tuple(found.start.get(x, Fraction(0)) for x in range(n))
    start = masses if sum(masses) == 1 else (Fraction(1, n),) * n
    return Interface(("1",), found.names, (0,) * n, (tuple(range(n)),) * 2, start)


def _partial(found: Explored, asked: Sequence[Law], runs: Runs, stop: NoDefaultState | Unfinished) -> PartialLaws:
    if asked:
        raise InputError(f"--law needs all the states, and {stop.reason}. Leave it out, or {stop.remedy}")
    cause: Cause = "timeout" if isinstance(stop, TimeRanOut) else "limit"
    wording = LiveWording(found)
    seen = Dependence.among(found.columns, wording.depths, on_readings=True)
    seen, sampling = replace(seen, failures=len(seen.examples)), Sampling(_stand_in(found), runs, None)
    return PartialLaws(False, None, sampling, cause, wording, seen, found, False, stop.reason, stop.remedy)


def _weighed(found: Explored, asked: Sequence[Law], runs: Runs, deadline: anytime.Deadline) -> LiveLaws:
    """For the measure, each listed write is as likely as any other, and a refused one changes nothing."""
    wording, ending, measures, rate = LiveWording(found), anytime.Ending.FINISHED, list[Measure](), None
    if asked and found.obstacle:
        raise InputError(f"--law needs all the states, and {fault_text(found.subject, found.obstacle)}")
    seen, trials = Dependence.among(found.columns, wording.depths), tried(asked, wording, deadline)
    counts = {len(seen.unlawful), *(len(trial.failing or ()) for trial in trials)}
    try:
        table, has_table = found.table("certificates"), True
    except InputError:
        table, has_table = _stand_in(found), False
    # Where laws fail at no state or at all, masses make no difference. But a run's length decides `exact_depth`.
    if found.is_whole and counts <= {0, len(found.labels)} and not (runs.length and seen.unlawful):
        rate = Fraction(bool(seen.unlawful))
    elif found.is_whole:
        setters = [[moves.get(write, x) for x, moves in enumerate(found.moves)] for write in found.writes]
        ending = anytime.run(bare_measure_task, (setters, table.start, runs), deadline, measures.append, lambda: False)
    if measure := measures[0] if measures else None:
        rate = Fraction(sum(measure.weights[x] for x in seen.unlawful), measure.scale)
    holds, sampling = not seen.unlawful and not found.faults, Sampling(table, runs, measure)
    coverage = found.subject._coverage()
    result = LiveLaws(
        holds, rate, sampling, ending.cause, wording, seen, found, has_table, _coverage=coverage, _trials=trials
    )
    if ending is anytime.Ending.INTERRUPTED:
        raise Interrupted(result)
    return result
