"""The steps of the backward search on a game without weights, for `astar`.

`backward` says what a position is. From a position, the search goes back by undoing the last compute: its result is no
longer needed, and its operands are needed in context. If they do not fit beside the other red values, just enough of
those are turned blue, which undoes their loads. The heuristic counts what no way to a position can avoid: a call for
each of its values and their ancestors, a store for each blue one, and a load for each source.

Take c = f(a, b) with C = 3, at a position that needs c and x in context. Undoing c needs a, b and c there at once,
which leaves no slot for x. So x was loaded after c, and the position before is: a and b red, x blue, at one call and
one transfer.

Four things keep the search small. `checker.pebbling.backward` and `reduced` argue that none loses a point.

- Transfers are *lazy*: they are undone only with a compute that needs their room, never by themselves.
- A step that cannot be wrong is *forced*, and no other is tried.
- Of the images of a position under automorphisms, only the *canonical* one is kept.
- Positions with the same values share a *bucket*. One is dropped if another is cheaper even after the transfers that
  turn it into the first.

This runs as Python on integers and lists, and compiled on masks and columns, so it keeps to what `lowering` knows.
The checker accepts the labels only if they are closed under its own steps, so these must be the same.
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
    UNLIMITED,
    WAITING,
    Labels,
    Take,
    ancestors_of,
    deliver,
    enter,
    explore,
    forced_run,
    incumbents_within,
    out_of_turn,
    take_mail,
)
from verify.pebbling.engines.searching.backward import Backward
from verify.runtime.compiler.bits import count, highest, lowest

__all__ = ["advance", "fewest_transfers", "receive", "rehash"]

FREE, MOVED = 3, 4  # in Problem.sets: the nodes that take no call, and those that some automorphism moves
PROOF_KIND = "reduced-labels"
PAIRED = False
MOST_INCUMBENTS = 256
TIE_BITS, TRANSFER_BITS = 20, 20  # a key is calls, transfers and a tie-break, side by side
MOST_TRANSFERS = (1 << TRANSFER_BITS) - 1


class Problem(NamedTuple):
    parents: list[int]
    ancestors: list[int]
    sets: list[int]
    nodes: int
    context: int
    memory: int
    recompute: bool
    sliding: bool
    lazy: bool
    priced: bool
    beam: int
    images: list[int]  # of each node under the identity, and then under each automorphism
    automorphisms: int
    interchangeable: list[int]  # sets of nodes with the same parents and children
    classes: int  # the number of those

    @classmethod
    def of(cls, backward: Backward, priced: bool, beam: int) -> "Problem":
        game, n = backward.game, len(backward.parents)
        free = mask_of(v for v, cost in enumerate(backward.costs) if not cost)
        sets, rules = [backward.stored, backward.streamed, backward.emitted, free, 0], game.rules
        limits = min(rules.context, n), game.usable_memory, rules.recompute, rules.sliding, backward.lazy, priced, beam
        return cls(backward.parents, backward.ancestors, sets, n, *limits, [], 0, [], 0)

    @property
    def bits(self) -> tuple[int, int]:
        """Of a number, and of a label's calls or transfers."""
        return 64, 32


Taker = Take[Problem]


def heuristic(problem: Problem, red: int, blue: int, ancestors: int) -> tuple[int, int, int]:
    stored, used = problem.sets[STORED], red | ancestors
    transfers = count(blue & ~stored & ~problem.sets[EMITTED]) + count(used & stored)
    used |= blue
    return count(used & ~problem.sets[FREE]), transfers, count(used & ~stored & ~problem.sets[STREAMED])


def upper_bound(labels: Labels, calls: int) -> int:
    """The transfers from which a game of that many calls is no better than a known one."""
    known = incumbents_within(labels, calls)
    return labels.incumbents[2 * known - 1] if known else UNLIMITED


def filled(subset: int, pool: int, size: int) -> int:
    """The subset with the first nodes of the pool added, until it has that size."""
    for _ in range(size - count(subset)):
        subset |= pool & -pool
        pool ^= pool & -pool
    return subset


def following(subset: int, pool: int) -> int:
    """The next subset of the same size, or the empty one after the last."""
    carried = ((subset | ~pool) + (subset & -subset)) & pool
    return filled(carried, pool, count(subset)) if carried else carried


def image_of(problem: Problem, automorphism: int, nodes: int, limit: int) -> int:
    """The image of the nodes, or a part of it that is past the limit. The last nodes tend to settle that."""
    mask = nodes & ~problem.sets[MOVED]
    nodes ^= mask
    while nodes and not mask > limit:
        v = highest(nodes)
        mask |= problem.images[(automorphism + 1) * problem.nodes + v]
        nodes ^= problem.images[v]
    return mask


