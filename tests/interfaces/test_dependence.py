"""What `laws` leads with, against the definitions followed to the letter."""

import copy
import random
import re
from itertools import permutations, product

import networkx as nx
import pytest

import verify
from tests.interfaces import brute
from verify.rendering.report import ROWS, Grid

SIZES = [(2,), (3,), (2, 2), (3, 2), (2, 2, 2), (2, 3, 2), (2, 2, 2, 2)]


def table(seed):
    """A record with a few faults. Each is a rule about two variables, or else a single entry or reading."""
    rng = random.Random(seed)
    sizes = rng.choice(SIZES)
    labels = list(product(*map(range, sizes)))
    model = brute.valued(rng, sizes, n := len(labels) * rng.choice([1, 2, 2]), noise=0)
    model["start"], rows, record = {"s0": "1"}, list(model["states"].values()), copy.deepcopy(model)
    for kind in rng.choices(["hidden", "forced", "entry", "reading"], [4, 4, 1, 1], k=rng.randrange(3)):
        (i, a), (j, b) = rng.choices(writes(model), k=2)
        if kind == "entry":
            rng.choice(rows)["writes"][i][a] = f"s{rng.randrange(n)}"
        elif kind == "reading":
            rng.choice(rows)["reads"][i] = rng.choice([brute.domains(model)[i][a], {"unlisted": "y"}])
        for row, label in zip(rows, labels * 2, strict=False):
            end = row["writes"][i][a]
            if kind == "forced":
                row["writes"][i][a] = after(record, end, (j, b))
            elif kind == "hidden" and label[j] == b:
                row["writes"][i][a] = f"s{(int(end[1:]) + len(labels)) % n}"
    return model


def writes(model):
    return [(i, a) for i, values in enumerate(brute.domains(model)) for a in range(len(values))]


def after(model, x, *word):
    for i, a in word:
        x = model["states"][x]["writes"][i][a]
    return x


def depths(model):
    graph = nx.DiGraph([(x, after(model, x, write)) for x in model["states"] for write in writes(model)])
    return nx.single_source_shortest_path_length(graph, "s0")


def reachable(model):
    return model | {"states": {x: model["states"][x] for x in depths(model)}}


def pairs(model):
    """The states at which one variable affects another, and those at which two do not commute."""
    affecting, swapping, rows = {}, {}, model["states"]
    for x, (one, other) in product(rows, permutations(writes(model), 2)):
        if (i := one[0]) != (j := other[0]):
            if rows[after(model, x, one)]["reads"][j] != rows[x]["reads"][j]:
                affecting.setdefault((f"v{i}", f"v{j}"), set()).add(x)
            if after(model, x, one, other) != after(model, x, other, one):
                swapping.setdefault((f"v{i}", f"v{j}"), set()).add(x)
    return affecting, swapping


def summary(model):
    (affecting, swapping), names = pairs(model), list(model["variables"])
    graph = nx.Graph([*affecting, *swapping, *zip(names, names, strict=True)])
    groups = sorted(tuple(sorted(part)) for part in nx.connected_components(graph))
    return {i: tuple(j for j in names if (i, j) in affecting) for i in names}, tuple(groups)


def merged(model):
    """Two states are apart if they read differently, or if a write takes them to two that are apart."""
    rows = model["states"]
    alike, before = {(x, y) for x in rows for y in rows if rows[x]["reads"] == rows[y]["reads"]}, None
    while alike != before:
        before = alike
        alike = {it for it in before if all(tuple(after(model, x, w) for x in it) in before for w in writes(model))}
    first = {x: next(y for y in rows if (x, y) in alike) for x in rows}
    states = {
        x: {"reads": rows[x]["reads"], "writes": [[first[y] for y in ends] for ends in rows[x]["writes"]]}
        for x in rows
        if first[x] == x
    }
    return model | {"states": states}


def holds(model):
    return not any(brute.failing_laws(model, x) for x in model["states"])


def live(model, refused=(), default_state=False):
    """The table as a mutable object, whose `refused` entries raise when they have already done harm."""

    class Thing:
        at = "s0"

    def variable(i, values):
        def put(thing, value):
            x, write = thing.at, (i, values.index(value))
            thing.at = after(model, x, write)
            if (x, write) in refused:
                raise ValueError("not now")

        return lambda thing: model["states"][thing.at]["reads"][i], put, values

    variables = {name: variable(i, values) for i, (name, values) in enumerate(model["variables"].items())}
    return verify.Subject(Thing, variables, state=None if default_state else lambda thing: thing.at)


def refusing(seed):
    """A table, the entries that are refused, and the table in which those change nothing."""
    model, rng = table(seed), random.Random(-seed)
    refused = {(rng.choice(list(depths(model))), rng.choice(writes(model))) for _ in range(2)}
    still = copy.deepcopy(model)
    for x, (i, a) in refused:
        still["states"][x]["writes"][i][a] = x
    return model, refused, reachable(still)


