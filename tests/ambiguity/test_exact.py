"""Domains, and `--exact` against brute force."""

import _thread
import enum
import itertools
import random
import re
import threading
from fractions import Fraction
from typing import Annotated, Any, Literal

import pytest
from pydantic import AfterValidator, AliasPath, BaseModel, Field, WithJsonSchema, create_model
from pydantic.json_schema import SkipJsonSchema

import verify
from tests.ambiguity.bench import troubles
from verify.ambiguity.children.models import Accepted
from verify.ambiguity.inputs.domains import HUGE, OpenDomain, domain_of
from verify.ambiguity.inputs.schemas import Schema
from verify.ambiguity.values import identity


class Colour(enum.Enum):
    RED = "red"
    GREEN = "green"


class Box(BaseModel):
    wide: bool
    lid: Colour | None = Field(None, alias="top")


class Chain(BaseModel):
    rest: "Chain | None"


class Hidden(BaseModel, json_schema_extra={"enum": [{}]}):
    debug: SkipJsonSchema[bool] = False


class Loose(BaseModel, regex_engine="python-re"):
    code: str = Field(pattern="^[ab]$")


def model_of(kind):
    return create_model("Input", x=(kind, ...))


def domain_for(model):
    return domain_of(Schema(model.model_json_schema(schema_generator=Accepted)))


@pytest.mark.parametrize(
    ("kind", "size"),
    [
        (Annotated[int, Field(gt=-2, lt=3)], 4),
        (Annotated[int, Field(ge=-7, le=10, multiple_of=5)], 4),
        (Annotated[float, Field(gt=0, le=1, multiple_of=0.25)], 4),
        (Literal[1, "a", None] | bool, 5),
        (Box, 2 * 4),
        (tuple[bool, Colour, Literal[7]], 4),
        (Annotated[list[Colour], Field(min_length=1, max_length=3)], 2 + 4 + 8),
        (set[Literal[1, 2, 3]], 1 + 3 + 6 + 6),
        (dict[Colour, bool], 9),
        (Annotated[str, Field(pattern="^(ab|c)[1-3x]?$")], 10),
        (Annotated[int, AfterValidator(int), Field(ge=0, le=2)], 3),
        (Literal[1, 2] | SkipJsonSchema[None], 3),
        (Hidden, 3),
        (Loose, 4),
        (enum.Flag("Rights", "READ WRITE"), 4),
    ],
)
def test_a_finite_domain_is_listed_in_full(kind, size):
    model = model_of(kind)
    domain = domain_for(model)
    values = list(domain.values())
    assert domain.size == len(values) == len(set(map(identity, values))) == size
    for value in values:
        model.model_validate(value)


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        (Annotated[int, Field(ge=0)], "Input.x has no upper bound"),
        (Annotated[float, Field(ge=0, le=1)], "a real number"),
        (Annotated[str, Field(pattern="[ab]")], "text of any length"),
        (Annotated[str, Field(pattern=r"^\d$")], "text of any length"),
        (Annotated[str, Field(pattern="^[[:alpha:]]?$")], "text of any length"),
        (list[bool], "a list of any length"),
        (dict[str, bool], "any keys"),
        (Any, "anything"),
        (Chain, "nests without end"),
        (Annotated[int, Field(json_schema_extra={"enum": [1, 2]})], "no lower bound"),
        (Annotated[int, WithJsonSchema({"const": 1})], "no lower bound"),
        (enum.IntFlag("Bits", "LOW HIGH"), "no lower bound"),
        (Annotated[str, Field(pattern=re.compile("^[ab]$", re.IGNORECASE))], "text of any length"),
        (Annotated[bool, Field(validation_alias=AliasPath("outer", "inner"))], "anything"),
    ],
)
def test_an_open_domain_names_its_field(kind, cause):
    with pytest.raises(OpenDomain, match=cause):
        domain_for(model_of(kind))


def test_a_repeat_of_nothing_may_exceed_the_length():
    texts = domain_for(model_of(Annotated[str, Field(pattern="^(a?){3}$", max_length=2)])).values()
    assert {"", "a", "aa"} <= {value["x"] for value in texts}