def in_order(problem: Problem, red: int, blue: int) -> tuple[int, int]:
    """Of interchangeable nodes, those with both colours come first, and then the red, the blue and the bare ones."""
    for k in range(problem.classes):
        alike = problem.interchangeable[k]
        if red & alike or (blue & alike and alike & ~blue):
            first = filled(red ^ red, alike, count(red & alike))
            both = filled(red ^ red, alike, count(red & blue & alike))
            blue = blue & ~alike | both | filled(red ^ red, alike & ~first, count(blue & ~red & alike))
            red = red & ~alike | first
    return red, blue


def canonical(problem: Problem, red: int, blue: int) -> tuple[int, int]:
    """One position for all its images. The values that it holds decide first, so that buckets stay together."""
    red, blue = in_order(problem, red, blue)
    stored = problem.sets[STORED]
    made, fixed = (red | blue) & ~stored, stored ^ stored if stored & ~blue else stored
    least, least_red, least_blue, every = made, red, blue, problem.sets[MOVED] | red | blue
    for automorphism in range(problem.automorphisms):
        image = image_of(problem, automorphism, made, least)
        if image > least:
            continue
        other_red = image_of(problem, automorphism, red, every)
        if least > image or not other_red > least_red:
            other_blue = image_of(problem, automorphism, blue ^ fixed, every) | fixed
            if least > image or least_red > other_red or least_blue > other_blue:
                least, least_red, least_blue = image, other_red, other_blue
    return least_red, least_blue


def size_of(problem: Problem, nodes: int) -> int:
    return count(nodes)


def forced_loads(problem: Problem, red: int, blue: int, ancestors: int) -> int:
    """The red sources that nothing earlier reads, and that memory holds anyway. Their loads are undone at once."""
    return red & blue & problem.sets[STORED] & ~ancestors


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
    limit: int,
) -> bool:
    """Add a label of cost (c, t), unless it must reach `limit` transfers or another is as good. False if full."""
    labels.counters[EFFORT] += 1
    if labels.counters[EFFORT] > labels.counters[HALT]:  # one label has more steps back than can be tried
        return False
    more_calls, more_transfers, level = heuristic(problem, red, blue, ancestors)
    key = min(level, 4095) << 8 | min(count(red | blue), 255)
    if not problem.priced:
        c, t = 0, 0
    elif t + more_transfers >= limit:
        return True
    else:
        key |= ((c + more_calls) << TRANSFER_BITS | min(t + more_transfers, MOST_TRANSFERS)) << TIE_BITS
    loads = forced_loads(problem, red, blue, ancestors)
    red, t = red ^ loads, t + count(loads) * problem.priced
    if problem.automorphisms + problem.classes:
        labels.counters[EFFORT] += (problem.automorphisms + problem.classes) >> 3
        red, blue = canonical(problem, red, blue)
    return deliver(problem, labels, PAIRED, problem.lazy, origin, red, blue, c, t, key, 0, size_of)


def excess(problem: Problem, red: int, v: int, parents: int) -> int:
    """The slots that computing v lacks. It may slide over an operand that is not needed afterwards."""
    return count(red | v | parents) - problem.context - (1 if problem.sliding and parents & ~red else 0)


def forced_step(problem: Problem, red: int, blue: int, ancestors: int) -> tuple[int, int, int, int, int]:
    """The node that is undone, the position before, and the cost. If no step is forced, the position stays."""
    stored = problem.sets[STORED]
    candidates = (red | blue) & ~ancestors & (~stored | red & blue)
    while candidates:
        v = candidates & -candidates
        candidates ^= v
        if v & stored:
            return v ^ v, red ^ v, blue, 0, 1
        parents = problem.parents[lowest(v)]
        if (
            count(parents & ~red) <= (0 if v & blue else 1)
            and excess(problem, red, v, parents) <= 0
            and not out_of_turn(problem, v, ancestors | red | blue)
        ):
            calls, stores = 1 - count(v & problem.sets[FREE]), count(v & blue & ~problem.sets[EMITTED])
            return v, (red | parents) & ~v, blue & ~v, calls, stores
    return candidates, red, blue, 0, 0


