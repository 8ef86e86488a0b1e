"""Builds and validators that do not keep to their answers, against what was planted in them."""

import re
import sys
from fractions import Fraction

import pytest

from tests.ambiguity.bench import troubles

RATES = {"never": 0, "rare": 0.05, "some": 0.3, "half": 0.5, "most": 0.9, "always": 1}


def dice(bench, name):
    """Code for a build's own `rng`, seeded anew in each of its processes, and a `log` with a line for each call."""
    return f"""
        import os, random, time
        log = open({str(bench.folder / f"{name}.log")!r}, "a", buffering=1)
        print("start", file=log)
        rng = random.Random("{name}" + str(log.tell()))
    """


def straying(bench, name, rate, stray="-1", usual="n"):
    value = f"(({stray}) if rng.random() < {rate} else ({usual}))"
    return bench.python(name, f"(v := {value}, print(n, v, file=log))[0]", dice(bench, name))


def calls(bench, name):
    """Each input's answers in order, as the build itself wrote them down."""
    answers = {}
    for line in (bench.folder / f"{name}.log").read_text().splitlines():
        if line != "start":
            answers.setdefault(int(line.split()[0]), []).append(line.split()[1])
    return answers


def is_near(found, chance, size):
    return abs(found - chance) <= 4 * (chance * (1 - chance) / size) ** 0.5


@pytest.mark.parametrize(
    ("stray", "unsteadiness"),
    [
        ("-1", lambda p: 2 * p * (1 - p)),
        pytest.param("rng.random()", lambda p: 1 - (1 - p) ** 2, marks=pytest.mark.slow),
    ],
)
def test_the_distance_and_the_rate_are_the_planted_ones(bench, unexplained, stray, unsteadiness):
    builds = [bench.python("steady"), *(straying(bench, name, rate, stray) for name, rate in RATES.items())]
    result = bench.on(range(400), builds)
    report = result.to_json()["unsteadiness"]
    for name, rate in RATES.items():
        answers, found = calls(bench, name), result.unsteadiness[name]
        assert result.distances["steady", name] == Fraction(sum(each[0] != str(n) for n, each in answers.items()), 400)
        assert found.rate == Fraction(sum(each[0] != each[1] for each in answers.values()), 400)
        assert is_near(result.distances["steady", name], rate, 400)
        assert found.interval[0] <= unsteadiness(rate) <= found.interval[1] < found.interval[0] + Fraction(14, 100)
        assert found.steady == (not unsteadiness(rate)) == (f"two calls of {name} " not in str(result))
        assert (report[name]["rate"], report[name]["repeated"]) == (float(found.rate), 400)
        assert max(map(len, answers.values())) <= (2 if found.steady else 5)


def test_a_rarely_unsteady_build_is_called_little_more_than_a_steady_one(bench):
    result = bench.on(range(600), [straying(bench, "a", 0), straying(bench, "b", 0.05)])
    steady, unsteady = (sum(map(len, calls(bench, name).values())) for name in "ab")
    assert steady == 1200 < unsteady < 1400
    [split] = result.splits
    assert (split.unsteady, split.condition, split.only_when, split.shrunk) == (("b",), None, None, False)


def test_the_rate_leaves_out_the_inputs_that_are_repeated_for_disagreeing(bench, unexplained, monkeypatch):
    monkeypatch.setattr("verify.ambiguity.repeats._SAMPLE", {"function": 300})
    found = bench.on(range(3000), [bench.python("a"), straying(bench, "b", 0.1)]).unsteadiness["b"]
    assert found.repeated == 300
    assert is_near(found.rate, 0.18, 300)


def test_a_bisection_puts_no_stray_answer_into_the_pool(bench, unexplained):
    bench.contract("n: int = Field(ge=0, le=10**9)", "v: bool")
    builds = [straying(bench, name, 0.1, "False", "True") for name in "ab"]
    result = bench.diff(builds, schema_cases=100, search=900)
    assert result.pool.by_how["search"] > 300
    assert is_near(result.ambiguity, 0.18, result.pool.inputs)


def test_a_real_cause_is_told_from_chance(bench):
    bench.contract("n: int = Field(ge=0, le=199)")
    result = bench.diff([bench.python("a"), straying(bench, "b", 0.05, usual="min(n, 149)")], exact=True)
    assert [(split.condition, split.unsteady) for split in result.splits] == [("n >= 150", ()), (None, ("b",))]
    assert sum(split.share for split in result.splits) == 1


