"""The nineteen faults of `symbola diff` 0.1.1, by their numbers in the notes on it."""

import json
import math
from fractions import Fraction

import pytest

import verify
from tests.ambiguity.bench import is_gone, needs_posix, troubles
from verify.ambiguity import intervals
from verify.ambiguity.outcomes import Outcome, difference

EXAMPLE = {"input": {"n": 1}, "output": {"v": 1}}
SMALL = {"mutations": 30, "schema_cases": 40, "search": 30}


def test_01_builds_keep_their_own_helpers(bench, unexplained, unrepeated):
    for name in "ab":
        bench.write(f"{name}/helper.py", f"NAME = {name!r}")
    result = bench.on([1, 2], [bench.python(name, "helper.NAME", "import helper") for name in "ab"], max_ambiguity=0)
    assert (result.ambiguity, result.gate.verdict) == (1, "exceeded")


@needs_posix
def test_02_a_death_costs_only_its_own_input(bench, unexplained):
    builds = [
        bench.python("a"),
        bench.shell("slowly", first='[ "$n" = 3 ] && { exec >&-; sleep 0.05; exit 1; }'),
        bench.shell("after", first="""[ "$n" = 4 ] && { echo '{"output": {"v": 4}}'; exit 1; }"""),
        bench.python("abrupt", before="import os", first="n == 5 and os._exit(7)"),
    ]
    result = bench.on(range(10), builds)
    assert troubles(result) == {("slowly", "death"): 1, ("after", "restart"): 0, ("abrupt", "death"): 1}
    assert sorted(split.witness["n"] for split in result.splits) == [3, 5]


@needs_posix
def test_03_a_banner_shifts_no_reply(bench):
    builds = [
        bench.python("a", before="print('loading')"),
        bench.shell("b", """echo 'version 1'; echo '{"level": "info"}'""", first="printf '> '"),
    ]
    result = bench.on(range(5), builds)
    assert (result.ambiguity, troubles(result)) == (0, {("a", "printing"): 0, ("b", "printing"): 0})
    assert "printed 'version 1'" in str(result)


def test_04_a_gate_passes_only_on_agreement_that_was_seen(bench, unrepeated):
    with pytest.raises(verify.InputError, match="two builds besides the reference"):
        bench.on([1], bench.builds("n", "n"), reference="a", max_ambiguity=1)
    with pytest.raises(verify.InputError, match="no build gave an output"):
        bench.on([1], bench.builds("typo", "typo"), max_ambiguity=1)
    lazy = bench.on(range(4), bench.builds(*["n and __import__('nowhere')"] * 2), max_ambiguity="1/5")
    assert (lazy.ambiguity, lazy.gate.verdict) == (0, "undecided")
    bench.contract(output="v: int")
    with pytest.raises(verify.InputError, match=r"no build answered any input: a .* schema refuses"):
        bench.on([1], bench.builds("'x'", "'y'"), max_ambiguity=1)
    result = bench.on(range(4), bench.builds("n or 'x'", "n or 'y'"), max_ambiguity="1/5")
    assert (result.ambiguity, result.gate.verdict, result._exit_code) == (0, "undecided", 3)


def test_05_numbers_compare_as_they_should(bench, unexplained, unrepeated):
    values = "[float('nan'), 10**12, 1.0, float('inf')][n]", "[float('nan'), 10**12 + 1, 1 + 1e-12, None][n]"
    result = bench.on(range(4), bench.builds(*values))
    assert result.ambiguity == Fraction(1, 2)
    json.dumps(result.to_json(), allow_nan=False)
    near = bench.on([1], bench.builds("1.0", "1 + 1e-12", "2.0"))
    assert near.behaviours.classes == near.splits[0].groups == (("a", "b"), ("c",))


def test_06_a_missing_program_crashes_and_a_subclass_agrees(bench, unexplained, unrepeated):
    builds = [
        bench.python("a", first="raise ValueError"),
        bench.python("b", before="class Bad(ValueError): pass", first="raise Bad"),
        bench.program("c", "", ["no-such-program", "x"]),
    ]
    result = bench.on([1], builds)
    assert (result.distances["a", "b"], result.tiers, troubles(result)) == (0, {"crash": 2}, {("c", "load"): 1})


