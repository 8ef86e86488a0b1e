"""The steps of the backward search on a weighted game, for `astar`.

The idea is that of `kernel`. With sizes, making room is a knapsack: when a compute lacks 5 units beside red values of
sizes 2, 3 and 6, either the 6 was loaded after it, or the 2 and the 3. Each such *minimal cover* is tried, since the
cheaper one now may be the dearer one in the end. The heuristic also uses the bounds of `lower_bounds.node_io`.
Labels dominate each other as in `kernel`, where memory could hold all their values.

`checker.pebbling.weighted` argues that these steps lose no point, and the checker's own must be the same. Like
`kernel`, this runs as Python and compiled. The two share no step, so that counting slots stays one instruction there.
Large weights get numbers of 128 bits.
"""

from typing import NamedTuple

from verify.pebbling.engines.bitsets import mask_of
from verify.pebbling.engines.searching.astar import (
    EFFORT,
    EMITTED,
    HALT,
    SIZE,
    STORED,
    STREAMED,
    WAITING,
    Labels,
    Take,
    ancestors_of,
    deliver,
    enter,
    explore,
    forced_run,
    is_beaten,
    out_of_turn,
    take_mail,
)
from verify.pebbling.engines.searching.backward import Backward
from verify.runtime.compiler.bits import count, lowest

__all__ = ["advance", "fewest_transfers", "receive", "rehash"]

BOUNDED, SIZED = 3, 4  # in Problem.sets: the nodes that have a bound of their own, and those whose size is not 0
PROOF_KIND = "reduced-weighted-labels"
PAIRED = True  # a label has two keys: its calls, and its transfers with a tie-break
MOST_INCUMBENTS = 4096
TIE_BITS = 11
_MOST_NARROW = 1 << 32  # of all sizes and costs together, for numbers of 64 bits


class Problem(NamedTuple):
    parents: list[int]
    ancestors: list[int]
    sets: list[int]
    sizes: list[int]
    costs: list[int]  # 0 for a node that is not computed
    node_bounds: list[int]  # the transfers that computing a node takes, past one load of each source
    nodes: int
    context: int
    memory: int
    recompute: bool
    sliding: bool
    priced: bool
    beam: int
    roomy: bool  # whether memory can hold all values
    word: int  # the bits of a number, once compiled

    @classmethod
    def of(cls, backward: Backward, priced: bool, beam: int) -> "Problem":
        game, n, rules = backward.game, len(backward.parents), backward.game.rules
        sets = [backward.stored, backward.streamed, backward.emitted, mask_of(backward.node_bounds)]
        sets.append(mask_of(v for v, size in enumerate(game.sizes) if size))
        bounds = [backward.node_bounds.get(v, 0) for v in range(n)]
        limits = min(rules.context, game.total_size), game.usable_memory, rules.recompute, rules.sliding, priced, beam
        word = 64 if game.total_size + sum(game.costs) < _MOST_NARROW else 128
        columns = backward.parents, backward.ancestors, sets, list(game.sizes), backward.costs, bounds
        return cls(*columns, n, *limits, game.usable_memory == game.total_size, word)

    @property
    def bits(self) -> tuple[int, int]:
        """Of a number, and of a label's calls or transfers."""
        return self.word, self.word


Taker = Take[Problem]


def total(weights: list[int], nodes: int) -> int:
    amount = 0
    while nodes:
        amount += weights[lowest(nodes)]
        nodes ^= nodes & -nodes
    return amount


def size_of(problem: Problem, nodes: int) -> int:
    return total(problem.sizes, nodes)


def is_lazy(problem: Problem, values: int) -> bool:
    """Whether memory could hold all these values, so that no transfer waits for room there."""
    return problem.roomy or size_of(problem, values & ~problem.sets[EMITTED]) <= problem.memory


def forced_loads(problem: Problem, red: int, blue: int, ancestors: int) -> int:
    """The red sources that nothing earlier reads, if memory has room to keep them. Their loads are undone at once."""
    loads = red & problem.sets[STORED] & ~ancestors
    return loads if not loads or is_lazy(problem, ancestors | red | blue) else loads ^ loads


def transfers_to_come(problem: Problem, red: int, blue: int, ancestors: int) -> int:
    stored, extra, rest = problem.sets[STORED], 0, (red | blue | ancestors) & problem.sets[BOUNDED]
    stores = blue & ~stored & ~problem.sets[EMITTED]
    while rest:
        if problem.node_bounds[lowest(rest)] > extra:
            extra = max(
                extra,
                problem.node_bounds[lowest(rest)] - size_of(problem, stores & problem.ancestors[lowest(rest)]),
            )
        rest ^= rest & -rest
    return size_of(problem, stores | (red | ancestors) & stored) + extra


