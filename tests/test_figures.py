"""The text of pictures."""

import random
import warnings
from pathlib import Path

import matplotlib
import pytest
from matplotlib import font_manager
from matplotlib.figure import Figure

import verify
from verify.errors import FontWarning
from verify.rendering import figures


def test_dollars_in_a_file_name_are_text(tmp_path):
    (dag := tmp_path / "a$_^$b.edges").write_text("$x_$ $\\y$\n")
    result = verify.frontier(dag, 2)
    for drawn in (result, result.cheapest):
        drawn.plot(path := tmp_path / "a.svg")
        assert dag.name in path.read_text(encoding="utf-8")


def test_names_that_are_cut_stay_apart():
    rng = random.Random(0)
    for length in (4, 10, 24):
        names = sorted({"x" * rng.randrange(30) + "".join(rng.choices("ab", k=9)) + "y" * 20 for _ in range(200)})
        texts = figures.clipped(names, length)
        assert len(set(texts)) == len(names)
        assert max(map(len, texts)) <= length + 5


def test_equal_frontiers_are_one_curve_under_all_their_names(tmp_path):
    verify.sweep(verify.frontier, "tree:2", context="3..7").plot(path := tmp_path / "a.svg")
    assert "C = 4 to C = 7" in path.read_text(encoding="utf-8")


def test_a_font_is_found_for_a_name_or_else_there_is_a_warning(monkeypatch, tmp_path):
    stix = str(Path(matplotlib.get_data_path(), "fonts", "ttf", "STIXGeneral.ttf"))
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [__file__, stix])
    schedule = verify.frontier({"edges": [["\N{MATHEMATICAL BOLD SCRIPT CAPITAL A}", "数据"]]}, 2).cheapest
    with pytest.warns(FontWarning, match="no installed font has '数据'"):
        schedule.plot(path := tmp_path / "a.svg")
    assert "STIXGeneral" in path.read_text(encoding="utf-8")
    with warnings.catch_warnings(action="error"):
        assert "<img" in schedule._repr_html_()


@pytest.mark.slow
def test_each_plot_returns_its_figure_and_needs_no_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frontier = verify.frontier("tree:2", 3)
    results = [
        verify.laws("loggers"),
        verify.distance("loggers"),
        verify.complete("loggers"),
        verify.budget(4, epsilon="1%", delta="1%"),
        frontier,
        frontier.cheapest,
        verify.capacity("tree:2"),
        verify.search_dags("n < 2", max_nodes=3, context=2, workers=1),
        verify.search_interfaces("Dinf <= 0", variables=1, max_states=2, workers=1),
        verify.replay("tree:2", frontier.cheapest, 3),
        verify.costs.checkpoint(steps=100, error="1%", check_cost=3),
        verify.costs.checkpoint(mtbf=100, check_cost=3),
        verify.costs.traffic(steps=8, block_tokens=20, prompt_tokens=50),
        verify.sweep(verify.laws, "split-corner", run_mean="0..1"),
        verify.sweep(verify.frontier, "tree:2", context="3..4"),
        verify.sweep(verify.frontier, "tree:2", context="3..4", memory=0),
    ]
    for result in results:
        assert isinstance(figure := result.plot(), Figure)
        assert figure.axes
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert not list(tmp_path.iterdir())


def test_a_figure_that_is_saved_later_has_the_changes_and_keeps_names_as_text(tmp_path):
    figure = verify.frontier({"edges": [["$x_$", "b"]]}, 2).cheapest.plot()
    figure.suptitle("Mine")
    figure.savefig(path := tmp_path / "a.tex")
    assert "{Mine}" in path.read_text(encoding="ascii")
    assert r"{$\$$x\_$\$$}" in path.read_text(encoding="ascii")