def test_07_a_random_build_is_named_and_costs_only_its_random_inputs(bench, unexplained):
    path = bench.python("coin", "random.random() if n < 3 else n", "import random")
    result = bench.on(range(10), {"x": path, "y": path, "steady": bench.python("steady")})
    assert troubles(result) == {("x", "unsteady"): 3, ("y", "unsteady"): 3}
    assert result.distances["x", "y"] == result.distances["x", "steady"] == Fraction(3, 10)


@needs_posix
def test_08_a_hang_costs_one_deadline_and_leaves_no_process(bench, unexplained):
    pids = bench.folder / "pids"
    builds = [
        bench.python("a"),
        bench.python(
            "spins", before="import os", first=f"while n == 0: print(os.getpid(), file=open('{pids}', 'a')); 9**9**9"
        ),
        bench.shell("sleeps", first=f'[ "$n" = 0 ] && {{ sleep 60 & echo $! >> {pids}; wait; }}'),
    ]
    result = bench.on([1, 0, 2], builds, call_timeout=1)
    assert troubles(result) == {("spins", "hang"): 1, ("sleeps", "hang"): 1}
    assert [is_gone(int(pid)) for pid in pids.read_text().split()] == [True, True]


def test_09_an_exit_or_a_failed_import_is_named(bench, unexplained, command, unrepeated):
    a, quits = bench.python("a"), bench.python("quits", before="import sys", first="n == 2 and sys.exit(0)")
    broken = bench.python("broken", before="import nowhere")
    assert troubles(bench.on(range(4), [a, quits, broken])) == {("quits", "exit"): 1, ("broken", "load"): 4}
    done = command("diff", bench.home, a, broken, "--pool", "pool.jsonl", "--pool-only", "--max-ambiguity", 1)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "only a answered any input: broken failed to import: ModuleNotFoundError" in done.stderr


def test_10_bad_pools_and_weights_are_refused_by_place(bench):
    builds = bench.builds("n", "n")
    with pytest.raises(verify.InputError, match=r"bad.jsonl: line 3, column 7: not valid JSON"):
        bench.diff(builds, pool=bench.write("bad.jsonl", '{"n": 1}\n\n{"n": }\n'))
    with pytest.raises(verify.InputError, match=r"empty.jsonl: holds no input"):
        bench.diff(builds, realistic=bench.write("empty.jsonl", ""))
    with pytest.raises(verify.InputError, match="weight of a: -1 is negative"):
        bench.diff(builds, weights={"a": -1})


def test_11_unknown_keys_are_ignored(bench, unrepeated):
    bench.contract(manifest="novelty = 1\n[future]\nx = 2", examples=[EXAMPLE])
    bench.write("pack/symbolon-pack.toml", "")
    obligation = 'id = "o"\nstatus = "open"\nabout = ["thing"]\nchecks = ["thing#example:1"]'
    bench.write("pack/obligations.toml", f"[[obligation]]\n{obligation}")
    report = bench.on([1, 2], bench.builds("n", "n + (n == 1)")).to_json()
    assert report["ambiguity_map"] == {"obligations": {"o": {"status": "open", "inputs": 1}}, "untraced": 0}


def test_12_the_estimate_without_search_stands_beside_the_usual_one(bench, unexplained, unrepeated):
    bench.contract(examples=[EXAMPLE])
    builds = bench.builds("n", "min(n, 1000)")
    plain, sought = (bench.diff(builds, **SMALL | {"search": search}) for search in (0, 100))
    assert sought.ambiguity > plain.ambiguity
    assert sought.without_search == plain.pool
    assert "without search" in str(sought)


def test_13_rare_splits_are_found_from_the_schema_and_the_constants(bench, unrepeated):
    bench.contract("n: int = Field(ge=-70000, le=10**7)\ns: str = 'x'", examples=[EXAMPLE])
    builds = bench.builds(
        "0", "+(n == 60 * 60 * 24)", "+(n < 1 - 7e4)", "+(x.get('s') == '')", "+(x.get('s') == 'N/A')"
    )
    witnesses = [split.witness for split in bench.diff(builds, mutations=0, search=0, schema_cases=150).splits]
    assert sorted(witnesses, key=str) == [{"n": -70000}, {"n": 0, "s": ""}, {"n": 0, "s": "N/A"}, {"n": 86400}]


