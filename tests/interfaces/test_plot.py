from xml.etree import ElementTree

import pytest

import verify
from tests.benchmarks.instances import planted, planted_values, random_table


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    [
        "proposition-18",
        "loggers",
        "twist:m=3",
        "record:m=4",
        planted(0, m=2, n=64, corruptions=5),
        planted(0, m=5, n=64, corruptions=5),
        random_table(0, m=20, n=2),
        "log-levels",
        planted_values(0, (7,), 14, corruptions=2),
        planted_values(0, (3, 4, 5), 120, corruptions=5),
    ],
    ids=range(10),
)
def test_a_picture_states_the_answer_and_is_the_same_each_time(model, tmp_path):
    result = verify.distance(model)
    result.plot(tmp_path / "a.svg")
    result.plot(tmp_path / "b.svg")
    assert f"= {result.value} (exact)" in (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert (tmp_path / "a.svg").read_bytes() == (tmp_path / "b.svg").read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize(("name", "magic"), [("a.png", b"\x89PNG"), ("a.pdf", b"%PDF")])
def test_other_formats(name, magic, tmp_path):
    verify.distance("split-corner").plot(tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(magic)


def test_values_are_shown_as_text(tmp_path):
    values = ["$x$", "<b>", "a & b"]
    states = {x: {"reads": [value], "writes": [["p", "q", "q"]]} for x, value in zip("pqr", values, strict=True)}
    verify.complete({"variables": {"v": values}, "states": states}, fewest=True).plot(tmp_path / "a.svg")
    texts = {node.text for node in ElementTree.parse(tmp_path / "a.svg").iter()}
    assert {*values, "changed entries"} <= texts


def texts(axes):
    return [text.get_text() for text in axes.texts]


def test_the_split_corner_is_drawn_as_in_figure_3():
    graph, table, cube = verify.distance("split-corner").plot(panels=["graph", "table", "core"]).axes
    assert sorted(text for text in texts(graph) if "$" in text) == ["$T_{1,0}$", "$T_{1,1}$", "$T_{2,0}$", "$T_{2,1}$"]
    assert sorted(text.get_text() for text in table.texts if text.get_weight() == "bold") == ["v", "v'", "y", "y"]
    assert texts(table)[-5:] == ["none", "none", "commutation", "overwrite", "overwrite"]
    assert texts(cube) == ["00", "x", "10", "y", "01", "v', v", "11", "w"]
    assert [cell.get_facecolor() != (1, 1, 1, 1) for cell in cube.patches] == [False, False, True, False]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_the_cube_of_any_core_shows_a_clash_and_the_table_holds_the_core(seed):
    models = [planted(seed, m=6, n=64, corruptions=2), planted_values(seed, (3, 4), 24, corruptions=2)]
    result = verify.distance([*models, random_table(seed, m=2, n=4)][seed % 3])
    figure = result.plot(panels=["table", "core"])
    [table], [cube] = ([axes for axes in figure.axes if ("state" in texts(axes)) == wanted] for wanted in (True, False))
    assert sum(text.get_weight() == "bold" for text in table.texts) == len(result.cores[0])
    assert any(cell.get_facecolor() != (1, 1, 1, 1) for cell in cube.patches)
    assert any(f"(12 of {len(result.placement)} states" in text for text in texts(figure)) == (seed % 3 < 2)


@pytest.mark.slow
def test_a_long_core_is_drawn_whole_or_else_the_caption_says_so(monkeypatch):
    result = verify.distance("exact-to-depth-3")
    [graph] = result.plot(panels=["graph"]).axes
    assert len(graph.patches) == len(result.cores[0]) > 8
    monkeypatch.setattr("verify.interfaces.core_plot._MAX_CORE", 8)
    assert "too many to draw" in " ".join(texts(result.plot(panels=["graph", "table", "core"])))


@pytest.mark.parametrize("panels", ["cube", [], [["graph"]], 3, "core"])
def test_panels_that_cannot_be_drawn_are_refused(panels):
    with pytest.raises(verify.InputError, match=r"^panels: "):
        verify.distance("record:m=1").plot(panels=panels)
