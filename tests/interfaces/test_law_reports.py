"""What `laws` says of objects as users have them: real classes, odd values, and states that cannot all be seen."""

import enum
import ssl
from dataclasses import dataclass
from email.message import EmailMessage
from itertools import count
from types import SimpleNamespace
from xml.etree import ElementTree

import jsonschema
import numpy as np
import pytest
from matplotlib.lines import Line2D

import verify
from verify.interfaces.live import exploration, skimming
from verify.interfaces.live import laws as live_laws


def said(result):
    """The report's sentences and cells, as they are before lines are broken."""
    cells = [[it] if isinstance(it, str) else [" ".join(row) for row in it.rows] for it in result._report(12)]
    return "\n".join(text for texts in cells for text in texts)


def reacting(react, values, **fields):
    """A subject whose attributes begin with their first values, and which calls `react` after each write."""

    class Thing:
        def __init__(self):
            vars(self).update({name: listed[0] for name, listed in values.items()} | fields)

        def __setattr__(self, name, value):
            vars(self)[name] = value
            react(vars(self), name)

    return verify.Subject.from_attributes(Thing, values)


def forcing(values):
    """Switching `on` sets `v` to its second value."""
    return reacting(lambda it, name: name == "on" and it["on"] and it.update(v=values[1]), {"v": values, "on": BITS})


BITS = (False, True)
Style = enum.Flag("Style", ["BOLD", "WIDE"])


@dataclass
class Box:
    items: object


def test_four_settings_of_a_line_give_a_short_report():
    listed = {"color": ("r", "b"), "markerfacecolor": ("r", "b"), "linestyle": ("-", "--"), "linewidth": (1.5, 3)}
    variables = {
        name: (getattr(Line2D, f"get_{name}"), getattr(Line2D, f"set_{name}"), it) for name, it in listed.items()
    }
    result = verify.laws(verify.Subject(lambda: Line2D([0], [0], color="r"), variables), run_mean=0)
    assert str(result).startswith("Not independent: color affects markerfacecolor.")
    assert result.groups == (("color", "markerfacecolor"), ("linestyle",), ("linewidth",))
    assert "_markerfacecolor='r' in place of _markerfacecolor='auto'" in said(result)
    assert len(str(result).splitlines()) < 30


def test_held_objects_whose_classes_are_made_anew_stay_in_the_state():
    def new():
        message = EmailMessage()
        message.set_content("hello")
        return message

    kind = (EmailMessage.get_content_type, EmailMessage.set_type, ("text/plain", "text/html"))
    result = verify.laws(verify.Subject(new, {"type": kind}), run_mean=0)
    assert (result.holds, result.holds_observably) == (False, True)
    assert "differ only in _headers[0]" in said(result)


@pytest.mark.parametrize(
    ("values", "change"),
    [
        ((True, False), "True to False"),
        ((1, 0), "1 to 0"),
        (("1", 1), "'1' to 1"),
        ((float("nan"), -0.0), "nan to -0.0"),
        ((None, ""), "None to ''"),
        (((1, 2), [1, 2]), "(1, 2) to [1, 2]"),
        ((Style.BOLD, Style.BOLD | Style.WIDE), "Style.BOLD to Style.BOLD | Style.WIDE"),
        ((np.array([np.nan]), np.eye(1)), "[nan] to [[1.0]]"),
        ((Box([1]), Box({})), "Box(items=[1]) to Box(items={})"),
        ((int, said), "int to said"),
        ((lambda: 1, lambda: 2), "<lambda> (value 0) to <lambda> (value 1)"),
        ((object(), object()), "<object object> (value 0) to <object object> (value 1)"),
        (("x" * 99 + "a", "x" * 99 + "b"), f"...{'x' * 20}a' to ...{'x' * 20}b'"),
    ],
    ids=count(),
)
def test_values_are_shown_as_written(values, change):
    plain = verify.Subject.from_attributes(lambda: SimpleNamespace(v=values[0]), v=values)
    assert verify.laws(plain).holds
    for subject in forcing(values), forcing(values).with_options(state=lambda it: (it.v, it.on)):
        result = verify.laws(subject, run_mean=0)
        assert f"on = True changes v from {change}" in said(result)
        assert (result.affects, result.checked) == ({"v": (), "on": ("v",)}, True)


@pytest.mark.parametrize(("values", "cause"), [((True, 1), "True == 1"), ((0.0, 2, -0.0), "0.0 == -0.0")])
def test_equal_values_are_named(values, cause):
    with pytest.raises(verify.InputError, match=f"variable 'v': {cause}, so they are one value"):
        forcing(values)


def test_a_hidden_function_counts_by_its_code():
    hooks = [lambda: 0, lambda: 1]
    assert not verify.laws(reacting(lambda it, _: it.update(_hook=hooks[1]), {"on": BITS}, _hook=hooks[0])).holds


@pytest.mark.parametrize("own_state", [False, True])
@pytest.mark.parametrize(
    ("before", "after", "texts"),
    [
        ("x" * 200 + "old", "x" * 200 + "new", ["xxnew'", "xxold'"]),
        (np.zeros(500), np.eye(500)[321], ["[321]=1.0", "[321]=0.0"]),
        ({"a": "x" * 99, "b": [1]}, {"a": "x" * 99, "b": [2]}, ["['b']=[2]", "['b']=[1]"]),
    ],
    ids=["text", "array", "dict"],
)
def test_states_are_shown_where_they_differ(before, after, texts, own_state):
    subject = reacting(lambda it, _: it.update(_memo=after), {"on": BITS}, _memo=before)
    result = verify.laws(subject.with_options(state=vars) if own_state else subject, run_mean=0)
    assert all(text in said(result) for text in [*texts, "_memo", "No read ever shows this"])
    assert verify.laws(subject, observed=True).holds


