import json
import random
from fractions import Fraction
from itertools import product

import pytest

import verify
from verify.interfaces.domains import Domains, bits
from verify.interfaces.exactness import depth_at
from verify.interfaces.gluing import Contradiction, glued
from verify.interfaces.model import Interface, uniform

CORNER = {
    "variables": 2,
    "assume": "exact_depth >= 2",
    "states": {
        "x": {"reads": "00", "writes": {"1": {"1": "y"}}},
        "w": {"reads": "11", "writes": [["?", None], ["y", "?"]]},
        "y": {},
    },
    "start": {"x": "1/2", "w": "1/2"},
}


def table_of(domains, reads, setters):
    variables, n = tuple("abcd"[: len(domains.sizes)]), len(reads)
    values = tuple(tuple(range(size)) for size in domains.sizes)
    return Interface(variables, tuple(map(str, range(n))), tuple(reads), tuple(setters), uniform(n), values)


def naively(domains, reads, setters, starts, depth):
    """Give every word its own state, and merge until nothing changes. The number of classes, or None."""
    edges = [(x, c, y) for c, setter in enumerate(setters) for x, y in enumerate(setter) if y is not None]
    labels, same = dict(enumerate(reads)), []
    for x in starts:
        ends = {(): x}
        for word in (w for k in range(1, depth + 1) for w in product(range(len(setters)), repeat=k)):
            ends[word] = len(labels)
            labels[ends[word]] = domains.written(labels[ends[word[:-1]]], *domains.writes[word[-1]])
            edges.append((ends[word[:-1]], word[-1], ends[word]))
        first = {}
        same += [(first.setdefault(labels[y], y), y) for y in ends.values()]
    part = list(labels)
    while same:
        for x, y in same:
            old, new = part[x], part[y]
            part = [new if p == old else p for p in part]
        first = {}
        same = [(z, y) for x, c, y in edges if part[z := first.setdefault((part[x], c), y)] != part[y]]
    return len(set(part)) if len(set(zip(part, labels.values(), strict=True))) == len(set(part)) else None


def some_end(rng, reads, label):
    fitting = [y for y, read in enumerate(reads) if read == label or rng.random() < 0.02]
    return rng.choice(fitting) if fitting and rng.random() < 0.6 else None


def test_the_closure_merges_just_what_it_must():
    outcomes = set()
    for seed in range(120):
        rng = random.Random(seed)
        domains, n, depth = Domains(rng.choice([(2, 2), (3, 2), (2, 2, 2)])), rng.randint(2, 6), rng.randint(0, 2)
        reads = rng.choices(list(domains.labels()), k=n)
        setters = [[some_end(rng, reads, domains.written(u, i, a)) for u in reads] for i, a in domains.writes]
        starts = rng.sample(range(n), 2)
        if (due := naively(domains, reads, setters, starts, depth)) is None:
            with pytest.raises(Contradiction):
                glued(domains, reads, setters, starts, depth)
            outcomes.add("refused")
            continue
        found = glued(domains, reads, setters, starts, depth)
        table, images = table_of(domains, found.reads, found.setters), found.images
        assert len(found.reads) == due
        assert [found.reads[x] for x in images] == reads
        assert all(depth_at(table, images[x]) >= depth for x in starts)
        for old, new in zip(setters, found.setters, strict=True):
            assert all(y is None or new[images[x]] == images[y] for x, y in enumerate(old))
        outcomes.add("merged" if len(set(images)) < n else "apart")
    assert outcomes == {"refused", "merged", "apart"}


def test_a_start_may_get_its_reading_from_another():
    assert glued(bits(2), [None, 0], [[None] * 2, [None, 0], [None] * 2, [None] * 2], [0, 1], 2).reads == (1, 0, 2, 3)


def test_each_form_of_file_closes_alike(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(CORNER))
    (tmp_path / "a.csv").write_text(
        "state,reads,T1_0,T1_1,T2_0,T2_1,start,assume\nx,00,,y,,,1/2,exact_depth >= 2\nw,11,?,,y,,1/2,\ny,,,,,,0,\n"
    )
    table = verify.read_interface(CORNER)
    assert table == verify.read_interface(tmp_path / "a.json") == verify.read_interface(tmp_path / "a.csv")
    assert table.states == ("x", "w", "y", "x/01", "w/01")
    assert "adds 2 states" in table.notes[0]
    assert verify.distance(table).value == Fraction(1, 2)


def test_merged_states_add_their_masses():
    table = verify.read_interface(
        {
            "variables": {"fan": ["off", "low", "high"]},
            "assume": "exact_depth >= 1",
            "states": {"a": {"reads": ["off"], "writes": {"fan": {"off": "b"}}}, "b": {}},
        }
    )
    assert (table.states, table.start) == (("a", "a/low", "a/high"), (1, 0, 0))
    assert "merges states, under the first name: 'a = b'" in table.notes[0]
    assert table.notes[2] == "6 writes left open by exact_depth >= 1: each is taken to change nothing."
    assert [setter[1] for setter in table.setters] == [1, 1, 1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": {"reads": "01"}}, "start 'x', writing '1=1' ends at a state that must read both '01' and '10'"),
        ({"z": {}}, "state 'z': what it reads is open"),
        ({"y": {"writes": {"3": {}}}}, "state 'y': writes: unknown key '3'"),
        ({"y": {"writes": {"1": {"2": "x"}}}}, "writes of variable 1: unknown key '2'"),
        ({"y": {"writes": [["x"]]}}, "1 pair for 2 variables"),
        ({"y": {"writes": {"1": ["v", "?"]}}}, "unknown state 'v'"),
    ],
)
def test_bad_rows(change, message):
    with pytest.raises(verify.InputError, match=message):
        verify.read_interface(CORNER | {"states": CORNER["states"] | change})


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (CORNER | {"assume": "lawful"}, "assume: expected a hypothesis"),
        ({"variables": 40, "assume": "exact_depth >= 9", "states": {"x": {"reads": "0" * 40}}}, "past the limit"),
        ({"variables": 1, "states": {"x": {"reads": "0", "writes": [["x", "?"]]}}}, 'only a table that has "assume"'),
    ],
)
def test_bad_hypotheses(model, message):
    with pytest.raises(verify.InputError, match=message):
        verify.read_interface(model)