def heuristic(problem: Problem, red: int, blue: int, ancestors: int) -> tuple[int, int, int]:
    used = red | blue | ancestors
    return (
        total(problem.costs, used),
        transfers_to_come(problem, red, blue, ancestors),
        count(used & ~problem.sets[STORED]),
    )


def next_cover(problem: Problem, labels: Labels, subset: int, pool: int, lacking: int) -> int:
    """The next minimal subset of the pool whose size is at least `lacking`, or the empty one after the last."""
    pool &= problem.sets[SIZED]
    step = subset & -subset if subset else pool & -pool
    while True:
        subset = ((subset | ~pool) + step) & pool
        labels.counters[EFFORT] += 1
        if not subset or labels.counters[EFFORT] > labels.counters[HALT]:  # then `offer` refuses it
            return subset
        size, least, rest, step = 0, problem.sizes[lowest(subset)], subset, subset & -subset
        while rest:
            size, least = size + problem.sizes[lowest(rest)], min(least, problem.sizes[lowest(rest)])
            rest ^= rest & -rest
        if size - least < lacking <= size:
            return subset
        if size < lacking <= size + size_of(problem, pool & ~-step):  # earlier nodes may fill it up
            step = pool & -pool


def offer(
    problem: Problem,
    labels: Labels,
    origin: int,
    v: int,
    red: int,
    blue: int,
    ancestors: int,
    c: int,
    t: int,
    calls: int,
) -> bool:
    """Add a label of cost (c, t) whose games have at least that many calls, unless it adds nothing. False if full."""
    labels.counters[EFFORT] += 1
    if labels.counters[EFFORT] > labels.counters[HALT]:
        return False
    unmade = count((red | blue | ancestors) & ~problem.sets[STORED])
    if problem.priced:
        transfers = t + transfers_to_come(problem, red, blue, ancestors)
        if is_beaten(labels, calls, transfers):
            return True
        if max(calls, transfers) >> (problem.word - TIE_BITS - 2):  # the search gives up well before a key overflows
            return False
        first, second = calls, transfers << TIE_BITS | unmade
    else:
        c, t, first, second = 0, 0, unmade, size_of(problem, red | blue)
    loads = forced_loads(problem, red, blue, ancestors)
    t += size_of(problem, loads) * problem.priced
    lazy = is_lazy(problem, red | blue)
    return deliver(problem, labels, PAIRED, lazy, origin, red ^ loads, blue | loads, c, t, first, second, size_of)


def excess(problem: Problem, red: int, v: int, parents: int) -> int:
    """The room that computing v lacks. It may slide over the largest operand that is not needed afterwards."""
    spent, rest = 0, parents & ~red
    while problem.sliding and rest:
        spent = max(spent, problem.sizes[lowest(rest)])
        rest ^= rest & -rest
    return size_of(problem, red | v | parents) - min(spent, problem.sizes[lowest(v)]) - problem.context


def forced_step(problem: Problem, red: int, blue: int, ancestors: int) -> tuple[int, int, int, int, int]:
    """The node that is undone, the position before, and the cost. If no step is forced, the position stays."""
    stored, counted = problem.sets[STORED], ~problem.sets[EMITTED]
    candidates = (red | blue & ~stored) & ~ancestors
    while candidates:
        v = candidates & -candidates
        candidates ^= v
        parents, size = problem.parents[lowest(v)], problem.sizes[lowest(v)]
        if v & stored:
            if is_lazy(problem, ancestors | red | blue):
                return v ^ v, red ^ v, blue | v, 0, size
        elif (
            size_of(problem, parents & ~red) <= (0 if v & blue else size)
            and excess(problem, red, v, parents) <= 0
            and not out_of_turn(problem, v, ancestors | red | blue)
        ):
            return v, (red | parents) & ~v, blue & ~v, problem.costs[lowest(v)], size * count(v & blue & counted)
    return candidates, red, blue, 0, 0


def undo_load(problem: Problem, labels: Labels, label: int, v: int, ancestors: int, calls: int, take: Taker) -> bool:
    """Take the load of v with each set of stores that has waited for its room in memory."""
    red, blue = labels.positions[2 * label], labels.positions[2 * label + 1]
    pool = blue & ~problem.sets[EMITTED] & ~v
    lacking, stores = size_of(problem, pool | v) - problem.memory, v ^ v
    while True:
        if lacking > 0:
            stores = next_cover(problem, labels, stores, pool, lacking)
            if not stores:
                return True
        if labels.counters[EFFORT] > labels.counters[HALT]:
            return False
        if size_of(problem, red | stores) <= problem.context:
            c, t = labels.costs[2 * label], labels.costs[2 * label + 1] + size_of(problem, stores | v)
            if not take(problem, labels, label, v ^ v, (red | stores) ^ v, blue & ~stores | v, ancestors, c, t, calls):
                return False
        if lacking <= 0:
            return True