def test_a_large_domain_is_refused_with_its_size(bench):
    assert domain_for(model_of(Annotated[str, Field(max_length=10**9)])).size == HUGE
    bench.contract("n: int = Field(ge=1, le=10**6)\nflag: bool")
    with pytest.raises(verify.InputError, match="the schema allows 2,000,000"):
        bench.diff(bench.builds("n", "n"), exact=True)


@pytest.mark.parametrize("seed", range(2))
def test_exact_answers_agree_with_brute_force(bench, seed):
    rng = random.Random(seed)
    fields = """
        n: int = Field(ge=-4, le=12)
        k: int = Field(ge=0, le=5)
        c: Literal["p", "qq"]

        @model_validator(mode="after")
        def check(self):
            assert self.n != 2 * self.k
            return self
    """
    bench.contract(fields)
    tests = ["n == {0}", "n > {0} and c == 'p'", "n < k", "(n + k) % 4 == {0} % 4", "k == 3 and n <= {0}"]
    values = [f"{rng.randint(1, 2)} * ({rng.choice(tests).format(rng.randint(0, 9))})" for _ in range(4)]
    weights = dict(zip("abcd", rng.choices([1, 2, Fraction(1, 3)], k=4), strict=True))
    result = bench.diff(bench.builds(*values), exact=True, weights=weights)

    domain = [{"n": n, "k": k, "c": c} for n in range(-4, 13) for k in range(6) for c in ("p", "qq") if n != 2 * k]
    rows = [(x, {name: eval(value, dict(x)) for name, value in zip("abcd", values, strict=True)}) for x in domain]
    pairs = {(a, b): weights[a] * weights[b] for a, b in itertools.combinations("abcd", 2)}
    cost = sum(weight for _, row in rows for (a, b), weight in pairs.items() if row[a] != row[b])
    assert (result.status, result.pool.inputs) == ("exact", len(domain))
    assert result.ambiguity == Fraction(cost) / sum(pairs.values()) / len(domain)

    members = {}
    for x, row in rows:
        groups = tuple(sorted({tuple(name for name in row if row[name] == value) for value in row.values()}))
        members.setdefault(groups, []).append(x)
    members.pop((tuple("abcd"),), None)
    assert {split.groups for split in result.splits} == members.keys()
    for groups, inputs in members.items():
        splits = [split for split in result.splits if split.groups == groups]
        assert sum(split.inputs for split in splits) == len(inputs)
        assert min(inputs, key=lambda x: (len(x["c"]), abs(x["n"]), x["n"] < 0, x["k"])) in [s.witness for s in splits]
    for split in result.splits:
        if text := split.condition or split.only_when:
            assert sum(eval(text, dict(x)) for x in members[split.groups]) >= split.inputs
        for x, row in rows if split.condition else ():
            if eval(split.condition, dict(x)):
                assert all(row[a] != row[b] for g, h in itertools.combinations(split.groups, 2) for a in g for b in h)


def test_two_causes_between_two_builds_are_two_splits(bench, unrepeated):
    bench.contract("n: int = Field(ge=0, le=40)\nk: int = Field(ge=0, le=9)")
    result = bench.diff(bench.builds("0", "+(n == 30 or (k > 6 and (n + k) % 3 == 0))"), exact=True)
    assert [(split.condition, split.only_when) for split in result.splits] == [(None, "k >= 7"), ("n == 30", None)]


def test_a_cause_of_its_own_is_not_taken_for_its_neighbours_at_once(bench, unrepeated):
    bench.contract("n: int = Field(ge=0, le=9)")
    result = bench.diff(bench.builds("0", "+(n in (4, 5))", "2 * (n in (5, 6))"))
    assert sorted(split.condition for split in result.splits) == ["n == 4", "n == 5", "n == 6"]
    assert "--exact runs them all" in str(result)


def test_two_causes_that_meet_in_one_answer_make_no_third(bench, unrepeated):
    bench.contract("n: int = Field(ge=0, le=9)\nk: int = Field(ge=0, le=9)")
    result = bench.diff(bench.builds("0", "+(n == 4)", "+(k == 7)"))
    assert sorted(split.inputs for split in result.splits) == [9, 10]
    assert [overlap.witness for split in result.splits for overlap in split.overlaps] == [{"n": 4, "k": 7}]


