"""Packed certificates. Small tables stand in for large ones."""

import base64
import json
import zlib

import jsonschema
import pytest

import verify
from tests.checker.tampering import REMOVE, alterations, altered, places
from verify.checker.interfaces import packed as unpacking
from verify.interfaces.formats import packed

PLACES = ("problem", "interface", "packed"), ("proof", "packed")


def both_forms(result):
    with pytest.MonkeyPatch.context() as patch:
        plain = result.certificate()
        patch.setattr(packed, "LEAST_ENTRIES", 0)
        return json.loads(json.dumps([plain, result.certificate()]))


@pytest.fixture(scope="module")
def certificate():
    return both_forms(verify.distance("split-corner", run_mean=1))[1]


def text_at(certificate, place):
    return text_at(certificate[place[0]], place[1:]) if place else certificate


@pytest.mark.parametrize(("model", "options"), [("twist", {}), ("log-levels", {"run_mean": 1}), ("record", {})])
def test_it_unpacks_to_the_plain_form_and_has_its_verdict(model, options):
    plain, short = both_forms(verify.distance(model, **options))
    assert "placement" not in short
    assert unpacking.unpacked(short) | {"disagreements": plain["disagreements"]} == plain
    assert verify.check(short) == verify.check(plain)
    assert verify.check(short).complete


def test_values_with_a_decimal_point_are_found_in_a_file(tmp_path):
    rows = {"a": {"reads": [0.5], "writes": [["a", "a"]]}, "b": {"reads": [1e-7], "writes": [["a", "b"]]}}
    plain, short = both_forms(verify.distance({"variables": {"v": [0.5, 1e-7]}, "states": rows}))
    for name, document in (("plain", plain), ("short", short)):
        (tmp_path / name).write_text(json.dumps(document))
    assert verify.check(tmp_path / "short") == verify.check(tmp_path / "plain")
    assert verify.check(tmp_path / "short").complete
    assert verify.check(short).complete


@pytest.mark.parametrize("more", [b'"cubes": [], ', b'"remark": %s, ' % (b"1" * 1_000_001)], ids=["twice", "digits"])
def test_what_is_packed_is_parsed_as_strictly_as_a_file(certificate, more):
    data = b"{" + more + zlib.decompress(base64.b64decode(certificate["proof"]["packed"]))[1:]
    forged = altered(certificate, PLACES[1], base64.b64encode(zlib.compress(data)).decode())
    assert verify.check(forged).reason == "what is packed is damaged"


def test_it_fits_the_schema(certificate):
    jsonschema.Draft202012Validator(verify.schema("certificate")).validate(certificate)


def test_other_questions_keep_the_plain_form():
    for result in verify.complete("twist"), verify.certify("twist", epsilon="1/8", delta="1/8"):
        plain, short = both_forms(result)
        assert plain == short


@pytest.mark.slow
@pytest.mark.parametrize("place", PLACES)
def test_no_change_to_what_is_packed_gets_a_false_claim_through(certificate, place):
    inner, truth = json.loads(zlib.decompress(base64.b64decode(text_at(certificate, place)))), verify.check(certificate)
    rejected = 0
    for changed in (changed for path in places(inner) for changed in alterations(inner, path)):
        forged = altered(certificate, place, packed.packed(changed)["packed"])
        if not (verdict := verify.check(forged)).accepted:
            rejected += 1
        elif verdict.complete and verdict.instance != truth.instance:  # another table, of which it must be true
            table = unpacking.unpacked(forged)["problem"]["interface"]
            assert str(verify.distance(table, run_mean=1).value) == forged["upper"]
    assert rejected > 100


@pytest.mark.parametrize("place", PLACES)
def test_damage_and_further_keys_are_rejected(certificate, place, monkeypatch):
    data = base64.b64decode(text := text_at(certificate, place))
    further = packed.packed(json.loads(zlib.decompress(data)) | {"remark": 1})["packed"]
    damaged = [data[:-5], data + b"x", data[:9] + bytes(5) + data[14:], zlib.compress(b"[]"), zlib.compress(b"\xff{")]
    for new in [REMOVE, 7, "é", f"?{text}", further, *(base64.b64encode(each).decode() for each in damaged)]:
        assert not verify.check(altered(certificate, place, new)).accepted, new
    monkeypatch.setattr(unpacking, "MAX_BYTES", 50)
    assert "too long" in verify.check(certificate).reason


@pytest.mark.parametrize(
    ("path", "new"),
    [
        (("upper",), "1/4"),
        (("lower",), "1"),
        (("disagreements",), []),
        (("placement",), {}),
        (("proof", "lower"), None),
        (("problem", "interface", "start"), {"x": "1"}),
        (("problem", "interface", "remark"), ""),
    ],
)
def test_what_stands_beside_the_packed_parts_is_checked(certificate, path, new):
    assert not verify.check(altered(certificate, path, new)).accepted
