"""The depth to which states are locally exact.

A state is *locally exact to depth d* if no test of up to d writes tells it from a state of a record: each such word
ends at a state that reads what was written, and two words end at the same state if they predict the same label. That is
Appendix H of "How Far Must a Test Explore?", arXiv 2611.11899. A state of a lawful cube is exact to every depth.

A breadth-first search finds the depth of one state. Most samples need none. If the nearest state where a law fails is k
writes away, the depth is k or k + 1: laws make words agree (the proof of Theorem 39), and a law compares words of at
most two writes. So only the samples that are nearest to a failure are searched.

In the split corner, the laws hold at the starts, but they fail one write away:

>>> import verify
>>> corner = verify.read_interface("split-corner")
>>> exact_depth(corner, [x for x, mass in enumerate(corner.start) if mass]), exact_depth(corner, range(5))
(2, 1)
"""

from collections.abc import Collection, Iterable
from math import inf

from verify.interfaces.law_checks import unlawful_states
from verify.interfaces.model import Interface


def depth_at(interface: Interface, x: int, most: float = inf) -> float:
    """The greatest depth, up to `most`, to which state x is locally exact: a whole number, or infinity."""
    domains, reads = interface._domains, interface.reads
    if domains.listed(reads[x]) != reads[x]:
        return 0
    writes = [
        (setter, ~domains.masks[i], a << domains.shifts[i])
        for setter, (i, a) in zip(interface.setters, domains.writes, strict=True)
    ]
    ends, layer, depth = {reads[x]: x}, [x], 0
    while layer and depth < most:
        outer = []
        for y in layer:
            for setter, others, value in writes:
                z, label = setter[y], reads[y] & others | value
                if label not in ends and reads[z] == label:
                    ends[label] = z
                    outer.append(z)
                elif ends.get(label) != z:
                    return depth
        layer, depth = outer, depth + 1
    return most


def exact_depth(interface: Interface, samples: Iterable[int], unlawful: Collection[int] | None = None) -> float:
    """The greatest depth to which all these states are locally exact: a whole number, or infinity.

    `unlawful` holds the states at which a law fails, if the caller has them already.
    """
    layer = set(samples)
    failing = set(unlawful_states(interface) if unlawful is None else unlawful)
    layers, seen = [layer], set(layer)
    while failing.isdisjoint(layer):
        layer = {setter[x] for setter in interface.setters for x in layer} - seen if failing else set()
        if not layer:
            return inf
        layers.append(layer)
        seen |= layer
    steps, nearest = len(layers) - 1, layers.pop() & failing
    for layer in reversed(layers):
        nearest = {x for x in layer if any(setter[x] in nearest for setter in interface.setters)}
    return steps + all(depth_at(interface, x, steps + 1) > steps for x in nearest)
