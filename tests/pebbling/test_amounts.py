"""Sizes with units, costs that are not whole, and orders that are given as ranks."""

import json
import pickle
import random
from decimal import Decimal
from fractions import Fraction

import pytest
from jsonschema import Draft202012Validator

import verify
from tests.checker.tampering import altered, places
from tests.files.running import output
from verify.reading.amounts import read_cost, read_size
from verify.schemas import schema

EDGES = [["in", "a"], ["in", "b"], ["a", "c"], ["b", "c"], ["c", "d"], ["a", "e"], ["d", "e"], ["in", "d"]]
PAIR = {"edges": [["a", "b"]]}


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("8M", 8 * 10**6),
        ("8 MB", 8 * 10**6),
        ("8mb", 8 * 10**6),
        ("8MiB", 2**23),
        ("8Mi", 2**23),
        ("1.5k", 1500),
        ("1.5\u00a0KiB", 1536),
        ("2T", 2 * 10**12),
        ("512B", 512),
        ("1e3", 1000),
        ("1e3k", 10**6),
        ("0.1KiB", 103),
    ],
)
def test_a_size_may_have_a_unit(text, size):
    assert read_size(text) == size


@pytest.mark.parametrize("text", ["1.5", "1.5B", "1.0001k", "8X", "8 tokens", "-1k", "-0.1KiB", "k", "8 M B"])
def test_other_sizes_are_refused(text):
    with pytest.raises(verify.InputError):
        read_size(text)


@pytest.mark.parametrize("text", ["5m", "3s", "2MB", "-0.5", "nan", "inf"])
def test_other_costs_are_refused(text):
    with pytest.raises(verify.InputError):
        read_cost(text, 2**63)


def test_room_is_rounded_down_and_a_value_up():
    dag = PAIR | {"sizes": {"a": 0, "b": "0.1KiB"}}
    result = verify.frontier(dag, "0.1KiB", weighted=True)
    assert (result.status, result.least_context.value) == ("infeasible", 103)
    assert "rounded up" in result.notes[0]


def test_units_serve_in_flags_ranges_and_tables(tmp_path):
    (table := tmp_path / "tasks.csv").write_text("task;depends on;size;cost\na;;1,5 kB;\nb;a;2k;0,25\n")
    rows = json.loads(output("frontier --context 3k..4k:0.5k --memory 1M --weighted --json", table))["rows"]
    assert [(row["parameters"]["context"], row["lower"]) for row in rows] == [
        ("3000", None),
        ("3500", {"calls": "1/4", "transfers": 3500}),
        ("4000", {"calls": "1/4", "transfers": 3500}),
    ]
    (weights := tmp_path / "weights.csv").write_text("node,size,cost\na,1.250k,1\nb,1KiB,1.250\n")
    assert verify.frontier(PAIR, "1M", weights=weights).costs == [(Fraction(5, 4), 2274)]


def weighted(seed, unit):
    rng = random.Random(seed)
    sizes = {name: rng.randint(1, 3) for name in ("in", *"abcde")}
    return {"edges": EDGES, "sizes": sizes, "costs": {name: rng.randint(1, 300) * unit for name in "abcde"}}


@pytest.mark.parametrize(("seed", "unit"), list(enumerate([Decimal("0.01"), Fraction(1, 3), Decimal("1e-9")] * 2)))
def test_scaled_costs_give_the_scaled_answers(seed, unit):
    whole, fine, unit = weighted(seed, 1), weighted(seed, unit), Fraction(unit)
    rules = {"context": verify.capacity(whole, weighted=True).value, "weighted": True, "recheck": "always"}
    expected = verify.replay(whole, list("bacdae"), call_price=unit, **rules)
    found = verify.replay(fine, list("bacdae"), call_price=1, **rules)
    assert found.checked
    assert found.comparison.costs == [(calls * unit, transfers) for calls, transfers in expected.comparison.costs]
    assert found.comparison.to_json()["cheapest"]["cost"] == expected.comparison.to_json()["cheapest"]["cost"]
    assert (found.calls, found.gap.calls.lower) == (expected.calls * unit, expected.gap.calls.lower * unit)
    assert verify.capacity(fine, weighted=True, recheck="always").schedule.calls.denominator <= unit.denominator
    Draft202012Validator(schema("certificate")).validate(json.loads(json.dumps(found.certificate())))


