"""The testers side by side, before any is run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from math import floor, log10
from typing import TYPE_CHECKING, Any

from verify.errors import InputError, counted, located
from verify.exact import Number, brief, count_of, spelled, whole
from verify.interfaces.domains import Domains
from verify.interfaces.measure import Runs
from verify.interfaces.model import MAX_VALUES
from verify.interfaces.testers.theorems import (
    ASTRONOMICAL,
    TESTERS,
    Goal,
    Test,
    certifying,
    cheapest_ball,
    count_text,
    fraction_of_one,
    lack_of_lower_bound,
    least_audit_depth,
    lower_bound,
    setup_of,
)
from verify.reading.arguments import flag
from verify.reading.files import FileName, suffix_among
from verify.rendering import figures
from verify.rendering.report import FORMAT, Block, Cell, Grid, Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_VARIABLES = 2000
_COLOURS = {None: "#ffffff", "audit": "#9ccbe8", "laws": "#f3c58a", "ball": "#9fdcc5", "support": "#e4bcd3"}


@dataclass(frozen=True, repr=False)
class Budget(Result):
    """The result of `budget`. It prints as the command's table, and `to_json` gives what `--json` does.

    Attributes
    ----------
    tests : tuple of Test
        Each has a `tester`, its `samples`, its most `setter_calls` on a record, and its `depth`. Its `theorem` is
        the statement under which a pass certifies; if that is None, `lack` says which hypothesis is not met.
    cheapest : Test or None
        Of the tests that certify, the one with the fewest writes, counting those that make its samples.
    lower_bound : (float, float) or None
        The samples and setter calls that every tester needs, on average, on some record (Proposition 18). It is
        None where that does not apply: for ε > 1/16, δ > 1/3, one start state, a small support, or more than two
        values.

    Examples
    --------
    >>> result = budget(8, epsilon="5%", delta="1%", single_start=True)
    >>> result.cheapest.tester, result.cheapest.setter_calls, result.lower_bound
    ('support', 16, None)
    """

    tests: tuple[Test, ...]
    lower_bound: tuple[float, float] | None
    _goal: Goal
    _cap: int | None

    @property
    def cheapest(self) -> Test | None:
        """Of those that certify, by setter calls and the writes that make samples."""
        return min((test for test in self.tests if test.theorem), key=lambda test: test.work, default=None)

    def to_json(self) -> dict[str, Any]:
        def count(number: int) -> int | None:
            return None if number >= ASTRONOMICAL else number

        tests = [
            {"tester": t.tester, "samples": count(t.samples), "setter_calls": count(t.setter_calls), "depth": t.depth}
            | {"run_mean": spelled(t.runs.mean), "theorem": t.theorem, "reason": t.lack, "cheapest": t is self.cheapest}
            for t in self.tests
        ]
        lower = self.lower_bound and dict(zip(("samples", "setter_calls"), self.lower_bound, strict=True))
        return {"format": FORMAT, "testers": tests, "lower_bound": lower}

    def plot(self, path: FileName | None = None) -> "Figure":
        """Draw which tester is cheapest at each depth and run mean, and how many writes it takes.

        Parameters
        ----------
        path : path, optional
            A file to write: `.svg`, `.png`, `.pdf`, or TikZ as `.tex` or `.tikz`.

        Returns
        -------
        matplotlib.figure.Figure

        Raises
        ------
        InputError
            If the suffix is another, or the file cannot be written.
        """
        if path is not None:
            suffix_among(path, figures.SUFFIXES)
        from matplotlib.colors import ListedColormap
        from matplotlib.patches import Patch

        goal, kinds = self._goal, list(_COLOURS)
        if (goal.support or 0) < goal.domains.size:  # every mean drawn is above 0, where no record keeps such a bound
            goal = replace(goal, support=None)
        means = [Fraction(0.25 * (64 * goal.m) ** (k / 47)) for k in range(48)]
        depths = sorted({1, 2, least_audit_depth(goal), *(1 + (goal.m + 1) * k // 24 for k in range(25))})
        cells = [
            [certifying(replace(goal, runs=Runs(mean)), depth, lengthen=False)[:1] for mean in means]
            for depth in depths
        ]
        cells = [[[test for test in best if test.work < ASTRONOMICAL] for best in row] for row in cells]
        which = [[kinds.index(best[0].tester if best else None) for best in row] for row in cells]
        with figures.picture(path, 5.8, 4.2) as figure:
            axes, across = figure.subplots(), list(map(float, means))
            edges = [depth - 0.5 for depth in depths] + [depths[-1] + 0.5]
            colours = ListedColormap(list(_COLOURS.values()))
            axes.pcolormesh(
                [*across, across[-1] * 1.05], edges, which, cmap=colours, vmin=0, vmax=len(kinds) - 1, rasterized=True
            )
            for row in range(2, len(depths) - 1, max(1, len(depths) // 6)):
                for column in range(4, len(means), 8):
                    for best in cells[row][column]:
                        text = f"1e{log10(best.work):.0f}"
                        axes.text(
                            across[column],
                            (edges[row] + edges[row + 1]) / 2,
                            text,
                            ha="center",
                            va="center",
                            fontsize=7,
                        )
            axes.set(xscale="log", xlabel="run mean", ylabel="depth allowed")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.locator_params(axis="y", integer=True)
            axes.set_title(f"The cheapest tester, and its writes\n{self._setting}", fontsize=10)
            shown = [kind for number, kind in enumerate(kinds) if any(number in row for row in which)]
            patches = [
                Patch(facecolor=_COLOURS[kind], edgecolor=figures.GREY, label=kind or "none under 1e300")
                for kind in shown
            ]
            figure.legend(handles=patches, loc="outside lower center", ncols=5)
        return figure

    @property
    def _setting(self) -> str:
        goal = self._goal
        least, most = min(goal.domains.sizes), max(goal.domains.sizes)
        values = (
            "" if most == 2 else f" with {most} values each" if least == most else f" with {least} to {most} values"
        )
        symbol = "D∞" if goal.added_states else "D"
        return f"m = {goal.m}{values}, {symbol} < {brief(goal.epsilon)}, δ = {brief(goal.delta)}"

    @property
    def _hypotheses(self) -> str:
        goal = self._goal
        text = (
            f"This is for {self._setting}, with {'one start state' if goal.single_start else 'any start distribution'}"
        )
        text += f" and samples among at most {counted(goal.support, 'state')}." if goal.support else "."
        if goal.support and goal.runs.mean and goal.support < goal.domains.size:
            text += " No record keeps to that: with a mean above 0, its samples can be any state of a cube."
        if not goal.added_states:
            cube = "2^m" if goal.domains.are_bits else "the product of the numbers of values"
            text += f" D exists only if {cube} divides the number of states."
        if lack := lack_of_lower_bound(goal):
            return f"{text} The lower bound of Proposition 18 {lack}."
        return f"{text} The last row is what every tester needs, on average, on some record."

    def _summary(self) -> dict[str, Cell]:
        best = self.cheapest
        return (
            {"tester": best.tester, "samples": best.samples, "setter_calls": best.setter_calls}
            if best
            else {"tester": None}
        )

    def _records(self) -> list[dict[str, Cell]]:
        return [
            {key: row[key] for key in row if key not in ("reason", "cheapest")} for row in self.to_json()["testers"]
        ]

    def _curves(self) -> dict[str, Fraction | float]:
        return {"setter calls": best.setter_calls} if (best := self.cheapest) else {}

    def _blocks(self, limit: int | None) -> list[Block]:
        best = self.cheapest
        headline = "No tester certifies at this depth"
        if best:
            samples, calls = count_text(best.samples), count_text(best.setter_calls)
            headline = f"Cheapest: {best.tester}, with {samples} samples and at most {calls} setter calls"
        rows = [
            [t.tester, count_text(t.samples), count_text(t.setter_calls), str(t.depth), brief(t.runs.mean), t.theorem]
            if t.theorem
            else [t.tester, "", "", str(t.depth), "", f"none: {t.lack}"]
            for t in self.tests
        ]
        if self.lower_bound:
            rows.append(["any, at least", *(count_text(floor(n)) for n in self.lower_bound), "", "", "Proposition 18"])
        table = Grid(["tester", "samples", "setter calls", "depth", "run mean", "theorem"], rows)
        proofs = "" if self._goal.domains.are_bits else " Our extensions are proved in docs/tester-proofs.md."
        return [
            headline,
            self._hypotheses,
            table,
            f'The statements are those of "How Far Must a Test Explore?", arXiv 2611.11899.{proofs}',
        ]


def _domains(m: int, values: Number | Sequence[Number]) -> Domains:
    with located("values"):
        listed = values.split(",") if isinstance(values, str) else values if isinstance(values, Sequence) else [values]
        if isinstance(values, bytes) or len(listed) not in (1, m):
            raise InputError(f"give one number for all variables, or one for each of the {m:,}")
        return Domains(tuple(whole(size, 2, MAX_VALUES) for size in listed) * (m // len(listed)))


def budget(
    variables: Number,
    *,
    epsilon: Number,
    delta: Number,
    run_mean: Number = 0,
    single_start: bool = False,
    depth: Number | None = None,
    support: Number | None = None,
    added_states: bool = True,
    values: Number | Sequence[Number] = 2,
) -> Budget:
    """Compare what each tester needs to certify a distance below `epsilon`, without running any.

    Parameters
    ----------
    variables : int
        The number of variables, from 1 to 2,000.
    epsilon : number
        The distance to stay below, between 0 and 1. A number may be text, such as "1/20" or "5%".
    delta : number
        The greatest chance of certifying a model at distance `epsilon` or more, between 0 and 1.
    run_mean : number
        Samples are the ends of runs of random writes, of geometric length with this mean.
    single_start : bool
        Whether all runs are known to start from one state.
    depth : int, optional
        The most writes that a check may go from a sample.
    support : int, optional
        A known bound on the number of states that a sample can be.
    added_states : bool
        Whether the record may have more states (D∞) or not (D).
    values : int, or list of int
        The number of values of every variable, or of each in turn, from 2 to 200. A list may be text, such as "3,4,5".

    Returns
    -------
    Budget
        The testers with their costs and theorems, and a lower bound for all testers where one is known.

    Raises
    ------
    InputError
        If an argument is of the wrong kind or out of its range.

    Examples
    --------
    >>> best = budget(64, epsilon="1%", delta="1e-6").cheapest
    >>> best.tester, best.samples
    ('audit', 1382)
    """
    with located("variables"):
        m = whole(variables, 1, MAX_VARIABLES)
    cap = count_of("depth", depth, 1, 10**6)
    goal = Goal(
        _domains(m, values),
        fraction_of_one("epsilon", epsilon),
        fraction_of_one("delta", delta),
        Runs.of(run_mean, None),
        flag("added_states", added_states),
        flag("single_start", single_start),
        count_of("support", support, 1),
    )
    tests = [setup_of(goal, tester, cap) for tester in (TESTERS if cap != 1 else TESTERS[3:])]
    if cap != 1:
        audit, laws, ball = tests[:3]
        shallow_audit = setup_of(goal, "audit", least_audit_depth(goal))
        long_laws, small_ball = setup_of(goal, "laws", lengthen=True), cheapest_ball(goal, cap or m)
        tests[3:3] = [small_ball] * (bool(small_ball.theorem) and small_ball.work < ball.work)
        tests[2:2] = [long_laws] * (long_laws.runs != laws.runs)
        tests[1:1] = [shallow_audit] * (shallow_audit.depth < audit.depth)
    return Budget(tuple(tests), lower_bound(goal), goal, cap)
