"""Markup, formulas and escape codes in what `search` and `cost plan --from-trace` are given."""

import csv

import pytest

import verify
from tests.files.running import output

NAMES = ["[bold]x[/]", "=1+1", "\x1b[31mred", "a\"b'<c>"]


@pytest.mark.parametrize("form", ["--all", "--csv", "--latex"])
def test_the_steps_of_a_trace_stay_text_in_a_plan(form, tmp_path):
    with (path := tmp_path / "t.csv").open("w", newline="") as file:
        rows = [["model", run, name, name, run > k] for run in range(9) for k, name in enumerate(NAMES)]
        csv.writer(file).writerows([["kind", "chain", "step", "model", "correct"], *rows])
    for more in ([], ["--validate", path]):
        text = output(f"cost plan --failure 50% --per-step --no-drift {form} --from-trace", path, *more)
        assert text
        assert "\x1b" not in text
        assert not any(cell.startswith("=") for row in csv.reader(text.splitlines()) for cell in row)


@pytest.mark.parametrize("name", NAMES)
def test_a_search_refuses_such_names_in_plain_text(name):
    for words in (["x < 2", "--var", f"{name} in (0, 1)"], [name]):
        with pytest.raises(verify.InputError) as refusal:
            output("search formula", *words)
        assert str(refusal.value).isprintable()


def test_a_variable_cannot_take_the_place_of_the_verdict():
    assert output("search formula verdict<2 --var verdict=1..3 --csv") == "verdict,verdict (variable)\nrefuted,2\n"
