"""Laws of one's own: their language, their verdicts, and the checker's view of those."""

import copy
import json
import math
import pickle
import random
import re
from fractions import Fraction
from itertools import count

import jsonschema
import pytest

import verify
from proofs.lenses.implications import IMPLIED, RULES, TABLE
from proofs.lenses.tools.laws import LAWS, Finite
from tests.conftest import ROOT
from tests.interfaces import brute
from verify.checker.interfaces import equations as checked
from verify.interfaces import law_evaluation
from verify.interfaces.equations import NAMED, read_laws
from verify.interfaces.live import exploration

SCHEMA = json.loads((ROOT / "verify" / "schemas" / "laws.json").read_text(encoding="utf-8"))
SWAP = "swap: set(set(s, i, a), j, b) == set(set(s, j, b), i, a)"


def tables(seeds, unlisted=0):
    for seed in seeds:
        rng = random.Random(seed)
        sizes = rng.choice([(2,), (3,), (2, 2), (3, 2)])
        yield rng, verify.read_interface(brute.valued(rng, sizes, rng.randint(1, 6), rng.choice([0, 0.1, 1]), unlisted))


def test_the_named_laws_are_those_of_the_ledger():
    seen = set()
    for _, table in tables(range(80)):
        domains = table._domains
        lenses = [
            Finite(
                tuple(domains.place(label, i) for label in table.reads),
                tuple(zip(*table.setters[domains.firsts[i] : domains.firsts[i + 1]], strict=True)),
            )
            for i in range(len(table.variables))
        ]
        found = {name: law.holds(table) for name, law in NAMED.items()}
        assert found == {name: all(map(law, lenses)) for name, law in LAWS.items()}
        seen |= set(found.items())
    assert len(seen) == 2 * len(LAWS)


def random_statement(rng):
    """a is a value of i and b of j. u and c are the quantified letters."""

    def state(depth, bound):
        if depth and rng.random() < 0.7:
            variable = rng.choice("iij")
            return f"set({state(depth - 1, bound)}, {variable}, {value(variable, depth - 1, bound)})"
        return rng.choice("sst" + "uu" * ("u" in bound))

    def value(variable, depth, bound):
        letters = "b" if variable == "j" else "a" + "cc" * ("c" in bound)
        return rng.choice(letters) if rng.random() < 0.6 else f"get({state(depth, bound)}, {variable})"

    def statement(depth, bound):
        kind, sign = rng.randrange(7 if depth else 2), rng.choice(["==", "==", "!="])
        if kind == 0:
            return f"{state(2, bound)} {sign} {state(1, bound)}"
        if kind == 1:
            return f"get({state(2, bound)}, i) {sign} {value('i', 1, bound)}"
        if kind < 4 and (letter := "uc"[kind - 2]) not in bound:
            return f"{rng.choice(['exists', 'forall'])}({letter}, {statement(depth - 1, bound + letter)})"
        form = rng.choice(["implies({}, {})", "({} and {})", "({} or not {})"])
        return form.format(statement(depth - 1, bound), statement(depth - 1, bound))

    while True:
        try:
            return read_laws([f"x: {statement(3, '')}"])[0].statement
        except verify.InputError:  # a quantified letter is unused, or t stands without s
            continue


@pytest.mark.parametrize("seeds", [range(8), pytest.param(range(8, 150), marks=pytest.mark.slow)])
def test_the_checker_agrees_on_random_statements(seeds, monkeypatch):
    monkeypatch.setattr(law_evaluation, "_CHUNK", 8)
    outcomes = set()
    for rng, table in [*tables(seeds), *tables(seeds, unlisted=0.15)]:
        asked = ["lens", *(f"x{k}: {random_statement(rng)}" for k in range(3))]
        result = verify.laws(table, law=asked, run_length=rng.randrange(2), recheck="always")
        assert result.checked
        outcomes |= {verdict.holds for verdict in result.laws.values()}
    assert outcomes == {True, False, None}


