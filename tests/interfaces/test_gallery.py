import logging
from fractions import Fraction

import pytest

import verify


def test_every_listed_model_builds_with_its_listed_defaults():
    for listing in (model for model in verify.gallery().models if model.kind == "interface"):
        spelled_out = ",".join(f"{key}={value}" for key, value in listing.parameters.items())
        assert verify.read_interface(f"{listing.name}:{spelled_out}") == verify.read_interface(listing.name)


def test_loggers_is_what_the_logging_module_does():
    levels = {"unset": logging.NOTSET, "warn": logging.WARNING, "debug": logging.DEBUG}
    table = verify.read_interface("loggers")
    for x, name in enumerate(table.states):
        for column, setter in enumerate(table.setters):
            manager = logging.Manager(logging.RootLogger(logging.WARNING))
            pair = manager.getLogger("app"), manager.getLogger("app.db")
            for logger, level in zip(pair, name.split("-"), strict=True):
                logger.setLevel(levels[level])
            assert table.reads[x] == sum(
                (logger.getEffectiveLevel() == logging.DEBUG) << i for i, logger in enumerate(pair)
            )
            pair[column // 2].setLevel(logging.DEBUG if column % 2 else logging.WARNING)
            assert [logger.level for logger in pair] == [levels[word] for word in table.states[setter[x]].split("-")]


def test_log_levels_is_what_the_logging_module_does():
    def new():
        manager = logging.Manager(logging.RootLogger(logging.WARNING))
        manager.getLogger("app").setLevel("WARNING")
        return manager.getLogger("app"), manager.getLogger("app.db")

    def level(i):
        levels = ["DEBUG", "INFO", "WARNING"]
        return (
            lambda pair: logging.getLevelName(pair[i].getEffectiveLevel()),
            lambda pair, to: pair[i].setLevel(to),
            levels,
        )

    def name(pair):
        return "-".join(logging.getLevelName(logger.level) for logger in pair).lower().replace("notset", "unset")

    live = verify.read_interface(verify.Subject(new=new, variables={"parent": level(0), "child": level(1)}, state=name))
    table = verify.read_interface("log-levels")

    def rows(interface):
        names = [state.strip("'") for state in interface.states]
        return {names[x]: (label, [names[s[x]] for s in interface.setters]) for x, label in enumerate(interface.reads)}

    assert (rows(live), live.values) == (rows(table), table.values)


def test_the_rectangle_fails_commutation_where_lemma_23_says():
    result = verify.laws("twisted-rectangle")
    states = verify.read_interface("twisted-rectangle").states
    assert {failure.law for failure in result.failures} == {"commutation"}
    assert {f.state for f in result.failures} == {x for x in states if {x[:4].count("1"), x[4:8].count("1")} <= {1, 2}}


def test_masks_copies_and_passive_variables_keep_the_violation_rate():
    plain, masked = (verify.read_interface(f"twisted-rectangle:copies=2,passive=1,masks={seed}") for seed in (0, 5))
    assert len(plain.states) == len(masked.states) == 2 * 2**10
    assert plain.setters != masked.setters
    assert verify.laws(plain).violation_rate == verify.laws(masked).violation_rate == Fraction(3, 8)


@pytest.mark.slow
def test_groups_are_independent():
    assert verify.laws("twisted-rectangle:groups=2").violation_rate == 1 - Fraction(5, 8) ** 2


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("twist:m=200", "m: may be 64 at most"),
        ("twist:m=40", "past the limit"),
        ("twist:m=1", "at least 2"),
        ("twist:m=2.5", "not a whole number"),
        ("twist:q=3", "unknown parameter 'q'; it has m"),
        ("twist:m=2,m=3", "repeated"),
        ("twisted-rectangle:J=64", "1 to 64 variables"),
        ("proposition-18:bad=12", "bad may not exceed cubes"),
        ("lead-in:of=twist", "4 setters cannot lead to 8 starts"),
        ("split-korner", "did you mean 'split-corner'"),
    ],
)
def test_bad_names(spec, message):
    with pytest.raises(verify.InputError, match=message):
        verify.read_interface(spec)


@pytest.mark.parametrize(("m", "depth", "states"), [(2, 2, 5), (5, 3, 32), (6, 3, 92), (8, 4, 256), (9, 4, 711)])
def test_the_balls_close_a_short_walk_into_one_cube(m, depth, states):
    table = verify.read_interface(f"twisted-walk:m={m},depth={depth}")
    assert len(table.states) == states
    assert (f"w{2 * m}" in table.states) == (states != 2**m)


@pytest.mark.parametrize("mean", [Fraction(1, 3), Fraction(8, 13), Fraction(2, 3), Fraction(2)])
def test_the_ratio_from_one_start_follows_its_formula(mean):
    for model in ("one-start-record", "lead-in"):
        result = verify.distance(model, run_mean=mean)
        assert result.value / result.violation_rate == (mean**2 + 6 * mean + 4) / (2 * (mean**2 + 2 * mean + 2))