def test_decimal_costs_print_as_decimals_and_run():
    dag = {"edges": [["a", "b"], ["b", "c"]], "costs": {"b": 0.1, "c": "1200.2"}}
    assert "1,200.3 calls and 2 transfers" in str(result := verify.frontier(dag, 2, weighted=True))
    assert pickle.loads(pickle.dumps(result.costs)) == [(Fraction(12003, 10), 2)]
    run = verify.run(dag, oracle=lambda node, inputs: 0, context=2, weighted=True, values={"a": 0})
    assert "1,200.3 calls" in str(run)
    assert verify.check(json.loads(json.dumps(run.certificate()))).accepted
    Draft202012Validator(schema("run")).validate(run.to_json())


def test_the_checker_rejects_other_calls():
    certificate = verify.replay(weighted(0, Fraction(1, 8)), list("bacdae"), 9, weighted=True).certificate()
    stated = [place for place in places(certificate) if "calls" in place[-2:] and place[0] != "proof"]
    assert verify.check(certificate).complete
    assert len(stated) > 5
    for place in stated:
        for wrong in ("1/8", "1/16", "2/1", 0.125):
            assert not verify.check(altered(certificate, place, wrong)).accepted, place


def test_costs_too_fine_to_add_up_are_refused():
    with pytest.raises(verify.InputError, match="round the costs to 15 decimal places"):
        verify.capacity(PAIR | {"costs": {"a": 1000, "b": 1e-20}}, weighted=True)


@pytest.mark.parametrize("form", ["json", "dot"])
def test_models_shows_every_weight(tmp_path, form):
    (given := tmp_path / "given.dot").write_text('digraph { a [size="2k", cost=0.25]; b [size="big"]; a -> b }')
    shown = json.loads(output("models --json", given))
    assert (shown["sizes"], shown["costs"]) == ({"a": 2000, "b": "big"}, {"a": "0.25"})
    assert "shown as written" in shown["notes"][0]
    (again := tmp_path / f"again.{form}").write_text(output(f"models --as {form}", given))
    assert verify.read_dag(again).to_json() == verify.read_dag(given).to_json()


def test_an_order_may_be_ranks(tmp_path):
    dag = {"edges": [["in", "order"], ["in", "load in"], ["order", "z"], ["load in", "z"]]}
    ranks = {"z": 10, "order": 2.5, "load in": -1, "in": -2}
    (saved := tmp_path / "ranks.json").write_text(json.dumps(ranks, indent=1))
    for given in (ranks, saved, {"order": ranks}):
        assert verify.replay(dag, given, 3).schedule.order == ("load in", "order", "z")
    assert "negate them" in verify.replay(dag, {node: -rank for node, rank in ranks.items()}, 3).notes[0]
    assert "equal rank" in verify.replay(dag, ranks | {"order": -1}, 3).notes[0]
    with pytest.raises(verify.InputError, match="the rank of 'z' is 'last'"):
        verify.replay(dag, ranks | {"z": "last"}, 3)


@pytest.mark.parametrize("stats", [False, True])
def test_the_order_of_dask_is_read(stats):
    order = pytest.importorskip("dask.order").order
    tasks = {("x", 0): 1, ("y", 0): (abs, ("x", 0)), ("y", 1): (abs, ("x", 0)), "z": (max, ("y", 0), ("y", 1))}
    edges = [(need, task) for task, call in tasks.items() if call != 1 for need in call[1:]]
    result = verify.replay({"edges": edges}, order(tasks, return_stats=stats), 3)
    assert (result.legal, result.calls) == (True, 3)