def test_a_verdict_has_a_mass_and_a_witness():
    result = verify.laws("split-corner", law=[SWAP, "put_twice"], run_mean=1)
    jsonschema.validate(result.to_json(), SCHEMA)
    swap = result.laws["swap"]
    assert (swap.holds, swap.failing_states, swap.violation_rate) == (False, 1, Fraction(1, 8))
    assert swap.witness == {"s": "y", "i": "1", "j": "2", "a": 0, "b": 1}
    assert result.laws["put_twice"].holds
    assert "laws" not in verify.laws("split-corner").to_json()


@pytest.mark.slow
def test_the_exit_code_speaks_of_the_laws_asked_for(command):
    assert command.json("laws", "twist", "--law", "put_twice", code=0)["holds"] is False
    rows = command.json("laws", "split-corner", "--law", SWAP, "--run-mean", "0..1", code=1)["rows"]
    assert [row["laws"]["swap"]["violation_rate"] for row in rows] == ["0", "1/8"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("put_twise", "did you mean 'put_twice'"),
        ("write-back", "one of the five laws"),
        ("set(s, i, a) == s", "put a name in front"),
        ("my law: s == s", "a name is"),
        ("x:", "empty"),
        ("x: set(s, i, a) = s", "write == for equality"),
        ("x: s == t implies t == s", "write implies("),
        ("x: set(s, i) == s", "write set(s, i, a)"),
        ("x: set(s, a, i) == s", "'a' is a value, where a variable is needed"),
        ("x: get(s, i) == s", "compares a value with a state"),
        ("x: get(s, i)", "where a statement is needed"),
        ("x: get(s, i) == 1", "'1' is unknown"),
        ("x: i == j", "always differ"),
        ("x: get(s, i) == get(s, j)", "both i and j"),
        ("x: set(s, i, a) == set(s, j, b) or a == b", "both i and j"),
        ("x: a == b", "a value of no variable"),
        ("x: set(t, i, a) == t", "call the first state s"),
        ("x: exists(s, s == s)", "exists takes"),
        ("x: exists(t, s == s)", "does not use"),
        ("x: exists(t, s == t) or s == t", "both inside"),
        ("x: exists(t, s == t and forall(t, s == t))", "two nested"),
        ("x: print(s)", "'print' is unknown"),
        ("x: s.real == s", "is not allowed"),
        ("x: " + "not " * 60 + "s == s", "nested more than"),
        (3, "expected a text"),
    ],
)
def test_a_bad_law_is_refused_with_its_cause(text, message):
    with pytest.raises(verify.InputError, match=re.escape(message)):
        read_laws([text])


def test_names():
    laws = read_laws(["get_put", "lens", SWAP])
    assert len(laws) == 12
    assert pickle.loads(pickle.dumps(laws)) == laws
    with pytest.raises(verify.InputError, match="two different laws"):
        read_laws(["lens", "get_put: s == s"])


def test_long_work_is_refused_or_timed_out():
    table = verify.read_interface(brute.valued(random.Random(0), (2,) * 4, 1600, 0))
    assert [name for name, law in NAMED.items() if not law.holds(table)] == ["strong_get_put"]
    with pytest.raises(verify.InputError, match=r"law 'x': on 1,600 states .* past the limit"):
        verify.laws(table, law="x: implies(s == t and t == u, s == u)")
    result = verify.laws(table, law="x: implies(s == t, get(s, i) == get(t, i))", timeout=0)
    assert (result.laws["x"].holds, result.unsettled, result._exit_code) == (None, "timeout", 3)
    assert verify.check(result.certificate()).accepted


class Door:
    locked = opened = False

    def __setattr__(self, name, value):
        if name == "opened" and self.locked:
            raise PermissionError
        vars(self).update({"locked": self.locked, "opened": self.opened, name: value})


def test_a_refused_write_leaves_a_law_undecided():
    door = verify.Subject.from_attributes(Door, locked=bool, opened=bool)
    result = verify.laws(door, law=["put_get", "still: set(s, i, a) == s"])
    assert (result.laws["put_get"].holds, result.laws["still"].holds, result.exact_depth) == (None, False, None)
    result = verify.laws(door, law="put_get", refusals="ignore", observed=True)
    assert (result.laws["put_get"].failing_states, result.checked) == (2, True)
    assert "s = the object after [locked = True], i = opened, a = True" in result.laws["put_get"]._example


