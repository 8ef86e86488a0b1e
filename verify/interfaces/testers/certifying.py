"""`certify`: choose a tester, confirm the hypotheses of its theorem, run it, and say what the verdict is worth."""

import os
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

from verify.errors import InputError, Interrupted, counted, located
from verify.exact import Number, brief, count_of, whole
from verify.interfaces.distances import Distance
from verify.interfaces.live.description import Description
from verify.interfaces.live.driver import MOST_ATTEMPTS
from verify.interfaces.live.exploration import Explored, TimeRanOut, TooManyStates, as_observed, explore
from verify.interfaces.model import Interface, Start
from verify.interfaces.reading import Model, open_model, runs_for, started
from verify.interfaces.subject import Subject
from verify.interfaces.testers import choosing, whole_table
from verify.interfaces.testers.certification import Certification
from verify.interfaces.testers.probe import domains_of
from verify.interfaces.testers.running import Run
from verify.interfaces.testers.theorems import Goal, Test, fraction_of_one
from verify.interfaces.testers.witnesses import witness_of
from verify.reading.arguments import flag, require_function
from verify.reading.notes import reads_files
from verify.rechecking import rechecks
from verify.runtime.anytime import Deadline


@reads_files
@rechecks
def certify(
    model: Model,
    *,
    epsilon: Number,
    delta: Number,
    tester: str | None = None,
    depth: Number | None = None,
    support: Number | None = None,
    lengthen: bool = False,
    start: Start | None = None,
    run_mean: Number | None = None,
    run_length: Number | None = None,
    refusals: str = "fail",
    observed: bool = False,
    added_states: bool | None = None,
    samples: Number | None = None,
    max_calls: Number = 10**8,
    edits: Number | None = None,
    timeout: Number | None = None,
    seed: Number = 0,
    progress: Callable[[int, int], None] | None = None,
    encoding: str | None = None,
    recheck: str = "auto",
) -> Certification:
    """Test at random whether a model's distance from a record is below `epsilon`, with error chance `delta`.

    The testers are those of "How Far Must a Test Explore?", arXiv 2611.11899. None of them ever rejects a record.
    With more than two values for a variable, only the audit and the support tester certify.
    A table's distance is also computed, and a table that is proved to be `epsilon` or more away is never certified.

    Parameters
    ----------
    model : Subject, Interface, dict, str or path
        Whatever `read_interface` takes.
    epsilon : number
        The distance to stay below, between 0 and 1. A number may be text, such as "1/20" or "5%".
    delta : number
        The greatest chance of certifying a model at distance `epsilon` or more, between 0 and 1.
    tester : {"audit", "laws", "ball", "exactness", "support"}, optional
        By default, the one that certifies with the fewest writes.
    depth : int, optional
        The most writes that a check may go from a sample.
    support : int, optional
        A bound on the number of states that a sample can be. It is confirmed before anything rests on it.
    lengthen : bool
        Whether the "laws" tester may draw its samples from longer runs, where that takes fewer writes.
    start : str, list of str or dict, optional
        For a table, the states where runs start, or their weights.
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
        Whether the record may have more states (D∞) or not (D). The default is D for a table whose states can
        fill whole cubes, and else D∞.
    samples : int, optional
        Draw this many samples. With fewer than the theorem asks for, nothing is certified.
    max_calls : int
        A test that may take more writes is refused before it starts.
    edits : int, optional
        The number of further random writes that the result's `edit_bound` speaks of. By default, the run mean.
    timeout : number, optional
        Seconds after which the test stops. A test that is cut short certifies nothing.
    seed : int
        The seed of the samples.
    progress : callable, optional
        Called now and then with the number of samples done and their total.
    encoding : str, optional
        That of the files that are read, such as "cp1251". By default it is detected.
    recheck : {"auto", "always", "never"}
        Whether the checker is run on the answer for a table. "auto" runs it where that is quick.

    Returns
    -------
    Certification
        Its `verdict` is "certified", "rejected" with a `witness`, or "passed" if no theorem applies.

    Raises
    ------
    InputError
        If the model or an argument is bad, or the test would take more than `max_calls` writes.
    Interrupted
        On Ctrl-C. Its `result` holds the verdict so far.

    Examples
    --------
    >>> certify("record:m=3", epsilon="1%", delta="1e-6").verdict
    'certified'
    >>> [certify("split-corner", epsilon="1/4", delta="1%", tester=name).verdict for name in ("laws", "audit")]
    ['passed', 'rejected']
    """
    deadline, opened = Deadline.after(timeout), open_model(model, refusals)
    subject = _subject_of(opened, start, flag("observed", observed), deadline)
    numbers = {"depth": depth, "support": support, "samples": samples, "edits": edits}
    cap, size, count, further = (count_of(name, value, 1) for name, value in numbers.items())
    with located("max calls"):
        allowed = whole(max_calls, 1, 10**18)
    with located("seed"):
        first = whole(seed, 0, (1 << 64) - 1)
    require_function("progress", progress, optional=True)
    runs = runs_for(opened, run_mean, run_length)
    goal = Goal(
        domains_of(subject),
        fraction_of_one("epsilon", epsilon),
        fraction_of_one("delta", delta),
        runs,
        _distance_meant(subject._table, None if added_states is None else flag("added_states", added_states)),
        single_start=sum(map(bool, subject._weights)) == 1,
        support=size or choosing.known_support(subject, runs),
        is_live=subject._table is None,
    )
    test = choosing.chosen(goal, tester, cap, flag("lengthen", lengthen))
    if count is not None:
        test = choosing.resized(test, count)
    choosing.require_affordable(subject, goal, test, allowed)

    trial = _Trial(subject, goal, test, deadline)
    trial.go(first, progress)
    source = os.fspath(model) if isinstance(model, os.PathLike) else model
    result = trial.result(source, further or max(1, int(runs.mean)))
    if trial.run.interrupted:
        raise Interrupted(result)
    return result


