"""The default state sees what an object shows, and neither noise nor its own reading."""

import decimal
import functools
import itertools
import json
import logging
import random
import ssl
import threading
import time
import uuid
import warnings
import weakref
from pathlib import PurePosixPath
from types import ModuleType, SimpleNamespace

import pytest
from jsonschema import Draft202012Validator

import verify
from tests.interfaces.subjects import twist
from verify.interfaces.live import default_state

GUARANTEE = {"epsilon": "0.1", "delta": "0.01"}
TICKS = itertools.count()


def server():
    return ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)


def lazily(self):
    if self.cache is None:
        self.cache = self.a
    return self.cache


def lazily_if_on(self):
    if self.b and self.other_cache is None:
        self.other_cache = self.a
    return self.other_cache


def counted(self):
    self.reads += 1
    return 0


def deprecated(self):
    warnings.warn("use a", DeprecationWarning, stacklevel=2)
    return self.a


async def awaited(self):
    return self.a


class Endless:
    @property
    def next(self):
        return Endless()


class Stamped:
    def __init__(self):
        self.id, self.level = uuid.uuid4().hex, 3


SEEN = weakref.WeakKeyDictionary()

# None of these makes a class unlawful. Each is a member of the class, and what the report must then leave out.
HARMLESS_MEMBERS = {
    "derived": (property(lambda self: self.a and not self.b), None),
    "address": (property(id), "address"),
    "clock": (property(lambda self: time.perf_counter_ns()), "clock"),
    "clock_if_on": (property(lambda self: self.a and self.b and time.perf_counter_ns()), "clock_if_on"),
    "address_if_on": (property(lambda self: self.a and SEEN.setdefault(self, next(TICKS))), "address_if_on"),
    "raising": (property(lambda self: 1 / self.a), None),
    "deprecated": (property(deprecated), "deprecated"),
    "lazy": (property(lazily), "lazy"),
    "lazy_if_on": (property(lazily_if_on), "lazy_if_on"),
    "counted": (property(counted), "counted"),
    "cached": (functools.cached_property(lambda self: self.a), "cached"),
    "memoised": (property(functools.cache(lambda self: self.a)), "memoised"),
    "fresh": (property(lambda self: [SimpleNamespace(a=self.a), {"b": self.b}.items(), lambda: self]), None),
    "generated": (property(lambda self: (bit for bit in (self.a, self.b))), "generated"),
    "awaited": (property(awaited), None),
    "endless": (property(lambda self: Endless()), "endless.next.next"),
    "itself": (property(lambda self: self), None),
    "heavy": (property(lambda self: time.sleep(0.004)), "heavy"),
}
# The same for attributes.
HARMLESS_ATTRIBUTES = {
    "serial": (lambda: next(TICKS), "serial"),
    "seed": (lambda: random.SystemRandom().randrange(4), "seed"),
    "options": (lambda: {"made": time.perf_counter_ns(), "depth": 1}, "options['made']"),
    "registry": (lambda: {uuid.uuid4().hex: Endless()}, "registry"),
    "parts": (lambda: [Stamped(), Stamped()], "parts[*].id"),
    "path": (lambda: PurePosixPath("/etc/a.cfg"), None),
    "lock": (threading.Lock, "lock"),
}


class Slotted:
    __slots__ = ("marked",)


OUTSIDE = weakref.WeakKeyDictionary()


class Elsewhere:
    @property
    def marked(self):
        return OUTSIDE.get(self, False)


# Places where a write can leave a trace: what is held, how it is marked, and the field that shows it.
TRACES = [
    (server, lambda held: setattr(held, "num_tickets", 5), "held.num_tickets"),
    (lambda: [{"c": decimal.Context()}], lambda held: setattr(held[0]["c"], "prec", 5), "held[*]['c'].prec"),
    (decimal.Context, lambda held: held.traps.update({decimal.Inexact: True}), "held.__repr__()"),
    (Slotted, lambda held: setattr(held, "marked", True), None),
    (Elsewhere, lambda held: OUTSIDE.update({held: True}), "held.marked"),
    (lambda: [Stamped()], lambda held: setattr(held[0], "level", 4), "held[*].level"),
]


def subject_with(members, attributes, make_held=tuple, mark=None):
    def start(self):
        vars(self).update(a=False, b=False, cache=None, other_cache=None, reads=0, held=make_held())
        vars(self).update({name: HARMLESS_ATTRIBUTES[name][0]() for name in attributes})

    def put(self, name, value):
        if mark and name == "a" and value and self.b:
            mark(self.held)
        vars(self)[name] = value

    body = {name: HARMLESS_MEMBERS[name][0] for name in members}
    return verify.Subject.from_attributes(
        type("Made", (), body | {"__init__": start, "__setattr__": put}), a=bool, b=bool
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [*HARMLESS_MEMBERS, *HARMLESS_ATTRIBUTES])
def test_noise_is_left_out_and_the_report_says_so(name):
    omitted = (HARMLESS_MEMBERS | HARMLESS_ATTRIBUTES)[name][1]
    for question in (lambda subject: verify.certify(subject, **GUARANTEE), verify.laws):
        result = question(subject_with({name} & set(HARMLESS_MEMBERS), {name} & set(HARMLESS_ATTRIBUTES)))
        assert result._exit_code == 0, result
        assert {"a", "b"} <= set(result.state_covers)
    assert omitted in result.state_omits if omitted else not result.state_omits  # `laws` has seen every state


