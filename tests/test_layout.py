"""Reports in narrow terminals."""

import io

import pytest

import verify
from verify.rendering.report import Grid, show


def shown(blocks, width):
    show(blocks, text := io.StringIO(), width)
    return text.getvalue()


@pytest.mark.parametrize("width", [30, 48, 60])
def test_no_word_or_number_is_cut(width):
    results = [verify.gallery(), verify.laws("split-corner"), verify.budget(variables=64, epsilon="1%", delta="1e-6")]
    long = Grid(["state", "mass", "remark"], [["状態 一", f"1/{3**200}", "some words " * 9], ["b", "0", ""]])
    for blocks in [*(result._blocks(None) for result in results), [long]]:
        text = shown(blocks, width)
        assert all(len(line) <= width or " " not in line for line in text.splitlines())
        wide = {word.rstrip(":") for word in shown(blocks, 2000).split() if "─" not in word}
        assert {word.rstrip(":") for word in text.split() if "─" not in word} == wide


def test_a_table_that_cannot_fit_becomes_records_but_not_in_a_pipe():
    grid = Grid(["name", "value"], [["a" * 100, "1" * 25], ["b", "2"]])
    assert shown([grid], 110) == f"  name: {'a' * 100}\n    value: {'1' * 25}\n\n  name: b\n    value: 2\n"
    assert shown([grid], None).splitlines()[2].split() == list(grid.rows[0])
