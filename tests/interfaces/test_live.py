import io
import itertools
import ssl
import threading
import time
import weakref
from collections import OrderedDict
from fractions import Fraction
from types import SimpleNamespace

import pytest
from hypothesis import given

import verify
from tests.interfaces import brute
from tests.interfaces.subjects import Chatty, Config, Mode, Twist, twist
from verify.testing import assert_composable

GUARANTEE = {"epsilon": "0.05", "delta": "0.01"}


def switch(put, **options):
    """A subject of one variable, whose object is a list that holds it."""
    return verify.Subject(lambda: [False], {"on": (lambda box: box[0], put)}, **{"state": tuple} | options)


def plain(box, value):
    box[0] = value


@pytest.mark.parametrize(
    ("name", "states", "laws", "refusals"),
    [
        ("ssl_context", 3, {"preservation", "overwrite"}, 1),
        ("logger_levels", 6, {"preservation", "write-back"}, 0),
        ("decimal_traps", 16, set(), 0),
    ],
)
def test_the_shared_subjects(shared, name, states, laws, refusals):
    model = f"{shared}/cases/subjects/{name}.py:subject"
    answer = verify.laws(model).to_json()
    assert (len(answer["states"]), {f["law"] for f in answer["failures"]}, len(answer["refusals"])) == (
        states,
        laws,
        refusals,
    )
    result = verify.certify(model, **GUARANTEE)
    assert result.verdict == ("rejected" if laws else "certified")
    if laws:
        with pytest.raises(AssertionError):
            exec(result.witness.script, {})


@pytest.mark.slow
@given(brute.models([(1, 3), (2, 4), (2, 6)]))
def test_a_table_run_as_an_object_gives_the_tables_answers(model):
    table = verify.read_interface(model)
    live, direct = verify.laws(verify.Subject.from_table(table), run_mean=1), verify.laws(table, run_mean=1)
    reached = set(live.to_json()["states"])
    assert live.violation_rate == direct.violation_rate
    assert {(f.state, f.law, f.writes) for f in live.failures} == {
        (repr(f.state), f.law, f.writes) for f in direct.failures if repr(f.state) in reached
    }
    assert verify.check(live.certificate()).complete


def test_a_class_gets_an_exact_distance_at_a_mean_of_2m():
    assert verify.distance(twist).value == verify.distance("twist", start="00z0", run_mean=4).value > 0
    assert verify.laws(verify.complete(twist).model).holds
    with pytest.raises(
        AssertionError, match=r"not composable: .*_hidden=True.*\n\nTo see it:\n\n    a = Twist\(\)"
    ) as failure:
        assert_composable(twist)
    assert str(failure.value).count("\n    b.") == 4


def test_many_values_get_laws_and_their_certificate():
    listed = {"debug": bool, "mode": Mode, "level": (10, 20, 30)}
    assert verify.laws(verify.Subject.from_attributes(Config, **listed)).holds
    subject = verify.Subject.from_attributes(Chatty, **listed)
    result = verify.laws(subject)
    assert (("level", 2),) in {failure.writes for failure in result.failures if failure.law == "preservation"}
    assert "level = 30" in str(result)
    assert verify.check(result.certificate()).complete


def test_a_script_uses_concrete_values_and_fails():
    subject = verify.Subject.from_attributes(Chatty, mode=Mode, debug=bool, level=(10, 30))
    script = verify.certify(subject, **GUARANTEE).witness.script
    assert script == "b = Chatty()\nb.debug = True\nb.level = 30\nassert b.debug == True"
    with pytest.raises(AssertionError):
        exec(script, {"Chatty": Chatty})


def test_a_value_that_is_not_listed():
    lower = verify.Subject(lambda: ["a"], {"v": (lambda box: box[0], lambda box, v: plain(box, v.lower()), ("a", "B"))})
    assert "success" in {failure.law for failure in verify.laws(lower).failures}
    assert "reads 'b'" in verify.certify(lower, **GUARANTEE).witness.message
    unlisted_default = verify.Subject.from_attributes(Config, level=(20, 30))
    assert not verify.laws(unlisted_default).holds
    assert "reads 10" in verify.certify(unlisted_default, **GUARANTEE).witness.message


