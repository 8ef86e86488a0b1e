"""Running a search through a space, and putting what it has found into a result."""

from collections.abc import Callable, Sequence
from typing import Any

from verify.errors import InputError, Interrupted, counted
from verify.exact import Number, count_of
from verify.reading.arguments import require_flags, require_function, require_path
from verify.reading.files import FileName
from verify.runtime.anytime import Deadline, Ending
from verify.search.driver import Driver, Level, Progress
from verify.search.executors import executor_for
from verify.search.extrema import Best, Least, Maximum, Minimum, plain
from verify.search.families import Family
from verify.search.goals import Goal
from verify.search.results import Search, Size
from verify.search.shards import LISTINGS, Find, Space
from verify.search.state import State
from verify.search.witnesses import Witness

MAX_EFFORT = 1000


def size_range(unit: str, least: Number | None, most: Number | None, limits: range, given: Sequence[int] = ()) -> range:
    """The sizes to search. By default they reach from the smallest `given` model to the largest.

    >>> size_range("node", None, 9, range(1, 11)), size_range("node", None, None, range(1, 11), given=[7, 4])
    (range(1, 10), range(4, 8))
    """
    last = count_of(f"max {unit}s", most, limits[0], limits[-1])
    if max(given, default=0) > (last or limits[-1]):
        raise InputError(
            f"from: a model has {counted(max(given), unit)}, but the search ends at {last or limits[-1]:,}"
        )
    if last is None and not given:
        raise InputError(f"max {unit}s: it is needed, unless there is a family or a model to start from")
    first = count_of(f"min {unit}s", least, 1, last or limits[-1]) or min(given, default=1)
    first = max(first, limits[0])
    return range(first, (last or max(first, *given)) + 1)


def sizes_text(sizes: Sequence[int], unit: str, from_least: bool) -> str:
    first = "up to " if from_least else f"{sizes[0]} to " * (sizes[0] < sizes[-1])
    return first + counted(sizes[-1], unit)


def driven(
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


def question_text(goal: Goal) -> str:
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
    if all(set(size.methods) <= set(LISTINGS) for size in sizes if size.size in left):
        return f"{known}at n = {', '.join(map(str, left))} some irrational values are too close to compare"
    return f"{known}n = {', '.join(map(str, left))} {'was' if len(left) == 1 else 'were'} only sampled"


def extremum(goal: Goal, best: Sequence[tuple[Any, ...]], **fields: Any) -> Maximum | Minimum:
    if goal.negated:
        return Minimum(best=tuple(map(Least._make, best)), _expression=goal.text, **fields)
    return Maximum(best=tuple(map(Best._make, best)), _expression=goal.text, **fields)


def result_of(
    space: Space,
    driver: Driver,
    scope: str,
    confirmed: Callable[[Find], Witness],
    columns: tuple[str, ...],
    unsearched: bool = False,
) -> Search | Maximum | Minimum:
    """`unsearched` says that an instance may be smaller than the least size of the space."""
    sizes, finds = _sizes(space, driver), {level.size: level.tally.find for level in driver.levels if level.tally.find}
    tables = [tally for level in driver.levels for tally in level.tables]
    family = ""
    if isinstance(space, Family):
        family = " among the members searched" if space.left_out else " in the family"
        unsearched = not space.whole or any(size < space.sizes[0] for size in space.left_out)
    common: dict[str, Any] = {
        "searched": sum(size.searched for size in sizes),
        "skipped": sum(size.skipped for size in sizes),
        "sizes": tuple(sizes),
        "methods": tuple(dict.fromkeys(method for size in sizes for method in size.methods)),
        "reason": _reason(sizes, driver.ending),
        "_cause": driver.ending.cause,
        "_question": question_text(space.goal),
        "_scope": scope,
        "_family": family,
        "_unsearched": unsearched,
        "_table": (",".join(columns) + "\n", tables) if space.settings()["table"] else None,
    }
    result: Search | Maximum | Minimum
    if space.goal.maximize:
        found = {size: confirmed(find) for size, find in finds.items()}
        values = {size: find.value for size, find in finds.items() if find.value}
        best = [
            (
                s.size,
                plain(space.goal.signed(values.get(s.size))),
                s.status == "settled",
                getattr(found.get(s.size), "model", None),
                None,
            )
            for s in sizes
        ]
        top = max(values, key=lambda size: values[size].number, default=0)
        documents = tuple(found[s.size].document if s.size in found else None for s in sizes)
        result = extremum(space.goal, best, **common, _documents=documents, _witness=found.get(top))
    elif finds:
        smallest = not unsearched and all(size.status == "settled" for size in sizes if size.size < min(finds))
        witness, common["reason"] = confirmed(finds[min(finds)]), None
        result = Search(**common, verdict="refuted", size=min(finds), smallest=smallest, _witness=witness)
    else:
        verdict: Any = "undecided" if common["reason"] else "holds"
        result = Search(**common, verdict=verdict, size=None, smallest=False, _witness=None)
    if driver.ending is Ending.INTERRUPTED:
        raise Interrupted(result)
    return result
