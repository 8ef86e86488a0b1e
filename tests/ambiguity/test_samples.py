"""The reference samples, the gallery, and the command."""

import json
import shutil
from fractions import Fraction

import pytest
from click.testing import CliRunner

import verify
from verify.cli import diff


def sample(shared, name):
    if not shutil.which(program := {"parcel-fee": "sh", "tag-list": "node"}[name]):
        pytest.skip(f"needs {program}")
    folder = shared / "cases" / "contracts" / name
    expected = json.loads((folder / "expected.json").read_text())
    return folder, expected, folder / expected["contract"], [folder / path for path in expected["builds"].values()]


def shape(value):
    """The keys of a report, as far as they are not names."""
    return {
        key: set(item) if key in ("pool", "rao", "behaviours", "readings") else set() for key, item in value.items()
    }


@pytest.mark.parametrize("name", ["parcel-fee", "tag-list"])
def test_a_sample_matches_its_expected_figures(shared, name, unexplained, unrepeated):
    folder, expected, contract, builds = sample(shared, name)
    report = verify.diff(contract, builds, pool=folder / "pool.jsonl", pool_only=True).to_json()
    for key in ("ambiguity", "floor_on_error", "distances"):
        assert report["fractions"][key] == expected[key]
    assert report["pool"].items() >= expected["pool"].items()
    chao = float(Fraction(expected["behaviours"]["chao"]))
    assert report["behaviours"].items() >= (expected["behaviours"] | {"chao": chao}).items()
    keys = ("groups", "inputs", "share", "tiers")
    assert [{key: split[key] for key in keys} for split in report["splits"]] == expected["splits_by_partition"]

    peer = json.loads((folder / "peer" / "default.json").read_text())
    assert all(shape(report)[key] >= keys for key, keys in shape(peer).items())
    assert all(report[key] == peer[key] for key in ("digest", "severity", "readings"))
    assert [row | {"path": ""} for row in report["ensemble"]] == [row | {"path": ""} for row in peer["ensemble"]]
    assert report["splits"][0].keys() >= peer["splits"][0].keys()


def test_parcel_fee_exactly(shared):
    _, expected, contract, builds = sample(shared, "parcel-fee")
    result = verify.diff(contract, builds, exact=True)
    assert result.to_json()["exact"] == {"ambiguity": "109/3600", "inputs": 1800}
    assert [split.obligations for split in result.splits] == [("fee.economy",), ("fee.heavy",), ("fee.ceiling",)]
    assert (result.splits[1].condition, result.splits[2].witness) == ("weight == 30", expected["planted"][2]["example"])


@pytest.mark.parametrize("number", range(3))
def test_weights_a_reference_and_severities(shared, unexplained, monkeypatch, number, unrepeated):
    for setting in ("signal.signal", "gc.set_threshold"):
        monkeypatch.setattr(setting, lambda *arguments: None)
    folder, expected, contract, builds = sample(shared, "tag-list")
    variant = expected["variants"][number]
    words = [contract, *builds, "--realistic", folder / "pool.jsonl", "--pool-only", *variant["args"], "--json"]
    report = json.loads(CliRunner().invoke(diff.command, list(map(str, words)), catch_exceptions=False).stdout)
    for figures in (report["fractions"], report["realistic"]["fractions"]):
        assert (figures["ambiguity"], figures["to_reference"]) == (variant["ambiguity"], variant.get("to_reference"))


def test_the_gallery_contract_from_the_command_line(command, tmp_path):
    assert ("refund", "contract") in [(model.name, model.kind) for model in verify.gallery().models]
    done = command("diff", "refund", "--exact", "--top", 2, "--max-ambiguity", "3%", "-o", "report.json")
    assert (done.returncode, done.stderr) == (1, "")
    assert done.stdout.startswith("Ambiguity = 73/2048")
    assert "... and 2 more splits" in done.stdout
    report = json.loads((tmp_path / "report.json").read_text())
    assert {build["pinned"] for build in report["ensemble"]} == {report["digest"]}
    assert [split["combines"] for split in report["splits"]] == [[], [], [], [1, 3]]
    assert report["readings"]["splits"][0]["chosen"] == {"closed": "too late", "plain": "in time"}