def laws(model, **options):
    return verify.laws(model, run_mean=0, **options)


def examples(result):
    return [row for block in result._blocks(ROWS) if isinstance(block, Grid) for row in block.rows]


def test_the_tables_are_of_every_kind():
    models = list(map(table, range(36)))
    assert {(holds(it), holds(merged(it))) for it in models} == {(True, True), (False, True), (False, False)}
    assert any(1 < len(summary(it)[1]) < len(it["variables"]) for it in models)


@pytest.mark.parametrize("seed", range(36))
def test_a_table_and_its_object(seed):
    model = table(seed)
    for given, due in (model, model), (live(model, default_state=seed % 2), reachable(model)):
        result, observed, small = laws(given), laws(given, observed=True), merged(due)
        assert (result.affects, result.groups, result.holds) == (*summary(due), holds(due))
        assert (observed.affects, observed.groups) == summary(small)
        assert result.holds_observably == observed.holds == holds(small)
        assert len(observed.certificate()["proof"]["states"]) == len(small["states"])
        assert verify.check(result.certificate()).complete


@pytest.mark.parametrize("seed", range(36))
def test_each_pair_has_one_example_which_is_true_and_shortest(seed):
    model = reachable(table(seed))
    (affecting, swapping), depth = pairs(model), depths(model)
    due = {(i, "affects", j): states for (i, j), states in affecting.items()}
    due |= {(i, "and", j): xs for (i, j), xs in swapping.items() if i < j and not {(i, j), (j, i)} & set(affecting)}
    report = " ".join(" ".join(row) for row in examples(laws(live(model))))
    found = re.findall(
        r"(v\d) (affects|and) (v\d)(?: do not commute)? (?:on a fresh object|after \[(.*?)\]), (\[.*?\]|\S+ = \S+)",
        report,
    )
    assert sorted(it[:3] for it in found) == sorted(due)

    def word(text):
        named = re.findall(r"v(\d) = ([^;\]]+)", text)
        return [(int(i), list(map(repr, brute.domains(model)[int(i)])).index(value)) for i, value in named]

    for i, verb, j, lead, last in found:
        x, rows, k = after(model, "s0", *word(lead)), model["states"], int(j[1])
        assert len(word(lead)) == min(depth[y] for y in due[i, verb, j])
        if verb == "affects":
            assert rows[after(model, x, *word(last))]["reads"][k] != rows[x]["reads"][k]
        else:
            assert after(model, x, *word(last)) != after(model, x, *word(last)[::-1])


@pytest.mark.parametrize("seed", range(20))
def test_an_ignored_refusal_is_a_write_that_changes_nothing(seed):
    model, refused, still = refusing(seed)
    subject = live(model, refused, default_state=seed % 2)
    result, strict = laws(subject, refusals="ignore"), laws(subject)
    assert (result.affects, result.groups, result.holds) == (*summary(still), holds(still))
    assert (result.holds_observably, result.refusals) == (holds(merged(still)), ())
    assert len(verify.read_interface(subject, refusals="ignore").states) == len(still["states"])
    assert len(strict.refusals) == sum(x in still["states"] for x, _ in refused) > 0
    assert (strict.affects, strict.holds, strict.holds_observably) == (result.affects, False, False)


@pytest.mark.parametrize("seed", range(24))
def test_an_object_that_is_seen_in_part_claims_no_more_than_is_true(seed):
    model = reachable(table(seed))
    subject, (affects, groups) = live(model).with_options(max_states=1), summary(model)
    if holds(merged(model)):
        with pytest.raises(verify.InputError, match="showed no failure so far"):
            laws(subject)
        return
    result = laws(subject)
    assert (result.holds, result.holds_observably, result.violation_rate) == (False, False, None)
    assert result.affects in (None, affects)
    assert result.groups in (None, groups)
    assert all(set(result.affects_at_least[name]) <= set(affects[name]) for name in affects)
    assert "Not all states were seen" in str(result)


@pytest.mark.parametrize(
    "forged",
    [
        {"affects": {"parent": [], "child": []}},
        {"affects": {"parent": ["child"], "child": ["parent"]}},
        {"affects": {"parent": ["child"]}},
        {"affects": None},
        {"affects_at_least": {"parent": ["child"], "child": []}},
        {"groups": [["parent"], ["child"]]},
        {"groups": [["child", "parent"]]},
        {"groups": None},
        {"holds_observably": True},
        {"holds_observably": 0},
        {"unlisted": [{"state": "warn-unset", "variable": "child", "reading": "3"}]},
    ],
    ids=str,
)
def test_a_forged_summary_is_rejected(forged):
    certificate = verify.laws("loggers").certificate()
    assert verify.check(certificate).complete
    assert not verify.check(certificate | forged).accepted
