"""The picture of room against extra compute."""

from xml.etree import ElementTree

import pytest

import verify
from verify.pebbling.results.trade_off import Sample, TradeOff, band, draw_trade_offs


def texts(path):
    return {element.text for element in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")}


@pytest.mark.slow
def test_a_range_of_contexts_with_no_memory_is_drawn_as_one_curve(tmp_path):
    table = verify.sweep(verify.frontier, "adjoint:50", context="2..7", memory=0, inputs="stream", sliding=True)
    table.plot(path := tmp_path / "curve.svg")
    assert texts(path) >= {"extra compute", "the best possible", "infeasible", "C = 7: 174 calls"}
    assert "the best lies here" not in texts(path)


def test_each_size_of_a_family_has_a_curve(tmp_path):
    table = verify.sweep(verify.frontier, "pyramid:2..4", context="4..5", memory=0, inputs="free")
    table.plot(path := tmp_path / "curves.svg")
    assert texts(path) >= {"size = 2", "size = 3", "size = 4 (infeasible)"}


def test_a_schedule_holds_for_more_room_and_a_bound_for_less():
    samples = [Sample(9, 11, 15), Sample(2, 30, None), Sample(3, None, None), Sample(7, 10, 14), Sample(8, 10, None)]
    assert band(samples) == [(2, None, None), (3, None, None), (7, 11, 14), (8, 11, 14), (9, 11, 14)]


@pytest.mark.parametrize(("once", "unit"), [(0, 0), (10, 1), (10, 10**6), (2**70, 2**63)])
def test_bounds_are_drawn_as_a_band_at_any_magnitude(tmp_path, once, unit):
    samples = [Sample(k * max(1, unit), once + unit // k, once + 9 * unit // k if k > 1 else None) for k in (1, 2, 5)]
    draw_trade_offs(path := tmp_path / "band.svg", "$a<b$", [TradeOff("", once, samples)], weighted=True)
    assert texts(path) >= {"$a<b$", "schedules found", "proved lower bound", "the best lies here"}
