import math
import random

import pytest

import verify
from verify.pebbling.families import FAMILIES


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("scale", [1, 2])
def test_a_family_knows_its_number_of_nodes(name, scale):
    sizes = [scale * size + k for k, size in enumerate(FAMILIES[name].example.values())]
    assert len(verify.read_dag(f"{name}:{','.join(map(str, sizes))}").nodes) == FAMILIES[name].nodes(*sizes)


@pytest.mark.parametrize(("n", "snapshots"), [(4, 2), (7, 2), (9, 3)])
def test_the_adjoint_chain_takes_the_binomial_number_of_calls(n, snapshots):
    r = next(r for r in range(n) if math.comb(snapshots + r, r) >= n)
    result = verify.frontier(f"adjoint:{n}", context=snapshots + 2, memory=0, inputs="stream", sliding=True)
    assert result.costs == [(r * n - math.comb(snapshots + r, snapshots + 1) + n + 2, 0)]


def test_the_attention_graph_computes_attention():
    n, d, rng, values = 3, 2, random.Random(0), {}
    dag = verify.read_dag(f"attention:{n},{d}")
    steps = {"e": math.exp, "z": lambda *terms: sum(terms), "p": lambda e, z: e / z}
    for name, parents in zip(dag.names, dag.parents, strict=True):
        step = steps.get(name[0], lambda a, b, before=0: a * b + before)
        values[name] = step(*(values[dag.names[u]] for u in parents)) if parents else rng.random()
    for i in range(n):
        row = [math.exp(sum(values[f"q{i}_{k}"] * values[f"k{j}_{k}"] for k in range(d))) for j in range(n)]
        for k in range(d):
            expected = sum(row[j] * values[f"v{j}_{k}"] for j in range(n)) / sum(row)
            assert values[f"o{i}_{k}_{n - 1}"] == pytest.approx(expected)


def test_two_sizes_may_be_named_or_ranges():
    assert verify.read_dag("attention:d=1,n=2") == verify.read_dag("attention:2, 1") != verify.read_dag("attention:1,2")
    for spec in ("attention:1,1..2", "attention:d=1..2,n=1"):
        rows = verify.sweep(verify.frontier, spec, context=20).rows
        assert [(point, result.costs) for point, result in rows] == [({"d": d}, [(2 * d + 3, 4 * d)]) for d in (1, 2)]


@pytest.mark.parametrize("text", ["", "4", "4,", "n=4", "n=4,m=2"])
def test_a_missing_size_is_asked_for(text):
    with pytest.raises(verify.InputError, match="give n and d, as in attention:2,2"):
        verify.read_dag(f"attention:{text}")
