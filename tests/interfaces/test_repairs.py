"""`complete` with `fewest`, `keep` and `against`."""

import json
import random
from math import prod

import pytest

import verify
from tests.files.running import output
from tests.interfaces import brute
from tests.interfaces.solving import certified
from verify import Subject

SHAPES = [((2,), 4), ((2,), 5), ((3,), 3), ((3,), 4), ((2, 2), 3), ((2, 2), 4), ((3, 2), 3)]


class Fixed:
    debug = optimize = verbose = False


class Job(Fixed):
    def __setattr__(self, name, value):
        vars(self)[name] = value
        if self.debug:
            vars(self)["verbose"] = True


def subject(kind):
    flags = Subject.from_attributes(kind, debug=bool, optimize=bool, verbose=bool)
    return flags.with_options(state=lambda job: (job.debug, job.optimize, job.verbose))


job, fixed = subject(Job), subject(Fixed)


def kept_columns(model, keep):
    names, sizes = list(model["variables"]), list(map(len, brute.domains(model)))
    owners = [*names, *(name for name, size in zip(names, sizes, strict=True) for _ in range(size))]
    return {k for k, owner in enumerate(owners) if owner in keep or ("readers" in keep and k < len(names))}


@pytest.mark.parametrize("seed", [*range(45), *(pytest.param(s, marks=pytest.mark.slow) for s in range(45, 300))])
def test_agrees_with_every_placement(seed):
    rng = random.Random(seed)
    sizes, n = rng.choice(SHAPES)
    model = brute.valued(rng, sizes, n, rng.choice([0.05, 0.15, 0.5]), unlisted=rng.choice([0, 0, 0.1]))
    added, masses = n % prod(sizes) != 0 or rng.random() < 0.5, brute.measure(model)
    keep = rng.choice([[], ["readers"], ["readers"], ["v0"], ["readers", f"v{len(sizes) - 1}"]])
    fewest, kept = not keep or rng.random() < 0.5, kept_columns(model, keep)

    def score(placement):
        changed = list(brute.changed(model, placement))
        if kept.isdisjoint(column for _, column in changed):
            return len(changed) if fewest else brute.disagreement(model, masses, placement)
        return None

    best = min(set(map(score, brute.placements(model, added))) - {None}, default=None)
    engine = ["tuned", "tuned", "sat", "z3"][seed % 4]
    result = verify.complete(model, added_states=added, fewest=fewest, keep=keep, engine=engine)
    assert (result.status, result.value) == ("infeasible" if best is None else "exact", best)
    if best is not None:
        assert score(result.placement) == best
        assert result.changes == len(list(brute.changed(model, result.placement)))
        assert result.changes == sum(rule.changes for rule in result.rules)
        assert result.disagreement == brute.disagreement(model, masses, result.placement)
    assert certified(result)


@pytest.mark.parametrize("seed", range(15))
def test_any_record_on_the_same_names_gets_its_own_score(seed):
    rng = random.Random(seed)
    sizes, n = rng.choice(SHAPES)
    model, other = (brute.valued(rng, sizes, n) for _ in range(2))
    repair, masses = verify.complete(other, added_states=True), brute.measure(model)
    result = verify.complete(model, added_states=True, against=repair.model, fewest=seed % 2 == 0)
    assert result.changes == len(list(brute.changed(model, repair.placement)))
    assert result.disagreement == brute.disagreement(model, masses, repair.placement)
    assert result.best.value == verify.complete(model, added_states=True, fewest=seed % 2 == 0).value <= result.value
    assert certified(result)


def test_deleting_the_validator_is_the_fewest_changes():
    best = verify.complete(job, fewest=True, keep="readers")
    assert [(rule.text, rule.changes) for rule in best.rules] == [
        ("setting debug to True leaves verbose as it is", 2),
        ("setting verbose to False takes effect", 2),
    ]
    mine = verify.complete(job, fewest=True, against=fixed)
    assert (mine.changes, mine.best.changes, mine.checked) == (4, 4, True)
    assert "No record changes fewer entries (exact)" in str(mine)


def test_the_command_prints_rules_and_writes_the_model(tmp_path):
    text = output("complete", f"{__name__}:job", "--fewest", "--keep", "readers", "-o", str(tmp_path / "m.csv"))
    assert "setting debug to True leaves verbose as it is" in text
    assert verify.laws(tmp_path / "m.csv").holds
    assert (
        json.loads(output("complete", f"{__name__}:job", "--against", str(tmp_path / "m.csv"), "--json"))["changes"]
        == 4
    )


def test_with_no_record_there_is_no_model():
    result = verify.complete(job, keep=["debug", "verbose"])
    assert (result.status, result.changes, result.to_json()["model"], result.checked) == (
        "infeasible",
        None,
        None,
        True,
    )
    with pytest.raises(verify.InputError, match="No record keeps"):
        _ = result.model


def test_a_timeout_is_never_called_infeasible_or_exact():
    model = brute.valued(random.Random(0), (3, 3), 90, noise=1)
    for options in ({"fewest": True}, {"keep": "v0"}, {"keep": "readers", "added_states": True}):
        result = verify.complete(model, timeout=0, **options)
        assert result.status == "bounded"
        assert verify.check(result.certificate()).accepted


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"keep": "verbos"}, "no variable 'verbos' .did you mean"),
        ({"keep": 3.5}, "keep"),
        ({"against": job}, "it is no record"),
        ({"against": "record:m=3"}, "its variables are"),
        ({"against": fixed, "keep": "debug"}, "changes the column debug=True"),
    ],
)
def test_bad_options_name_the_cause(options, cause):
    with pytest.raises(verify.InputError, match=cause):
        verify.complete(job, **options)


def test_numbered_states_come_with_the_writes_that_reach_them():
    wordy = job.with_options(state=lambda it: (it.debug, it.optimize, it.verbose, "padding" * 10))
    text = " ".join(str(verify.distance(wordy)).split())
    assert "is reached by" in text
    assert "s0 (fresh) s1 debug = True" in text
    assert "is reached by" not in str(verify.distance(job))
