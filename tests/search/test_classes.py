import random
from fractions import Fraction
from itertools import combinations, permutations, product
from math import factorial, prod

import networkx as nx
import pytest

from tests.interfaces import brute
from verify.interfaces.formats.documents import to_document
from verify.interfaces.measure import Runs
from verify.search.dags.classes import class_count, classes, shapes
from verify.search.goals import Goal
from verify.search.interfaces.batches import FLAGS, LAWS, NAMES, Batch, interface_of, ranges_of
from verify.search.interfaces.judging import Judge
from verify.search.interfaces.space import Interfaces
from verify.search.shards import Job


def burnside(m, n, marked):
    """The mean number of tables that a renaming fixes."""

    def cycles(step, points):
        left = set(points)
        while left:
            point, length = min(left), 0
            first = point
            while point in left:
                left.remove(point)
                point, length = step(point), length + 1
            yield first, length

    def fixed(step, points, times):
        """The points that so many steps bring back."""
        return sum(length for _, length in cycles(step, points) if times % length == 0)

    total, states, writes = 0, range(n), list(product(range(m), (0, 1)))
    for order, swaps, names in product(permutations(range(m)), product((0, 1), repeat=m), permutations(states)):

        def relabel(label, order=order, swaps=swaps):
            return tuple(label[order.index(j)] ^ swaps[order.index(j)] for j in range(m))

        def move(entry, order=order, swaps=swaps, names=names):
            (i, a), x = entry
            return (order[i], a ^ swaps[i]), names[x]

        reads = prod(fixed(relabel, list(product((0, 1), repeat=m)), k) for _, k in cycles(names.__getitem__, states))
        setters = prod(fixed(names.__getitem__, states, k) for _, k in cycles(move, list(product(writes, states))))
        starts = sum({names[x] for x in subset} == set(subset) for subset in combinations(states, marked))
        total += reads * setters * starts
    return total // (factorial(m) * 2**m * factorial(n))


@pytest.mark.parametrize(
    ("m", "n", "starts"),
    [(1, 3, "uniform"), (1, 4, "uniform"), (1, 4, "single"), (1, 4, "pairs"), (2, 2, "single"), (3, 2, "uniform")],
)
def test_interfaces_are_counted_as_burnside_does(m, n, starts):
    space = Interfaces(Judge(Goal.of("n > 0", None, False, NAMES, FLAGS), m, Runs()), n, starts, 2, False, False, 1, 0)
    (stage,) = space.stages(n)
    found = sum(space.work(Job(n, stage.method, shard, None, None)).searched for shard in stage.shards)
    assert found == burnside(m, n, {"uniform": n, "single": 1, "pairs": 2}[starts])


def test_dags_are_counted_as_is_known():
    counts = [sum(1 for shape in shapes(n) for _ in classes(shape, n, False)) for n in range(1, 7)]
    assert [*counts, class_count(7, False)] == [1, 2, 6, 31, 302, 5984, 243668]
    assert sum(1 for shape in shapes(6) for _ in classes(shape, 6, True)) == class_count(6, True) > 5984


def test_the_parts_of_a_shape_hold_each_dag_once():
    whole = sorted(masks for shape in shapes(5) for masks in classes(shape, 2, False))
    assert whole == sorted(masks for shape in shapes(5) for k in range(3) for masks in classes(shape, 2, False, k, 3))
    graphs = [
        nx.DiGraph({v: [u for u in range(5) if mask >> u & 1] for v, mask in enumerate(masks)}) for masks in whole
    ]
    assert not any(nx.faster_could_be_isomorphic(a, b) and nx.is_isomorphic(a, b) for a, b in combinations(graphs, 2))


def depth_by_words(model, x):
    m, states = model["variables"], model["states"]
    reached = {(x, states[x]["reads"])}
    for depth in range(m + 2):
        reached |= {
            (states[y]["writes"][i][a], f"{u[:i]}{a}{u[i + 1 :]}") for y, u in reached for i in range(m) for a in (0, 1)
        }
        if any(states[y]["reads"] != u for y, u in reached) or len({u for _, u in reached}) < len(reached):
            return depth
    return float("inf")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(60))
def test_the_kernel_agrees_with_the_definitions(seed):
    rng = random.Random(seed)
    (m, n), noise = rng.choice([(1, 2), (1, 4), (1, 5), (2, 3), (2, 4), (3, 2)]), rng.choice([0.05, 0.2, 1])
    runs = rng.choice([{}, {"run_mean": "1/2"}, {"run_mean": "500"}, {"run_mean": "1e-9"}, {"run_length": 2}])
    lawful = [x & ~(1 << w // 2) | w % 2 << w // 2 for w in range(2 * m) for x in range(n)]
    row = [x % (1 << m) if rng.random() > noise else rng.getrandbits(m) for x in range(n)]
    row += [
        1,
        *(rng.randrange(3) for _ in range(n - 1)),
        *(y if y < n and rng.random() > noise else rng.randrange(n) for y in lawful),
    ]
    model = to_document(interface_of(m, row))
    model = model | {"variables": m, "start": model.get("start") or dict.fromkeys(model["states"], Fraction(1, n))}
    masses, failing = brute.measure(model, **runs), {x: brute.failing_laws(model, x) for x in model["states"]}
    due = {"gamma": sum(masses[x] for x in failing if failing[x]), "Dinf": brute.distance(model, masses, True)}
    due |= {} if n % (1 << m) else {"D": brute.distance(model, masses, False)}
    due |= {law: not any(law.replace("_", "-") in laws for laws in failing.values()) for law in LAWS}
    due["exact_depth"] = min(depth_by_words(model, x) for x in masses if masses[x])
    for fast in (False, True):
        batch = Batch(m, n, Runs.of(runs.get("run_mean"), runs.get("run_length")), row, fast)
        batch.solve(["D", "Dinf"], [0], budget=n + 1)
        cheap = ranges_of(m, n, batch.profiles()[0])
        batch.solve(["D", "Dinf"], [0])
        found = ranges_of(m, n, batch.profiles()[0])
        assert {name: found[name] for name in due} == {name: (value, value) for name, value in due.items()}
        assert all(cheap[name][0] <= value <= cheap[name][1] for name, value in due.items())
