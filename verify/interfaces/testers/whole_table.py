"""What a whole table tells beside a tester's samples: the exact figures, and the way to a state where a law fails.

A tester may pass a table that is far from a record, with chance up to δ. Where the table is at hand, its distance
is computed too, and overrules such a pass. A distance above 0 always comes with a walk that shows a fault: if the
laws held at every state that the start states reach, those states would form whole cubes, and the distance would be 0.
"""

from fractions import Fraction

from verify.interfaces.distances import Distance
from verify.interfaces.law_checks import unlawful_states
from verify.interfaces.live.variables import Word
from verify.interfaces.model import Interface
from verify.interfaces.questions import distance
from verify.interfaces.testers.theorems import Goal, Test
from verify.runtime import anytime

_SECONDS = 5  # for each of the two exact figures


def exact_chance(table: Interface, goal: Goal, test: Test, deadline: anytime.Deadline) -> Fraction | None:
    """The tester's chance to reject, or None if that takes too long."""
    from verify.interfaces.testers.rejection import rejection_task

    chances = list[Fraction]()
    soon = anytime.Deadline.after(max(0, min(_SECONDS, deadline.remaining() / 2)))
    ending = anytime.run(rejection_task, (table, test, goal.added_states), soon, chances.append, lambda: True)
    if ending is anytime.Ending.INTERRUPTED:
        raise KeyboardInterrupt
    return chances[0] if chances else None


def exact_distance(table: Interface, goal: Goal, deadline: anytime.Deadline) -> Distance:
    """The distance that the goal speaks of, or bounds on it if that takes too long."""
    return distance(
        table,
        run_mean=goal.runs.mean or None,
        run_length=goal.runs.length,
        added_states=goal.added_states,
        timeout=max(0, min(_SECONDS, deadline.remaining())),
        recheck="never",
    )


def nearest_failure(table: Interface) -> tuple[int, Word]:
    """A shortest walk to a state where a law fails, which must exist. Start states are counted from 0, in order."""
    unlawful, starts = unlawful_states(table), [x for x, mass in enumerate(table.start) if mass]
    queue, came_by = list(starts), dict[int, tuple[int, int] | None].fromkeys(starts)
    for x in queue:  # grows while it is read: a breadth-first search
        if x in unlawful:
            break
        for column, setter in enumerate(table.setters):
            if setter[x] not in came_by:
                came_by[setter[x]] = x, column
                queue.append(setter[x])
    word = []
    while step := came_by[x]:
        x, column = step
        word.append(table._domains.writes[column])
    return starts.index(x), tuple(reversed(word))
