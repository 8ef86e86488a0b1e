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