def test_13_a_boundary_in_a_computed_value_is_found_by_bisection(bench, unrepeated):
    bench.contract("n: int = Field(ge=0, le=10**6)", "v: bool", examples=[EXAMPLE])
    result = bench.diff(bench.builds("7 * n + 3 > 864195", "7 * n + 3 >= 864195"), **SMALL)
    assert [split.witness for split in result.splits] == [{"n": 123456}]


def test_14_the_order_of_arguments_changes_no_figure(bench, unrepeated):
    properties = """
        from hypothesis import given, strategies as st

        @given(st.integers(0, 500))
        def test_small(impl, n):
            assert impl({"n": n}).v < 50
            impl({"n": impl({"n": n}).v + 1000})
    """
    bench.contract(properties=properties)
    builds = bench.builds("n", "n % 50", "n % 49")
    one, other = (bench.diff(order, property_cases=20, **SMALL) for order in (builds, builds[::-1]))
    assert one.pool.by_how["property"] >= 20
    assert one.to_json()["rao"] == other.to_json()["rao"]
    assert [(s.inputs, s.witness) for s in one.splits] == [(s.inputs, s.witness) for s in other.splits]
    assert one.distances["a", "c"] == other.distances["c", "a"]


def test_15_the_bootstrap_draws_no_index_in_python(bench, unexplained, monkeypatch, unrepeated):
    """Its speed is for the benchmark to measure."""
    monkeypatch.delattr(intervals.random.Random, "randrange")
    low, high = bench.on(range(2000), bench.builds("n", "n + (n % 4 == 0)")).pool.interval
    assert 0.22 < low < 0.25 < high < 0.28


def test_16_one_cause_is_one_split_traced_by_its_witness(unrepeated):
    result = verify.diff("refund", schema_cases=100)
    assert {split.obligations: split.condition for split in result.splits if split.witness["days_ahead"] != 1} == {
        ("refund.too-late",): "days_ahead == 0",
        ("refund.full",): "days_ahead == 14",
    }
    assert [split.obligations for split in result.splits if split.witness["days_ahead"] == 1] == [("refund.half",)]
    assert all(len(split.origins) > 1 for split in result.splits)
    assert sum(split.share for split in result.splits) == 1
    assert sum(split.inputs for split in result.splits) == result.pool.disagreeing


def test_17_numbers_and_keys_shrink(bench, unrepeated):
    bench.contract("n: int\nt: float\nm: dict[str, int]")
    pool = bench.lines("pool.jsonl", [{"n": 3664, "t": -77.31, "m": {"first": 3, "second": 91, "third": 4}}])
    builds = bench.builds("0", "+(n * 3 > 2999 and t * 8 <= -21 and any(v * v > 70 for v in m.values()))")
    [split] = bench.diff(builds, pool=pool, pool_only=True).splits
    assert split.witness == {"n": 1000, "t": -2.625, "m": {"": 9}}


def test_18_opposite_orders_differ_in_value_and_few_builds_show_few_bits(bench, unexplained, unrepeated):
    def tier(a, b):
        return difference(Outcome("output", {"v": a}), Outcome("output", {"v": b}), 1e-9).tier

    tied = [{"k": 1, "id": "b"}, {"k": 1, "id": "c"}, {"k": 2, "id": "a"}, {"k": 2, "id": "d"}]
    assert tier([1, 2, 10], [10, 2, 1]) == tier(tied, tied[2:] + tied[:2]) == "value"
    assert tier([1, 2, 10], [2, 10, 1]) == tier(["a  b", "C"], [" A b", "c"]) == "format"
    result = bench.on([1], bench.builds(*"1234"))
    assert result.to_json()["behaviours"]["shannon_bits"] == math.log2(4)
    assert "8.5" not in str(result)


def test_19_the_floor_is_true_under_unequal_weights(bench, unexplained, unrepeated):
    result = bench.on([1], bench.builds("0", "1"), weights={"a": 3})
    assert (result.ambiguity, result.floor) == (1, Fraction(1, 4))


def test_19_the_floor_allows_for_an_error_that_agrees_with_two_others(bench, unexplained, unrepeated):
    classes = {"a": "Bad = ValueError", "b": "class Bad(Exception): pass", "c": "class Bad(ValueError): pass"}
    builds = [bench.python(name, before=text, first="raise Bad") for name, text in classes.items()]
    result = bench.on([1], builds, reference="c")
    assert (result.ambiguity, result.pool.to_reference, result.floor) == (1, {"a": 0, "b": 0}, 0)