@pytest.mark.parametrize(
    ("kind", "failure"),
    [
        ("death", "os._exit(3)"),
        pytest.param("hang", "time.sleep(60)", marks=pytest.mark.slow),
        ("exit", "os.sys.exit()"),
    ],
)
def test_a_build_that_fails_now_and_then_is_charged_for_its_first_calls(bench, unexplained, kind, failure):
    first = f"fails = rng.random() < 0.08; print(n, fails, file=log); fails and {failure}"
    result = bench.on(range(40), [bench.python("a"), bench.python("b", "n", dice(bench, "b"), first)], call_timeout=0.5)
    answers = calls(bench, "b").values()
    failed, changed = sum(each[0] == "True" for each in answers), sum(each[0] != each[1] for each in answers)
    assert 0 < failed < changed
    assert (result.ambiguity, result.unsteadiness["b"].rate) == (Fraction(failed, 40), Fraction(changed, 40))
    assert troubles(result)["b", kind] == failed


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a pipe does not tell whether the request was read")
def test_a_command_that_dies_in_a_call_is_not_let_off(bench, unexplained):
    bench.contract("n: int = Field(ge=0, le=9)")
    tired = bench.shell("b", "count=0", first='count=$((count + 1)); [ "$count" = 4 ] && exit 1')
    once = bench.shell("c", first="""printf '{"output": {"v": %s}}\\n' "$n"; exit""")
    result = bench.diff([bench.python("a"), tired, once], exact=True)
    assert (result.status, result.distances["a", "b"], result.distances["a", "c"]) == ("partial", Fraction(2, 10), 0)
    assert [found.steady for found in result.unsteadiness.values()] == [True, False, True]


def test_a_hang_that_is_not_repeated_widens_the_rate(bench, unexplained):
    slow = bench.python("b", before="import time", first="n or time.sleep(60)")
    result = bench.on(range(100), [bench.python("a"), slow], call_timeout=0.5)
    a, b = result.unsteadiness.values()
    assert (b.steady, b.repeated, b.skipped, b.rate) == (True, 99, 1, 0)
    assert a.interval[1] < b.interval[1]


def test_one_failed_start_costs_one_input(bench, unexplained):
    second = dice(bench, "b") + "    assert open(log.name).read().count('start') != 2"
    result = bench.on(range(10), [bench.python("a"), bench.python("b", "n", second, "n == 2 and os._exit(1)")])
    assert (result.ambiguity, troubles(result)) == (Fraction(2, 10), {("b", "death"): 2, ("b", "unsteady"): 1})


@pytest.mark.parametrize(
    ("value", "before"),
    [
        ("-1 if rng.random() < 0.03 else n", ""),  # which one repeat of three inputs would hardly show
        ("(seen.append(n), len(seen))[1]", "seen = []"),
        ("(seen.append(n), n + (len(seen) == 20))[1]", "seen = []"),
        ("n", "assert log.tell() > 8"),  # only its first import fails
    ],
)
def test_an_unsteady_build_leaves_nothing_exact_or_proved(bench, unexplained, value, before):
    bench.contract("n: int = Field(ge=0, le=2)")
    builds = [*bench.builds("n", "n"), bench.python("c", value, f"{dice(bench, 'c')}    {before}")]
    result = bench.diff(builds, exact=True, max_ambiguity=1)
    assert (result.status, result.gate.verdict, result.floor) == ("partial", "undecided", 0)
    assert result.reason == "it is not exact, as c answers differently on repeat"
    assert "Chao" not in str(result)


@pytest.mark.parametrize(
    ("model", "body"), [("Input", "assert rng.random() > 0.05"), ("Output", "self.v += rng.random() < 0.05")]
)
def test_an_unsteady_validator_leaves_nothing_exact(bench, unexplained, model, body):
    validator = f"\n@model_validator(mode='after')\ndef vary(self):\n    {body}\n    return self"
    fields = {"Input": "n: int = Field(ge=0, le=5)", "Output": "v: int"}
    fields[model] += validator
    bench.contract(*fields.values(), before="import random; rng = random.Random(0)")
    result = bench.diff(bench.builds("n", "n % 5"), exact=True)
    assert (result.status, troubles(result)) == ("partial", {})
    assert [each["model"] for each in result.to_json()["unsteady_validators"]] == [model]
    assert f"the contract's {model} judged" in str(result)
    assert (result.floor == 0) == (model == "Output")


def test_a_gate_needs_evidence(bench, unexplained):
    def verdict(builds, limit, **options):
        return bench.diff(builds, max_ambiguity=limit, mutations=0, search=0, **options).gate.verdict

    same = bench.builds("n", "n")
    assert [verdict(same, "1%", schema_cases=cases) for cases in (5, 100)] == ["undecided", "passed"]
    lucky = [same[0], straying(bench, "c", 0.01)]
    assert [verdict(lucky, limit, schema_cases=400) for limit in ("2%", "5%")] == ["undecided", "passed"]
    bench.contract("n: int = Field(ge=0, le=4)")
    assert verdict(same, 0) == "passed"


@pytest.mark.parametrize("other", ["n", "-1"])
def test_no_printed_interval_is_a_point(bench, unexplained, other):
    result = bench.on([1, 2], bench.builds("n", other), realistic=bench.lines("real.jsonl", [{"n": 3}]))
    printed = re.findall(r"interval ([\d.]+) to ([\d.]+)", str(result))
    assert len(printed) == 2
    assert all(float(high) - float(low) > 0.8 for low, high in printed)
