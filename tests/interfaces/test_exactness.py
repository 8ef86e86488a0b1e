import random
from dataclasses import replace
from itertools import product
from math import inf, prod

import pytest

import verify
from tests.interfaces import brute
from verify.checker.interfaces import exactness as checked
from verify.checker.interfaces.table import read_table
from verify.interfaces.exactness import depth_at, exact_depth
from verify.interfaces.formats.documents import to_document


def by_words(model, x):
    values, states = brute.domains(model), model["states"]
    if any(isinstance(reading, dict) for reading in states[x]["reads"]):
        return 0
    reached = {(x, tuple(states[x]["reads"]))}
    for depth in range(len(values) + 2):
        reached |= {
            (states[y]["writes"][i][a], (*label[:i], value, *label[i + 1 :]))
            for (y, label), i in product(reached, range(len(values)))
            for a, value in enumerate(values[i])
        }
        if any(tuple(states[y]["reads"]) != label for y, label in reached) or len(dict(map(reversed, reached))) < len(
            reached
        ):
            return depth
    return inf


def both(table, samples):
    document = to_document(table) | ({"order": list(table.variables)} if table.values else {})
    return exact_depth(table, samples), checked.exact_depth(read_table(document, list(table.states)), samples)


def test_solver_and_checker_agree_with_the_words():
    seen = set()
    for seed in range(150):
        rng = random.Random(seed)
        sizes = rng.choice([(2,), (3, 2), (2, 2, 2), (2, 3, 2), (2, 2, 2, 2)])
        model = brute.valued(rng, sizes, 2 * prod(sizes), rng.choice([0, 0.003, 0.02, 0.1]), rng.choice([0, 0, 0.01]))
        table = verify.read_interface(model)
        samples = rng.sample(range(len(table.states)), rng.randint(1, 3))
        due = [by_words(model, table.states[x]) for x in samples]
        assert [depth_at(table, x) for x in samples] == due
        assert both(table, samples) == (min(due), min(due))
        seen.add(min(due))
    assert seen >= {0, 1, 2, 3, inf}


@pytest.mark.parametrize(("samples", "depth"), [([0], 9), (range(512), 0), (range(512, 1024), inf)])
def test_one_fault_in_a_far_corner(samples, depth):
    record = verify.read_interface("record:m=9,cubes=2")
    first = tuple(x if x == 511 else y for x, y in enumerate(record.setters[0]))
    assert both(replace(record, setters=(first, *record.setters[1:])), samples) == (depth, depth)