def test_weighted_starts_immutable_objects_and_state_in_c():
    stuck = {lambda: (False, "ok"): 3, lambda: (False, "stuck"): 1}
    variables = {"on": (lambda pair: pair[0], lambda pair, on: (on and pair[1] == "ok", pair[1]))}
    subject = verify.Subject(stuck, variables, immutable=True)
    assert verify.laws(subject).violation_rate == Fraction(1, 4)
    assert verify.certify(subject, **GUARANTEE).witness.start == 1
    context = verify.Subject.from_attributes(
        lambda: ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), verify_mode=ssl.VerifyMode
    )
    assert len(verify.laws(context).to_json()["states"]) == 3


def refuses(box, value):
    if box[0] and not value:
        raise ValueError("once on, always on")
    box[0] = value


def sleeps(box, value):
    time.sleep(60 if box[0] and not value else 0)
    box[0] = value


def spins(box, value):
    while box[0] and not value:
        try:  # noqa: SIM105
            int("x")
        except Exception:
            pass
    box[0] = value


@pytest.mark.parametrize(("put", "kind"), [(refuses, "raises"), (sleeps, "hangs"), (spins, "hangs")])
def test_a_setter_that_raises_or_hangs_is_reported_and_all_is_cleaned_up(put, kind):
    made, closed = [], []
    subject = verify.Subject(
        lambda: made.append([False]) or made[-1],
        {"on": (lambda box: box[0], put)},
        tuple,
        closed.append,
        patience="0.2",
    )
    laws = verify.laws(subject)
    assert (laws.holds, [(r.kind, r.writes) for r in laws.refusals]) == (False, [(kind, (("on", 1), ("on", 0)))])
    witness = verify.certify(subject, **GUARANTEE).witness
    assert (witness.kind, witness.writes[-2:]) == (kind, (("on", 1), ("on", 0)))
    with pytest.raises(verify.InputError, match=rf"on = False {kind} .* after \[on = True\]"):
        verify.distance(subject)
    assert list(map(id, made)) == list(map(id, closed))


def test_a_hang_is_found_off_the_main_thread_too():
    found = []
    thread = threading.Thread(target=lambda: found.append(verify.laws(switch(spins, patience="0.2"))), daemon=True)
    thread.start()
    thread.join(30)
    assert found[0].refusals[0].kind == "hangs"


def test_a_timeout_is_no_hang_and_no_certificate():
    result = verify.certify(switch(sleeps, patience=None), **GUARANTEE, timeout="0.3")
    assert (result.verdict, "stopped at sample" in result.reason) == ("passed", True)


def test_an_object_that_answers_differently_on_replay():
    ticks = itertools.count()
    clocked = switch(lambda box, value: box.__setitem__(slice(None), [value, next(ticks)]))
    flaky = switch(lambda box, value: plain(box, value and next(ticks) % 50 != 0))
    for subject in (clocked, flaky):
        assert [refusal.kind for refusal in verify.laws(subject).refusals] == ["unstable"]
        assert verify.certify(subject, **GUARANTEE).witness.kind == "unstable"


def test_a_snapshot_that_hides_a_counter_is_caught():
    def wears_out(box, value):
        box.append(None)
        box[0] = value and len(box) < 12

    assert verify.laws(switch(wears_out, state=lambda box: box[0])).refusals[0].kind == "unstable"


class Holder:
    """`on` is a plain attribute with a default in its class. Turning it on also does something to what is held."""

    on = False

    def __init__(self, held, touch):
        vars(self).update(held=held, _touch=touch)

    def __setattr__(self, name, value):
        if value:
            self._touch(self.held)
        super().__setattr__(name, value)


class Tagged(list):
    tag = 0