def undo_transfers(problem: Problem, labels: Labels, label: int, ancestors: int, limit: int, take: Taker) -> bool:
    red, blue = labels.positions[2 * label], labels.positions[2 * label + 1]
    c, t = labels.costs[2 * label], labels.costs[2 * label + 1]
    rest, counted, fits = red | blue, ~problem.sets[EMITTED], True
    while rest:
        v = rest & -rest
        rest ^= v
        if v & red & counted and count((blue | v) & counted) <= problem.memory:
            fits &= take(problem, labels, label, v ^ v, red ^ v, blue | v, ancestors, c, t + 1, limit)
        if v & blue and count(red | v) <= problem.context:
            fits &= take(problem, labels, label, v ^ v, red | v, blue ^ v, ancestors, c, t + count(v & counted), limit)
    return fits


def undo_compute(problem: Problem, labels: Labels, label: int, v: int, ancestors: int, limit: int, take: Taker) -> bool:
    """Take each way to undo v. The old ancestors serve, unless a source may be lost: the others have become red."""
    red, blue = labels.positions[2 * label], labels.positions[2 * label + 1]
    parents, counted = problem.parents[lowest(v)], ~problem.sets[EMITTED]
    lacking = excess(problem, red, v, parents)
    loadable = red & ~v if problem.sliding and not parents & ~red else red & ~v & ~parents
    if lacking > (count(loadable) if problem.lazy else 0):
        return True
    c = labels.costs[2 * label] + 1 - count(v & problem.sets[FREE])
    loads, repeated = filled(v ^ v, loadable, lacking), v & ancestors
    if parents & problem.sets[STORED] and not repeated:
        ancestors = ancestors_of(problem, (red | blue | parents) & ~v)
    while True:
        before = (red & ~loads | parents) & ~v
        older = repeated & red & blue
        for _ in range(1 + count(older)):
            held = blue & ~v | older | loads
            t = labels.costs[2 * label + 1] + count(loads) + count(v & blue & counted & ~older)
            storable, overflow = held & before & ~loads, count(held & counted) - problem.memory
            stores = filled(v ^ v, storable, overflow)
            while overflow <= count(storable):
                if not take(problem, labels, label, v, before, held & ~stores, ancestors, c, t + count(stores), limit):
                    return False
                stores = following(stores, storable)
                if not stores:
                    break
            older ^= older
        loads = following(loads, loadable)
        if not loads:
            return True


def choices(problem: Problem, labels: Labels, label: int, ancestors: int, calls: int, take: Taker) -> bool:
    """Take each step back from a label at which none is forced."""
    red, blue, limit = labels.positions[2 * label], labels.positions[2 * label + 1], upper_bound(labels, calls)
    if not problem.lazy and not undo_transfers(problem, labels, label, ancestors, limit, take):
        return False
    limit_if_repeated = upper_bound(labels, calls + 1)
    rest = (red | blue if problem.lazy else red) & ~problem.sets[STORED]
    rest &= ~(ancestors & problem.sets[STREAMED] if problem.recompute else ancestors)
    while rest:
        v = rest & -rest
        rest ^= v
        if not out_of_turn(problem, v, ancestors | red | blue) and not undo_compute(
            problem, labels, label, v, ancestors, limit_if_repeated if v & ancestors else limit, take
        ):
            return False
    return True


def expand(problem: Problem, labels: Labels, label: int, ancestors: int, calls: int) -> bool:
    red, blue = labels.positions[2 * label], labels.positions[2 * label + 1]
    red_then, blue_then, ancestors_then, c, t = forced_run(problem, red, blue, ancestors, forced_step)
    labels.counters[EFFORT] += (1 + c) * count(red | blue & ~problem.sets[STORED]) >> 3
    if red == red_then and blue == blue_then:
        return choices(problem, labels, label, ancestors, calls, offer)
    c, t, limit = c + labels.costs[2 * label], t + labels.costs[2 * label + 1], upper_bound(labels, calls)
    return offer(problem, labels, label, red ^ red, red_then, blue_then, ancestors_then, c, t, limit)


def advance(problem: Problem, labels: Labels, effort: int) -> int:
    return explore(problem, labels, effort, PAIRED, heuristic, expand)


def receive(problem: Problem, labels: Labels) -> None:
    take_mail(problem, labels, PAIRED, size_of)


def rehash(problem: Problem, labels: Labels) -> None:
    for label in range(labels.counters[SIZE]):
        enter(labels, problem.lazy, label)


def first_key(labels: Labels) -> tuple[int, int]:
    """The calls and transfers that the first open label is bound to pay."""
    return divmod(labels.keys[0] >> TIE_BITS, 1 << TRANSFER_BITS)


def fewest_transfers(labels: Labels) -> int:
    """The least that an open label is bound to pay."""
    least = MOST_TRANSFERS
    for place in range(labels.counters[WAITING]):
        least = min(least, labels.keys[place] >> TIE_BITS & MOST_TRANSFERS)
    return least