def test_an_object_that_obeys_the_five_laws_is_exact_to_every_depth():
    subject = verify.Subject(lambda: [0], {"x": (lambda x: x[0], lambda x, a: x.__setitem__(0, a), (0, 1))})
    result = verify.laws(subject, law="x: exists(a, get(s, i) == a)")
    assert (result.laws["x"].violation_rate, result.exact_depth, result.checked) == (0, math.inf, True)


def test_an_object_without_end_is_refused(monkeypatch):
    monkeypatch.setattr(exploration, "_HASTE", 1e-9)
    subject = verify.Subject(list, {"x": (lambda log: 0, list.append, (0, 1))})
    with pytest.raises(verify.InputError, match="--law needs all the states"):
        verify.laws(subject, law="put_get")


@pytest.mark.parametrize(
    ("model", "runs", "depth"),
    [
        ("split-corner", {}, 2),
        ("split-corner", {"run_mean": 1}, 1),
        ("exact-to-depth-2", {}, 2),
        ("loggers", {}, 0),
    ],
)
def test_the_exact_depth_is_confirmed(model, runs, depth):
    certificate = verify.laws(model, **runs).certificate()
    assert certificate["exact_depth"] == depth
    assert verify.check(certificate).accepted
    for other in (depth + 1, depth - 1, "inf", float(depth)):
        assert not verify.check(certificate | {"exact_depth": other}).accepted


def test_the_checker_rejects_a_changed_verdict():
    certificate = verify.laws("split-corner", law=[SWAP, "put_twice"], run_mean=1).certificate()
    assert verify.check(certificate).claim.endswith("swap fails; put_twice holds")
    witness = certificate["laws"]["swap"]["witness"]
    changes = [
        {"holds": True, "witness": None},
        {"holds": None, "witness": None},
        {"failing_states": 2},
        {"failing_states": True},
        {"undecided_states": 1},
        {"violation_rate": "1/4"},
        {"statement": "s != s"},
        {"remark": ""},
        *({"witness": witness | change} for change in ({"s": "v"}, {"j": "1"}, {"a": 2}, {"b": -1}, {"t": "y"})),
    ]
    for change in changes:
        changed = copy.deepcopy(certificate)
        changed["laws"]["swap"] |= change
        assert not verify.check(changed).accepted, change
    for text in ("s != s", "s <", "get(s, i) == get(s, j)", "exists(s, s == s)", "len(s) == s", "s", "a == a"):
        changed = copy.deepcopy(certificate)
        changed["problem"]["laws"]["put_twice"] = changed["laws"]["put_twice"]["statement"] = text
        assert not verify.check(changed).accepted, text
    assert not verify.check(certificate | {"laws": {}}).accepted


def test_a_law_too_long_for_the_checker_is_listed_as_unchecked(monkeypatch):
    monkeypatch.setattr(checked, "MAX_STEPS", 10)
    verdict = verify.check(verify.laws("split-corner", law=[SWAP, "put_twice"], recheck="never").certificate())
    assert (verdict.accepted, verdict.complete, "laws.*.holds" in verdict.unchecked) == (True, False, True)
    assert "put_twice" not in verdict.claim


def test_the_manual_has_the_definitions_and_the_table():
    manual = (ROOT / "docs" / "lens-laws.md").read_text(encoding="utf-8")
    for number, (name, law) in zip(count(1), NAMED.items()):
        assert f"| `{name}` | `{law.statement}` |" in manual
        cells = [TABLE[name].get(other, "").replace(IMPLIED, "**⇒**").replace("x", "×") for other in NAMED]
        assert f"| {number} `{name}` | {' | '.join(cells)} |" in manual
    for rule in RULES:
        assert "| `{}` and `{}` | `{}` |".format(*rule) in manual
