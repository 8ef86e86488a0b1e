import pytest

import verify
from tests.benchmarks.instances import planted, random_table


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
    ],
    ids=range(7),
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
