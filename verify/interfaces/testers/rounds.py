"""What each tester does at a sample. A failed check raises `Mismatch`, which no record ever causes.

The source is "How Far Must a Test Explore?", arXiv 2611.11899, whose variables are bits. Here they have any number of
values, and docs/tester-proofs.md proves what a pass then means. A state's *label* is what its variables read, and a
*change* writes a value that the variable does not read. For a bit, that is the paper's flip.

- `laws` checks the five laws at the sample, and `ball` at every state near it (Theorem 35).
- `audit` (Algorithm 1) picks a target label, and writes it one variable at a time. Each write must read back, and must
  be undone by writing the old value. Then it makes each change at the sample and walks again: the two walks must meet
  when that variable is written. For the distance on the same states, a state of a second random label must lead to the
  end of the first walk too (the *bridge* of Appendix C.2).
- `exactness` checks that all short sequences of writes give one state for each label (Theorem 39).
- `support` tries each setter once at each sample, and compares the states across samples (Proposition 45).

The audit sees more than the laws do. In the split corner (Figure 3), every law holds at w, which reads 11. With the
target 00, the audit goes from w to v to x. Undoing the last write then leads to v', which reads like v but is not v.
"""

from collections.abc import Iterable
from itertools import accumulate, combinations, product

from verify.interfaces.live.variables import Word, Write
from verify.interfaces.testers.probe import Handle, Mismatch, Probe, undoing, written


def _distance(one: bytes, other: bytes) -> int:
    return sum(map(int.__ne__, one, other))


def _path(probe: Probe, x: Handle, steps: list[Write], joins: Handle | None = None) -> list[Handle]:
    """The checked steps of Appendix C. The undos come last and backwards, so one object takes the whole walk."""
    states = [x]
    for write in steps:
        if x.label[write[0]] == write[1]:
            probe.expect(x, write, x)
        else:
            x = probe.labelled(x, write)
        states.append(x)
    if joins:
        probe.expect(states[-2], steps[-1], joins)
    for s in reversed(range(len(steps))):
        if states[s] is not states[s + 1]:
            i = steps[s][0]
            probe.expect(states[s + 1], (i, states[s].label[i]), states[s])
    return states


def audit(probe: Probe, x: Handle, target: bytes, depth: int, bridge: bytes | None) -> None:
    """A round of Algorithm 1. With a `bridge` label, the check of Appendix C.2 follows."""
    m = len(target)
    if depth <= m and _distance(x.label, target) > depth - 2:
        return
    steps = [(i, target[i]) for i in probe.order]
    path = _path(probe, x, steps)
    for s, i in enumerate(probe.order, 1):
        for _, y in probe.changes(x, i):
            _path(probe, y, steps[:s], path[s])
    if bridge is None:
        return
    labels = list(accumulate(steps, written, initial=bridge))
    if any(_distance(label, x.label) > depth - 1 for label in labels):
        return
    between = [_written_from(probe, x, label) for label in labels[:m]] + [path[m]]
    for j, write in enumerate(steps):
        probe.expect(between[j], write, between[j + 1])


def _written_from(probe: Probe, x: Handle, label: bytes) -> Handle:
    word, y = [(i, label[i]) for i in probe.order if label[i] != x.label[i]], x
    for write in word:
        y = probe.call(y, write)
    if y.label != label:
        start, run = x.word()
        raise Mismatch((start, (*run, *word)))
    return y


def laws(probe: Probe, x: Handle) -> None:
    """All law instances at a state. Once write-back holds, only those that begin with a change need further calls."""
    changes = [list(probe.changes(x, i)) for i in range(len(x.label))]
    for i, of_one in enumerate(changes):
        for _, y in of_one:
            for j, a in enumerate(x.label):
                probe.expect(y, (j, a), x if j == i else y)
            for write, z in of_one:
                probe.expect(y, write, z)
    for of_one, of_other in combinations(changes, 2):
        for (first, y), (second, z) in product(of_one, of_other):
            try:
                probe.expect(y, second, probe.call(z, first))
            except Mismatch as mismatch:  # the fault may lie in the other order, if that led to a state already held
                raise Mismatch(*mismatch.walks, _there_and_back(z, first)) from None


def ball(probe: Probe, x: Handle, depth: int) -> None:
    """The tester of Theorem 35: the laws at the end of every word of at most `depth` - 2 writes."""
    reached, layer = {x}, [x]
    for _ in range(depth - 1):
        for y in layer:
            laws(probe, y)
        layer = [z for z in dict.fromkeys(z for y in layer for z in y.outputs.values()) if z not in reached]
        reached.update(layer)


def exactness(probe: Probe, x: Handle, depth: int) -> None:
    """The check of Theorem 39: words of at most `depth` writes give the predicted labels, and one state for each."""
    by_label, layer = {x.label: x}, [x]
    for _ in range(depth):
        found = []
        for y in layer:
            for write in probe.writes:
                if (label := written(y.label, write)) in by_label:
                    probe.expect(y, write, by_label[label])
                else:
                    found.append(by_label.setdefault(label, probe.labelled(y, write)))
        layer = found


def support(probe: Probe, samples: Iterable[Handle]) -> None:
    """The tester of Proposition 45: no two states of one label are joined by the setters at the samples."""
    links: dict[Handle, list[tuple[Write, Handle]]] = {}
    for x in samples:
        for i in range(len(x.label)):
            for write, y in probe.changes(x, i):
                links.setdefault(x, []).append((write, y))
                links.setdefault(y, []).append((undoing(x, write), x))
    routes: dict[Handle, tuple[Write, ...]] = {}
    returns: dict[Handle, tuple[Write, ...]] = {}  # the routes backwards
    for first in links:
        component = [] if first in routes else [first]
        by_label = {first.label: first}
        if component:
            routes[first] = returns[first] = ()
        for x in component:
            for write, y in links[x]:
                if y not in routes:
                    routes[y], returns[y] = (*routes[x], write), (undoing(x, write), *returns[x])
                    component.append(y)
                    if (other := by_label.setdefault(y.label, y)) is not y:
                        start, run = first.word()
                        # The walk goes against some setters, so it shows nothing where an undo is itself at fault.
                        undos = [_there_and_back(z, tried) for z in component for tried in z.outputs]
                        raise Mismatch((start, (*run, *routes[other], *returns[other], *routes[y])), *undos)


def _there_and_back(x: Handle, write: Write) -> tuple[int, Word]:
    start, run = x.word()
    return start, (*run, write, undoing(x, write))