@pytest.mark.parametrize("seed", range(12))
def test_any_mix_of_noise_hides_no_trace_and_invents_none(seed):
    rng = random.Random(seed)
    noise = (
        rng.sample(list(HARMLESS_MEMBERS), rng.randrange(8)),
        rng.sample(list(HARMLESS_ATTRIBUTES), rng.randrange(4)),
    )
    make_held, mark, field = TRACES[seed % len(TRACES)]
    if seed < len(TRACES):
        result = verify.certify(subject_with(*noise, make_held, mark), **GUARANTEE)
        assert (result.verdict, result.witness.kind) == ("rejected", "state")
        assert field is None or (field in result.state_covers and f"{field}=" in result.witness.message)
    else:
        assert len(verify.laws(subject_with(*noise, make_held)).to_json()["states"]) == 4


def test_a_server_context_remembers_that_hostnames_were_checked():
    subject = verify.Subject.from_attributes(server, check_hostname=bool, post_handshake_auth=bool)
    result = verify.certify(subject, **GUARANTEE)
    assert "verify_mode=" in result.witness.message
    with pytest.raises(AssertionError):  # on a subject that no question has prepared
        exec(result.witness.script, {"subject": subject.with_options()})
    assert verify.distance(subject).value > 0
    assert verify.laws(verify.Subject.from_attributes(server, post_handshake_auth=bool)).holds


def test_each_report_says_what_the_state_covers():
    questions = {
        "laws": verify.laws,
        "distance": verify.distance,
        "complete": verify.complete,
        "certify": functools.partial(verify.certify, **GUARANTEE),
    }
    for name, question in questions.items():
        default, own, table = (
            question(twist),
            question(twist.with_options(state=lambda t: str(vars(t)))),
            question("twist"),
        )
        assert default.to_json()["state_covers"] == ["_first", "second", "_hidden", "first"]
        assert "The state covers _first, second, _hidden, first." in str(default)
        assert (own.to_json()["state_covers"], "own `state` function" in str(own)) == (None, True)
        assert ("state_covers" in table.to_json(), table.state_covers) == (False, None)
        for result in (default, own):
            Draft202012Validator(verify.schema(name)).validate(json.loads(json.dumps(result.to_json())))
            assert name == "certify" or verify.check(result.certificate()).complete


def test_a_clock_that_ticks_during_the_test_is_left_out(monkeypatch):
    now = [0]

    class Dated:
        def __init__(self):
            self.made = now[0] // 100

        def __setattr__(self, name, value):
            now[0] += name == "on"
            super().__setattr__(name, value)

        on = False

    monkeypatch.setattr(default_state, "time", SimpleNamespace(sleep=lambda _: now.__setitem__(0, now[0] + 5)))
    result = verify.certify(verify.Subject.from_attributes(Dated, on=bool), **GUARANTEE)
    assert (result.verdict, result.state_omits) == ("certified", {"made": "changes with the clock"})


@pytest.mark.parametrize("through_a_property", [False, True])
def test_what_objects_share_by_mistake_is_no_noise(monkeypatch, through_a_property):
    log = []

    class Leaky:
        on = False
        history = property(lambda self: log) if through_a_property else None

        def __init__(self):
            vars(self).update({} if through_a_property else {"history": log})

        def __setattr__(self, name, value):
            log.append(value)
            super().__setattr__(name, value)

    monkeypatch.setattr(default_state, "time", SimpleNamespace(sleep=lambda _: None))
    result = verify.certify(verify.Subject.from_attributes(Leaky, on=bool), **GUARANTEE)
    assert (result.verdict, "history" in result.state_covers) == ("rejected", True)


@pytest.mark.parametrize("m", [2, 30])
def test_variables_that_only_their_getters_can_see_are_part_of_the_state(m):
    def variable(k):
        return lambda thing: k in OUTSIDE.get(thing, ()), lambda thing, on: OUTSIDE.update(
            {thing: OUTSIDE.get(thing, set()) - {k} | ({k} if on else set())}
        )

    variables = {f"flag{k}": variable(k) for k in range(m)}
    kind = type("Remote", (), {name: property(*pair) for name, pair in variables.items()})
    for subject in (
        verify.Subject(Endless, variables),
        verify.Subject.from_attributes(kind, dict.fromkeys(variables, bool)),
    ):
        assert verify.certify(subject, epsilon="0.5", delta="0.5").verdict == "certified"


def test_a_module_of_settings_counts_by_its_attributes():
    def new():
        module = ModuleType("settings")
        module.debug = False
        return module

    assert verify.laws(verify.Subject.from_attributes(new, debug=bool)).holds


def test_a_property_that_never_returns_is_left_out():
    class Waiting:
        on = False
        result = property(lambda self: time.sleep(60))

    result = verify.laws(verify.Subject.from_attributes(Waiting, on=bool).with_options(patience="0.2"))
    assert (result.holds, result.state_omits) == (True, {"result": "is too slow"})


def test_objects_are_closed_one_at_a_time_even_if_only_one_may_exist():
    alive, open_now = weakref.WeakSet(), []

    class Exclusive:
        on = False

        def __init__(self):
            if alive or open_now:
                raise OSError("in use")
            alive.add(self)
            open_now.append(True)

    subject = verify.Subject.from_attributes(Exclusive, on=bool).with_options(close=lambda _: open_now.pop())
    assert (verify.certify(subject, **GUARANTEE).verdict, open_now) == ("certified", [])


def test_a_class_that_its_maker_defines_anew_and_a_shared_logger():
    def new():
        class Local:
            on = False
            off = property(lambda self: not self.on)
            log = property(lambda self: logging.getLogger("verify.tests"))

            def __setattr__(self, name, value):
                self.log.debug("set %s", name)
                super().__setattr__(name, value)

        return Local()

    assert verify.certify(verify.Subject.from_attributes(new, on=bool), **GUARANTEE).verdict == "certified"