def test_an_unsteady_build_makes_nothing_exact(bench):
    bench.contract("n: int = Field(ge=0, le=9)")
    result = bench.diff(bench.builds("n", "n or hash('a')"), exact=True)
    assert (result.status, result._exit_code, troubles(result)) == ("partial", 3, {("b", "unsteady"): 1})
    assert "exact" not in result.to_json()


def test_a_hang_that_does_not_recur_makes_nothing_exact(bench):
    bench.contract("n: int = Field(ge=0, le=2)")
    tired = bench.python("b", before="import time; calls = []", first="calls.append(n); calls[2:] and time.sleep(60)")
    result = bench.diff([bench.python("a"), tired], exact=True, call_timeout="1/2")
    assert (result.status, troubles(result)) == ("partial", {("b", "hang"): 1, ("b", "unsteady"): 2})


def test_a_short_timeout_turns_no_slow_call_into_a_hang_of_an_exact_run(bench, monkeypatch):
    monkeypatch.setattr("verify.ambiguity.questions.carry_out", lambda request, *rest: request.call_seconds)
    assert [bench.diff(bench.builds("n", "n"), timeout=10, exact=exact) for exact in (False, True)] == [2, 5]


def test_a_split_outside_the_listed_domain_makes_nothing_exact(bench, unrepeated):
    fields = """
        n: SkipJsonSchema[None] | Annotated[Literal["eu", "us"], pydantic.BeforeValidator(str.lower)]
        t: float = Field(ge=1, le=1)
    """
    examples = [{"input": {"n": n, "t": 1.0}} for n in (None, "US", "EU")]
    bench.contract(fields, before="import pydantic\nfrom pydantic.json_schema import SkipJsonSchema", examples=examples)
    result = bench.diff(bench.builds("0", "+(n in (None, 'EU'))"), exact=True, max_ambiguity="1/2")
    assert (result.status, result.ambiguity, result.gate.verdict) == ("partial", Fraction(1, 3), "undecided")
    assert "disagree on example:3" in result.reason


def test_a_stopped_enumeration_gives_bounds(bench):
    bench.contract("n: int = Field(ge=1, le=1000)")
    stuck = bench.python("b", "n % 100", "import time", first="n == 500 and time.sleep(60)")

    def interrupt(text):
        if text.startswith("400 of"):
            threading.Timer(0.5, _thread.interrupt_main).start()

    with pytest.raises(verify.Interrupted) as stop:
        bench.diff([bench.python("a"), stuck], exact=True, max_ambiguity="1/2", progress=interrupt)
    result = stop.value.result
    assert (result.status, result.gate.verdict) == ("partial", "undecided")
    assert result.bounds == (Fraction(400, 1000), Fraction(901, 1000))
    assert troubles(result) == {("b", "unfinished"): 0}


def test_inputs_that_crash_a_validator_are_counted(bench):
    fields = """
        n: int = Field(ge=0, le=5)
        @model_validator(mode="after")
        def odd(self):
            assert self.n != 5
            1 / (self.n % 3)
            return self
    """
    bench.contract(fields)
    result = bench.diff(builds := bench.builds("n", "n"), exact=True)
    detail = "ZeroDivisionError: division by zero"
    assert result.pool.inputs == 3
    assert result.to_json()["validator_crashes"] == {"inputs": 2, "detail": detail, "example": {"n": 0}}
    assert "a validator crashed on 2 inputs" in str(result)
    assert (result.status, result._exit_code, result.to_json().get("exact")) == ("partial", 3, None)
    with pytest.raises(verify.InputError, match=f"accepts; a validator crashed on 1 input, as with {detail}"):
        bench.on([3], builds)


def test_a_huge_integer_in_a_pool_is_refused_before_it_is_converted(bench):
    pool = bench.write("pool.jsonl", '{"n": 1}\n{"n": ' + "9" * 900_000 + "}")
    with pytest.raises(verify.InputError, match="line 2: a number may have 100,000 digits at most"):
        bench.diff(bench.builds("n", "n"), pool=pool)
