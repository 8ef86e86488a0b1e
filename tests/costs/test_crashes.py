"""`checkpoint` with `mtbf`, against brute force, a simulation of its own, and a checker that is lied to."""

import copy
import json
import math
import random
import statistics
from fractions import Fraction

import jsonschema
import mpmath
import pytest

import verify
from verify import InputError
from verify.checker.costs.numbers import Judge
from verify.costs import checkpoint


def real(value):
    return mpmath.mpf(Fraction(value).numerator) / Fraction(value).denominator


def segment_time(work, mtbf, check_cost, restart_cost):
    """By the first attempt's outcome, and then that of each retry, which has the restart in front."""
    mtbf, length = real(mtbf), work + real(check_cost)
    retries = (
        mtbf * -mpmath.expm1(-(length + real(restart_cost)) / mtbf) / mpmath.exp(-(length + real(restart_cost)) / mtbf)
    )
    crash = -mpmath.expm1(-length / mtbf)
    return mtbf * crash + crash * retries


def drawn(rng, reach):
    times = [Fraction(rng.randint(10, 99), 100) * Fraction(10) ** rng.randint(1 - reach, reach) for _ in range(3)]
    return {
        "mtbf": times[0],
        "check_cost": times[1] * (rng.random() < 0.9),
        "restart_cost": times[2] * rng.randrange(2),
    }


@pytest.fixture(autouse=True)
def digits():
    with mpmath.workdps(150):
        yield


def test_known_intervals():
    long = checkpoint(mtbf=600, check_cost=1800)
    assert (round(long.real_interval, 1), [round(rule.interval) for rule in long.rules]) == (588.8, [1470, 600])
    short = checkpoint(mtbf=900, check_cost=3, restart_cost=30)
    assert [round(x.interval, 2) for x in short.rules] == [73.48, 71.5]
    assert (round(short.real_interval, 2), short.checked) == (71.5, True)


@pytest.mark.parametrize("cases", [8, pytest.param(1500, marks=pytest.mark.slow)])
@pytest.mark.parametrize("reach", [2, 17])
def test_no_cut_is_quicker(reach, cases):
    rng = random.Random(reach)
    for _ in range(cases):
        job, n = drawn(rng, reach), rng.randint(1, 25)
        times, best = [segment_time(k, **job) for k in range(n + 1)], [0]
        for end in range(1, n + 1):
            best.append(min(best[end - k] + times[k] for k in range(1, end + 1)))
        result = checkpoint(n, **job)
        assert sum(times[k] * count for k, count in result.segments) <= best[n] * (1 + mpmath.mpf(10) ** -100), job
        assert result.expected_cost == pytest.approx(float(best[n]), rel=1e-13)
        assert result.checked


@pytest.mark.parametrize("cases", [6, pytest.param(600, marks=pytest.mark.slow)])
def test_no_real_interval_is_quicker_over_the_whole_range(cases):
    rng = random.Random(0)
    for _ in range(cases):
        job = drawn(rng, 17)
        result = checkpoint(**job)
        assert result.checked
        assert checkpoint(rng.randint(1, 10 ** rng.randint(1, 18)), **job).checked
        if work := real(result.real_interval):
            less, found, more = (segment_time(w, **job) / w for w in (work * (1 - 1e-12), work, work * (1 + 1e-12)))
            assert less > found < more, job
            assert result.slowdown == pytest.approx(float(found), rel=1e-13)


@pytest.mark.parametrize(
    ("steps", "mtbf", "check_cost", "restart_cost"),
    [(40, 30, 1, 5), (6, 2, 3, 0), (5, 1, 0, 1), (9, 4, 0.01, 7), (300, 900, 3, 30)],
)
def test_a_job_on_a_clock_takes_the_expected_time(steps, mtbf, check_cost, restart_cost):
    result = checkpoint(steps, mtbf=mtbf, check_cost=check_cost, restart_cost=restart_cost, simulate=4000)
    rng, times = random.Random(1), []
    for _ in range(4000):
        now, crash = 0, rng.expovariate(1 / mtbf)
        for length in [length for length, count in result.segments for _ in range(count)]:
            while now + length + check_cost > crash:
                now, crash = crash + restart_cost, crash + rng.expovariate(1 / mtbf)
            now += length + check_cost
        times.append(now)
    margin = 4 * statistics.stdev(times) / math.sqrt(len(times))
    assert abs(statistics.fmean(times) - result.expected_cost) < margin
    assert abs(result.simulation.mean - result.expected_cost) < margin


def test_the_checker_encloses_the_exponential():
    for x in (Fraction(1, 10**40), Fraction(1, 3), Fraction(7), Fraction(10**20, 3)):
        found = Judge(256).quickest.of(x).expm1()
        assert found.low <= mpmath.ldexp(mpmath.expm1(real(x)), -found.exponent) <= found.high < found.low * (1 + 1e-15)


@pytest.mark.parametrize("more", [{}, {"steps": 1000}, {"interval": 50.5}, {"steps": 1000, "interval": 60}])
def test_a_changed_certificate_is_rejected(more):
    result = checkpoint(mtbf=900, check_cost=3, restart_cost=30, **more)
    good = json.loads(json.dumps(result.certificate()))
    jsonschema.validate(good, verify.schema("certificate"))
    jsonschema.validate(result.to_json(), verify.schema("cost-checkpoint"))
    assert verify.check(good).complete
    lies = [{key: (good[key] or 1) * (1 + 1e-9)} for key in ("real_interval", "slowdown", "expected_cost")]
    lies += [{"slowdown": None}, {"real_interval": None}, {"real_interval": 0}, {"segment_count": 13}, {"more": 1}]
    for lie in lies:
        assert not verify.check(copy.deepcopy(good) | lie).accepted, lie


def test_a_cut_that_is_not_the_best_is_rejected():
    for interval in (50, 100):
        certificate = checkpoint(1000, mtbf=900, check_cost=3, interval=interval).certificate()
        certificate["problem"]["interval"] = None
        assert "is quicker" in verify.check(certificate).reason


@pytest.mark.parametrize(
    "bad", [{"error": "1%"}, {"missed": "1%"}, {"failure": 0}, {"mtbf": 0}, {"check_cost": "1e30"}, {"simulate": True}]
)
def test_what_does_not_go_with_crashes_is_refused_by_name(bad):
    with pytest.raises(InputError, match=f"^{next(iter(bad))}: "):
        checkpoint(**{"mtbf": 5, "check_cost": 1} | bad)


def test_each_law_names_its_failures():
    silent, crashing = checkpoint(100, "1%", 3).to_json(), checkpoint(mtbf=100, check_cost=3).to_json()
    assert [each["failures"] for each in silent["laws"] + silent["rules"]] == ["silent", "silent", "fail-stop"]
    assert {each["failures"] for each in crashing["laws"] + crashing["rules"]} == {"fail-stop"}