def counter():
    seen = []
    return lambda: seen.append(1)


@pytest.mark.parametrize(
    ("held", "touch"),
    [
        (lambda: OrderedDict(a=1, b=2), lambda held: held.move_to_end("a")),
        (Tagged, lambda held: setattr(held, "tag", 1)),
        (io.StringIO, lambda held: held.write("x")),
        (counter, lambda held: held()),
        (lambda: [float("nan"), {object(): threading.Lock()}, weakref.ref(Twist())], lambda held: held.reverse()),
    ],
)
def test_the_default_state_sees_what_is_held_and_no_more(held, touch):
    for action, verdict in ((touch, "rejected"), (id, "certified")):
        subject = verify.Subject.from_attributes(lambda action=action: Holder(held(), action), on=bool)
        assert verify.certify(subject, **GUARANTEE).verdict == verdict


def test_a_getter_that_fills_a_cache_is_lawful_and_a_stale_cache_is_not():
    def get(box):
        return box.setdefault("cache", box["on"])

    def subject(put, state=None):
        return verify.Subject(lambda: {"on": False}, {"on": (get, put)}, state)

    lawful = subject(lambda box, value: (box.pop("cache", None), box.update(on=value)))
    assert verify.laws(lawful).holds
    assert_composable(lawful)
    hidden = subject(lambda box, value: box.update(on=value, cache=True), state=lambda box: box["on"])
    assert verify.certify(hidden, **GUARANTEE, run_mean=0).verdict == "rejected"


def test_fresh_objects_that_differ_point_to_state():
    ticks = itertools.count()
    stamped = verify.Subject(lambda: [False, next(ticks)], {"on": (lambda box: box[0], plain)})
    witness = verify.certify(stamped, **GUARANTEE).witness
    assert (witness.kind, witness.writes, "`state`" in witness.message) == ("unstable", (), True)


def test_a_count_of_states_that_was_cut_short_confirms_no_hypothesis():
    calls = itertools.count()
    subject = switch(lambda box, value: plain(box, value and next(calls) != 1))  # errs once, while states are counted
    result = verify.certify(subject, **GUARANTEE, tester="support", support=2)
    assert (result.verdict, "may reach more than" in result.reason) == ("passed", True)


def test_laws_do_not_hold_if_time_ran_out_before_the_last_replays():
    def slow_later(box, value):
        time.sleep(0.01 * (len(box) > 4))
        box[:] = [value, *box]

    with pytest.raises(verify.InputError, match="time ran out"):
        verify.laws(switch(slow_later, state=lambda box: box[0]), timeout="0.5")


@pytest.mark.slow
def test_too_many_states_point_to_certify():
    with pytest.raises(verify.InputError, match="more than 7 states; `certify`"):
        verify.laws(twist.with_options(max_states=7))
    with pytest.raises(verify.InputError, match="after 501 writes; `certify`"):
        verify.laws(switch(lambda box, value: box.__setitem__(slice(None), [value] * (len(box) + 1))))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: verify.Subject(Twist(), {"a": (id, id)}), "new: give a function"),
        (lambda: verify.Subject(Twist, {"a": id}), r"'a': give \(get, set\)"),
        (lambda: verify.Subject.from_attributes(Twist, first=(0, False)), "no two of them equal"),
        (lambda: verify.Subject.from_attributes(Twist, frist=bool), "AttributeError"),
        (lambda: verify.Subject(lambda: 1 / 0, {"a": (id, id)}), "making an object raised ZeroDivisionError"),
        (lambda: switch(plain, state=lambda box: SimpleNamespace(box=box)), "unhashable"),
        (lambda: switch(plain, close=lambda box: box[5]), "cleaning up raised IndexError"),
    ],
)
def test_a_bad_description_is_bad_input(make, message):
    for question in (verify.laws, lambda subject: verify.certify(subject, **GUARANTEE)):
        with pytest.raises(verify.InputError, match=message):
            question(make())