def undo_compute(
    problem: Problem, labels: Labels, label: int, v: int, ancestors: int, calls: int, lazy: bool, take: Taker
) -> bool:
    """Take each way to undo v. The old ancestors serve, unless a source may be lost: the others have become red."""
    red, blue = labels.positions[2 * label], labels.positions[2 * label + 1]
    parents, c = problem.parents[lowest(v)], labels.costs[2 * label] + problem.costs[lowest(v)]
    most = excess(problem, red, v, parents)
    if most > 0 and not lazy:
        return True
    if parents & problem.sets[STORED] and not v & ancestors:
        ancestors = ancestors_of(problem, (red | blue | parents) & ~v)
    over, lacking = v ^ v, most
    others = parents & red if problem.sliding and most > 0 else over
    while True:
        loads = v ^ v
        while not over or lacking < most:
            if lacking > 0:
                loads = next_cover(problem, labels, loads, red & ~v & ~parents, lacking)
                if not loads:
                    break
            before, older = (red & ~loads | parents) & ~v, v & red & blue & ancestors
            for _ in range(1 + count(older)):
                moved = loads | over | v & blue & ~problem.sets[EMITTED] & ~older
                t = labels.costs[2 * label + 1] + size_of(problem, moved)
                held = blue & ~v | older | loads | over
                if not take(problem, labels, label, v, before, held, ancestors, c, t, calls):
                    return False
                older ^= older
            if lacking <= 0:
                break
        if not others:
            return True
        over = others & -others
        others ^= over
        lacking = excess(problem, red ^ over, v, parents)


def choices(problem: Problem, labels: Labels, label: int, ancestors: int, calls: int, take: Taker) -> bool:
    """Take each step back from a label at which none is forced."""
    red, blue = labels.positions[2 * label], labels.positions[2 * label + 1]
    lazy = is_lazy(problem, red | blue)
    sized = problem.sets[SIZED]
    once = ancestors & (problem.sets[STREAMED] | ~sized) if problem.recompute else ancestors
    rest = red | blue & ~problem.sets[STORED]
    while rest:
        v = rest & -rest
        rest ^= v
        if not lazy and v & red & sized and not undo_load(problem, labels, label, v, ancestors, calls, take):
            return False
        if v & ~problem.sets[STORED] & ~once and not out_of_turn(problem, v, ancestors | red | blue):
            again = problem.costs[lowest(v)] * count(v & ancestors)
            if not undo_compute(problem, labels, label, v, ancestors, calls + again, lazy, take):
                return False
    return True


def expand(problem: Problem, labels: Labels, label: int, ancestors: int, calls: int) -> bool:
    red, blue = labels.positions[2 * label], labels.positions[2 * label + 1]
    red_then, blue_then, ancestors_then, c, t = forced_run(problem, red, blue, ancestors, forced_step)
    labels.counters[EFFORT] += count(red | blue | ancestors) >> 2
    if red == red_then and blue == blue_then:
        return choices(problem, labels, label, ancestors, calls, offer)
    c, t = c + labels.costs[2 * label], t + labels.costs[2 * label + 1]
    return offer(problem, labels, label, red ^ red, red_then, blue_then, ancestors_then, c, t, calls)


def advance(problem: Problem, labels: Labels, effort: int) -> int:
    return explore(problem, labels, effort, PAIRED, heuristic, expand)


def receive(problem: Problem, labels: Labels) -> None:
    take_mail(problem, labels, PAIRED, size_of)


def rehash(problem: Problem, labels: Labels) -> None:
    for label in range(labels.counters[SIZE]):
        enter(labels, is_lazy(problem, labels.positions[2 * label] | labels.positions[2 * label + 1]), label)


def first_key(labels: Labels) -> tuple[int, int]:
    """The calls and transfers that the first open label is bound to pay."""
    return labels.keys[0], labels.keys[1] >> TIE_BITS


def fewest_transfers(labels: Labels) -> int:
    """The least that an open label is bound to pay. There must be one."""
    least = labels.keys[1] >> TIE_BITS
    for place in range(labels.counters[WAITING]):
        least = min(least, labels.keys[2 * place + 1] >> TIE_BITS)
    return least
