"""Builds that differ only where a derived quantity equals a constant, and the figure on symbola's pool."""

import random
import sys

import pytest

import verify
from verify.ambiguity.inputs.symbola import edited

slow = pytest.mark.slow
FIELDS = """a: int = Field(ge=1, le=50_000)
b: int = Field(ge=1, le=2000)
c: int
rate: float
express: bool
note: str
xs: list[Annotated[int, Field(ge=0, le=100)]]
"""
EXAMPLE = {"input": {"a": 500, "b": 8, "c": 3, "rate": 0.5, "express": False, "note": "hi", "xs": [4, 7, 9]}}
# A quantity, its constant, and a further condition. The first ones are guessed too, in a build that tells nothing.
GUESSED = [
    ("a + b", 41_234, "True"),
    ("a - b", 777, "True"),
    ("len(note)", 4096, "True"),
    ("sum(xs)", 237, "True"),
    ("len(note) + len(xs)", 91, "True"),
    ("a * b", 86_400, "True"),
    ("a + b - c", 70_001, "True"),
    ("a + 10 * b", 61_234, "True"),
]
FOLLOWED = [
    ("3 * a + 5 * b", 100_003, "True"),
    ("a + b", 41_234, "express"),
    ("a - b", 777, "c + len(note) == 123_456"),
    ("sum(xs)", 1717, "True"),
    ("a // 100 + b // 7", 611, "True"),
    ("rate + c", 1234.25, "True"),
    ("a * b + c", 987_654_321, "True"),
    ("(a + b) % 9973", 4321, "True"),
]
COMMAND = """import json, sys
for line in sys.stdin:
    globals().update(json.loads(line))
    print(json.dumps({"output": {"v": %s}}), flush=True)
"""


def some(cases, quick):
    return [
        pytest.param(*case, marks=[slow] * (k != quick), id=" ".join(map(str, case))) for k, case in enumerate(cases)
    ]


@pytest.mark.parametrize(("quantity", "constant", "also"), some(GUESSED + FOLLOWED, 10))
@pytest.mark.usefixtures("unrepeated", "unexplained")
def test_a_comparison_in_python_is_followed_to_its_tie(bench, quantity, constant, also):
    bench.contract(FIELDS, examples=[EXAMPLE])
    result = bench.diff(bench.builds("False", f"{quantity} == {constant} and {also}"), mutations=50, schema_cases=50)
    assert result.pool.disagreeing > 0
    assert eval(quantity, dict(result.splits[0].witness)) == constant


@pytest.mark.parametrize(("quantity", "constant", "also"), some(GUESSED[:6], 0))
@pytest.mark.usefixtures("unrepeated", "unexplained")
def test_a_boundary_in_a_command_is_guessed(bench, quantity, constant, also):
    bench.contract(FIELDS, examples=[EXAMPLE])
    words = sys.executable, "impl.py"
    builds = [
        bench.program(n, COMMAND % f"{quantity} {sign} {constant}", words) for n, sign in (("a", ">"), ("b", ">="))
    ]
    result = bench.diff(builds, mutations=50, schema_cases=50)
    assert eval(quantity, dict(result.splits[0].witness)) == constant


@slow
@pytest.mark.parametrize(
    ("hints", "quantity", "condition"),
    [
        ("a: int, b: int", "a + 10 * b - 61_000", "a + 10 * b == 61234"),
        ("a: int, b: int, c: int", "a - b + c", "a - b + c == 234"),
        ("s: str, t: str", "len(s) + len(t) - 100", "len(s) + len(t) == 334"),
        ("xs: list[int]", "sum(xs) - 5000", "sum(xs) == 5234"),
        ("start: date, end: date", "(end - start).days", None),
        ("d: dict[str, int]", "len(d) + 200", "len(d) == 34"),
    ],
)
def test_the_boundary_is_found_in_plain_functions_and_named(bench, hints, quantity, condition):
    text = "".join(f"def {name}({hints}): return {quantity} {sign} 234\n" for name, sign in (("f", ">"), ("g", ">=")))
    path = bench.write("fns.py", "from datetime import date\n" + text)
    result = verify.diff(f"{path}:f", f"{path}:g")
    assert len(result.splits) == 1
    assert condition in (None, result.splits[0].condition)


@slow
def test_the_comparisons_of_a_closure_are_followed():
    def over(limit):
        def check(width: int, height: int, depth: int) -> bool:
            return 2 * (width + height) + 7 * depth == limit

        return check

    assert verify.diff(over(100_003), lambda width, height, depth: False).pool.disagreeing > 0


@slow
def test_a_search_that_finds_nothing_adds_nothing(bench):
    bench.contract("a: int\nb: int")
    result = bench.diff(bench.builds("'xy'[a + b > 900]", "'yx'[a + b <= 900]"))
    assert (result.ambiguity, "search" in result.pool.by_how, result.problems) == (0, False, ())


@pytest.mark.usefixtures("unrepeated", "unexplained")
def test_the_gate_fails_on_symbolas_pool_too(bench):
    bench.contract("n: int = Field(ge=0, le=1999)", examples=[{"input": {"n": n}} for n in (20, 500)])
    result = bench.diff(bench.builds("0", "int(10 <= n < 30)"), max_ambiguity="2%")
    assert result.ambiguity * 100 == 1
    assert result.symbola_pool.ambiguity > 0.05
    assert "schema" not in result.symbola_pool.by_how
    assert (result.gate.verdict, "symbola's pool" in result.gate.reason) == ("exceeded", True)
    assert result.to_json()["symbola_pool"]["rao"]["estimate"] == float(result.symbola_pool.ambiguity)


def test_symbolas_edits_keep_the_shape_and_know_no_schema():
    value, rng = {"n": 7, "words": ["ab"], "flag": False, "none": None}, random.Random(0)
    made = [edited(value, rng) for _ in range(2000)]
    assert value == {"n": 7, "words": ["ab"], "flag": False, "none": None}
    assert {(*each, each["none"]) for each in made} == {(*value, None)}
    assert {-1, 0, 1, 6, 8, 70, 2**31} <= {each["n"] for each in made}
    assert {(), ("ab", "ab"), ("AB",), ("ab ab",), ("a",)} <= {tuple(each["words"]) for each in made}