def test_an_unlisted_default_is_a_finding_of_every_question():
    subject = verify.Subject.from_attributes(lambda: SimpleNamespace(width=70), width=(40, 80, 120))
    result, repair = verify.laws(subject), verify.complete(subject, fewest=True)
    assert (result.holds, result.unlisted) == (False, (("width=70", "width", "70"),))
    assert "on a fresh object, width reads 70" in said(result)
    assert verify.distance(subject).value > 0
    assert verify.check(repair.certificate()).complete


def test_validation_joins_variables_and_can_be_ignored():
    subject = verify.Subject.from_attributes(
        lambda: ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), check_hostname=bool, verify_mode=ssl.VerifyMode
    )
    with pytest.raises(verify.InputError, match="with --refusals ignore"):
        verify.distance(subject)
    assert verify.distance(subject, refusals="ignore", run_mean=0).value > 0

    def in_order(it, _):
        if it["low"] > it["high"]:
            raise ValueError("out of order")

    bounds = reacting(in_order, {"low": (0, 3), "high": (5, 2), "other": BITS})
    assert verify.laws(bounds).groups == (("low", "high"), ("other",))
    assert "has changed the object by then" in verify.laws(bounds, refusals="ignore").notes[0]


def test_a_getter_that_raises_leaves_the_groups_unknown():
    variables = {
        "a": (lambda it: it["a"], lambda it, on: it.update(a=on)),
        "b": (lambda it: it["missing" if it["a"] else "b"], lambda it, on: it.update(b=on)),
    }
    subject = verify.Subject(lambda: {"a": False, "b": False}, variables)
    for refusals in "fail", "ignore":
        result = verify.laws(subject, refusals=refusals, observed=True)
        assert (result.holds, result.affects, result.groups, result.violation_rate) == (False, None, None, None)
        assert "on reading b afterwards" in said(result)
        assert "--refusals" not in said(result)


def endless(react):
    """With a count of the writes, so that the states never end."""

    def counting(it, name):
        it["_writes"] += 1
        react(it, name)

    return reacting(counting, {"a": BITS, "b": BITS, "c": BITS}, _writes=0).with_options(max_states=20)


def test_a_deep_failure_among_endless_states_is_found_and_shortened():
    def react(it, name):
        it["_armed"] = it.get("_armed", 0) + (name == "c")
        it["b"] |= name == "a" and it["_armed"] > 5

    result = verify.laws(endless(react))
    answer = result.to_json()
    jsonschema.validate(answer, verify.schema("laws"))
    assert (answer["holds"], answer["affects"], answer["groups"], answer["unsettled"]) == (False, None, None, "limit")
    assert answer["affects_at_least"] == {"a": ["b"], "b": [], "c": []}
    assert [it["variable"] for it in answer["states"][answer["failures"][0]["state"]]["writes"]] == ["c"] * 6
    with pytest.raises(verify.InputError, match="a certificate needs all the states"):
        result.certificate()


def test_endless_states_are_left_early_unless_a_timeout_is_given(monkeypatch):
    monkeypatch.setattr(exploration, "_HASTE", 1e-9)
    subject = endless(lambda it, _: it.update(b=it["a"])).with_options(max_states=60)
    assert "with no end in sight" in said(verify.laws(subject))
    assert "more than 60 states" in said(verify.laws(subject, timeout=600))


def test_endless_states_never_hold(monkeypatch):
    monkeypatch.setattr(skimming, "_WALKS", 2)
    for observed in BITS:
        with pytest.raises(verify.InputError, match="leaves out _writes, which keeps changing"):
            verify.laws(endless(lambda it, name: None), observed=observed)
    refusing = verify.laws(endless(lambda it, name: 1 / (1 - it["c"])))
    assert (refusing.holds, refusing.affects, refusing.refusals[0].writes) == (False, None, (("c", 1),))


def test_a_heavy_state_is_taken_only_if_the_readings_show_nothing(monkeypatch):
    monkeypatch.setattr(live_laws, "_ALLOWANCE", 5)
    parts = {"_parts": [SimpleNamespace() for _ in range(9)]}
    result = verify.laws(reacting(lambda it, _: it.update(b=it["a"]), {"a": BITS, "b": BITS}, **parts))
    assert (result.affects, result.groups) == (None, (("a", "b"),))
    assert "too heavy to take" in said(result)
    assert verify.laws(reacting(lambda it, _: None, {"a": BITS}, **parts)).holds


def test_names_stay_text_and_apart_in_the_picture(tmp_path):
    names = ["$x$ \\bad{", "<b>&amp;", "[red]x[/]", *(f"{'long_' * 9}{k}{'_name' * 9}" for k in (1, 11))]
    result = verify.laws(reacting(lambda it, _: it.update({names[1]: it[names[0]]}), dict.fromkeys(names, BITS)))
    result.plot(tmp_path / "laws.svg")
    texts = [it.text for it in ElementTree.parse(tmp_path / "laws.svg").iter("{http://www.w3.org/2000/svg}text")]
    assert [texts.count(name) for name in names[:3]] == [2, 2, 2]
    assert len({text for text in texts if "long_" in text}) == 2
    assert "{[red]x[/]}" in str(result)