def _subject_of(
    opened: Interface | Description, start: Start | None, observed: bool, deadline: Deadline
) -> Description:
    if observed and isinstance(opened, Description):
        opened = opened._table or as_observed(opened, deadline)
    if isinstance(opened, Interface):
        return Subject.from_table(started(opened, start, observed))
    if start is not None:
        raise InputError("start: a live object starts from what its subject makes")
    return opened


def _distance_meant(table: Interface | None, added_states: bool | None) -> bool:
    """Whether states may be added. For a live object the default is D∞, which exists whatever their number."""
    if table is None or len(table.states) % table._domains.size:
        if table and added_states is False:
            cause = f"{counted(len(table.states), 'state')} cannot fill cubes of {table._domains.size:,}"
            raise InputError(f"the distance on the same states is undefined: {cause}; allow added states")
        return added_states is not False
    return bool(added_states)


class _Trial:
    """All that is learnt about a subject on the way to a verdict."""

    run: Run

    def __init__(self, subject: Description, goal: Goal, test: Test, deadline: Deadline) -> None:
        self._subject, self._goal, self._test, self._deadline = subject, goal, test, deadline
        self._explored: Explored | None = None  # a live object's states, if a hypothesis needed them counted
        self._out_of_time = self._overruled = False
        self._distance: Distance | None = None
        self._chance: Fraction | None = None

    def go(self, seed: int, progress: Callable[[int, int], None] | None) -> None:
        goal = self._goal
        if self._test.theorem:
            self._withdraw_theorem(self._unmet_hypothesis())
        for _ in range(MOST_ATTEMPTS):
            self.run = Run(self._subject, self._test, goal.added_states, seed, self._deadline)
            self.run.sample(progress)
            if not self.run.revise_state():
                break
        if self._test.theorem and goal.support and len(self.run.drawn) > goal.support:  # fresh objects differ
            self._withdraw_theorem(f"the samples were more than the {counted(goal.support, 'state')} expected")
        if not self.run.interrupted:
            self._consult_table()

    def _withdraw_theorem(self, lack: str | None) -> None:
        if lack:
            self._test = replace(self._test, theorem=None, lack=lack)

    def _unmet_hypothesis(self) -> str | None:
        """A bound on the support, and that the states fill whole cubes, are confirmed and never taken on trust."""
        subject, goal = self._subject, self._goal
        if self._test.tester == "support":
            known = choosing.known_support(subject, goal.runs) or self._count_states(goal.support)
            if known is None or known > (goal.support or 0):
                return f"runs may reach more than the {counted(goal.support or 0, 'state')} that --support allows"
        if not goal.added_states and subject._table is None:
            states = self._count_states(None)
            if states is None or states % goal.domains.size:
                found = "not all counted" if states is None else f"{states:,}"
                return f"the distance on the same states needs whole cubes, and the object's states are {found}"
        return None

    def _count_states(self, limit: int | None) -> int | None:
        try:
            found = explore(self._subject, self._deadline, limit)
        except (TooManyStates, TimeRanOut) as error:
            self._out_of_time = isinstance(error, TimeRanOut)
            return None
        if not found.is_whole:  # a hang or an unstable answer has cut the count short
            return None
        self._explored = found
        return len(found.labels)

    @property
    def _would_certify(self) -> bool:
        return bool(self._test.theorem) and not self.run.finding and not self.run.stopped

    @property
    def _is_far(self) -> bool:
        return self._distance is not None and self._distance.lower >= self._goal.epsilon

    def _consult_table(self) -> None:
        """Where the whole table is known, it has the last word on a certificate."""
        if table := self._subject._table:
            self._measure(table)
            if self._would_certify and self._is_far:
                self._overruled = True
                self.run.expose(*whole_table.nearest_failure(table))
        elif (found := self._explored) and self._would_certify:
            unlawful = [x for x, _ in found.faults] or found.unlawful
            has_distance = not found.faults and not found.unlisted
            if unlawful and has_distance:
                self._measure(found.table("distances"))
            if unlawful and (self._is_far or not has_distance):
                self._overruled = True
                self.run.expose(*found.origins[unlawful[0]])

    def _measure(self, table: Interface) -> None:
        if self._deadline.remaining() <= 0:
            return
        try:
            self._chance = whole_table.exact_chance(table, self._goal, self._test, self._deadline)
            self._distance = whole_table.exact_distance(table, self._goal, self._deadline)
        except KeyboardInterrupt as stop:
            self.run.interrupted = True
            if isinstance(stop, Interrupted):
                self._distance = stop.result

    def _reason(self) -> str | None:
        if self.run.finding:
            return "the samples showed no fault, but the whole table does" if self._overruled else None
        if self.run.stopped or not (lack := self._test.lack):
            return self.run.stopped
        if self._is_far:
            return f"{lack}. The whole table shows that the distance is not below ε = {brief(self._goal.epsilon)}"
        return f"{lack}. {choosing.advice(self._subject, self._goal)}"

    def result(self, source: object, edits: int) -> Certification:
        """`source` is what the user named the model by."""
        run, reason = self.run, self._reason()
        return Certification(
            "rejected" if run.finding else "passed" if reason else "certified",
            run.probe.samples,
            run.probe.setter_calls,
            run.probe.depth,
            witness_of(self._subject, run.finding, source) if run.finding else None,
            reason,
            self._goal,
            self._test,
            edits,
            "interrupt" if run.interrupted else "timeout" if run.stopped or self._out_of_time else "reach",
            self._subject._table,
            self._distance,
            self._chance,
            self._subject._coverage(),
        )
