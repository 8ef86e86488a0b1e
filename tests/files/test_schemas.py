"""Real outputs and the gallery's files are held against the schemas."""

import json
import shutil
import tomllib
from functools import cache

import networkx
import pytest
from jsonschema import Draft202012Validator

import verify
from tests.checker import test_interfaces, test_pebbling
from tests.checker.tampering import REMOVE, altered, places
from tests.conftest import ROOT
from tests.files.running import output
from verify import cli
from verify.cli import cost
from verify.schemas import names, schema

CHAIN = "--steps 20 --error 5% --check-cost 1"
LINES = [
    "laws split-corner",
    "laws twist:m=2..3",
    "laws tests.interfaces.subjects:twist",
    "distance split-corner --run-length 1",
    "distance twist:m=3 --timeout 0",
    "complete split-corner",
    "distance log-levels",
    "distance split-corner --worst-start --support 2",
    "laws twist --law lens",
    "complete log-levels --fewest --keep readers",
    "complete split-corner --keep 1 --keep 2",
    "complete split-corner --against record",
    "certify split-corner --epsilon 0.1 --delta 0.1 --run-mean 2",
    "certify record --epsilon 0.5 --delta 0.1 --edits 2",
    "budget --variables 16..17 --epsilon 0.01 --delta 0.1 --run-mean 32",
    "frontier pyramid:2 --context 2..3 --call-price 2",
    "capacity pyramid:2 --memory 1..3",
    "replay incident incident.txt --context 10000 --weighted --evict lru",
    "replay incident incident.txt --context 1",
    "replay incident incident.txt --context 10000 --price 3,15",
    "run report --context 3 --oracle report.py:write --values report.json",
    "run tiled-grid:n=4,C=3..4",
    "run fifo-frontier:n=2",
    f"cost checkpoint {CHAIN} --hazard 1% 10% --runs 20",
    f"cost checkpoint {CHAIN} --false-accept 0.5 --failure 0",
    f"cost retry {CHAIN} --false-accept 0.1 --failure 1%..2%:1%",
    f"cost retry {CHAIN} --missed 0.5 --failure 1%",
    f"cost joint {CHAIN} --false-accept 0.1 --segment-check-cost 2",
    "cost vote --error 10%,20% --failure 1%",
    "cost vote --steps 5 --error 60% --failure 1%",
    f"cost plan {CHAIN} --failure 1%",
    f"cost plan {CHAIN} --failure 1% --validate trace.csv",
    "cost traffic --steps 64 --block-tokens 200",
    "cost trace trace.csv --price big=1,2",
    "diff refund --schema-cases 20 --mutations 0 --search 0 --property-cases 2 --max-ambiguity 1%",
    "claims interfaces/proposition-43 --twins --margins --workers 1",
    "search formula 'x*x < x' --var 'x in (0, 2)'",
    "search dags 'n < 3' --context 3 --max-nodes 3 --workers 1 --no-save",
    "search interfaces gamma --maximize --variables 1 --max-states 2 --workers 1",
    "search interfaces gamma --minimize --variables 1..2 --max-states 2 --workers 1",
    "check c.json",
    "models",
    "schema",
]


@cache
def validator(name):
    return Draft202012Validator(schema(name))


def name_of(line):
    return "-".join(line.split()[: 2 if line.startswith("cost") else 1])


def with_later_keys(document):
    return document | {"later": {"any": [1]}}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "models" / "runs", tmp_path, dirs_exist_ok=True)
    (tmp_path / "trace.csv").write_text(
        "kind,step,model,input_tokens,accepted,correct\nmodel,1,big,9,,yes\nverifier,1,,,yes,\n"
    )
    (tmp_path / "c.json").write_text(json.dumps(verify.laws("twist").certificate()))
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("line", LINES)
def test_each_result_fits_its_schema(line, folder):
    document, judge = json.loads(output(line, "--json")), validator(name_of(line))
    judge.validate(document)
    judge.validate(with_later_keys(document))
    assert not judge.is_valid({"format": 1})
    assert not judge.is_valid(document | {"format": 2})
    # Each key is described: no value is both an object and a truth value.
    for key in document:
        assert not (judge.is_valid(document | {key: {}}) and judge.is_valid(document | {key: True})), key


def test_every_command_has_a_schema_and_a_case():
    commands = {*cli._COMMANDS, "schema"} - {"cost"} | {f"cost-{name}" for name in cost.command.commands}
    assert set(map(name_of, LINES)) == commands == set(names()) - {"interface", "dag", "certificate"}


def test_schemas_are_open_and_agree_on_what_they_share():
    shared = {}
    for name in names():
        document = json.loads(output(f"schema {name}"))
        for key, definition in document["$defs"].items():
            if key not in shared:
                Draft202012Validator.check_schema(definition)
            assert shared.setdefault(key, definition) == definition, (name, key)
        assert 'Properties": false' not in json.dumps(document)


def test_a_mistyped_schema_is_suggested():
    with pytest.raises(verify.InputError, match="did you mean 'certificate'"):
        schema("certificates")


@pytest.mark.slow
def test_the_gallery_fits():
    for listing in verify.gallery().models:
        if listing.kind == "interface" and listing.name != "twisted-rectangle":
            validator("interface").validate(json.loads(output("models", listing.name)))
    folder = ROOT / "models" / "interfaces"
    validator("interface").validate(json.loads((folder / "proposition-43.json").read_text(encoding="utf-8")))
    validator("interface").validate(tomllib.loads((folder / "loggers.toml").read_text(encoding="utf-8")))
    for name in ("report", "incident", "fft:4"):
        validator("dag").validate(json.loads(output("models", name)))
    for key in ("edges", "links"):
        graph = networkx.DiGraph([((0, 1), 2), (2, "c")])
        validator("dag").validate(json.loads(json.dumps(networkx.node_link_data(graph, edges=key))))


@pytest.mark.parametrize(
    ("name", "document"),
    [
        ("interface", {"variables": 1, "states": {}}),
        ("interface", {"variables": 1, "states": {"x": {"reads": "2", "writes": [["x", "x"]]}}}),
        ("interface", {"variables": 1, "states": {"x": {"reads": "0", "writes": [["x"]]}}}),
        ("interface", {"variables": {"v": [1]}, "states": {"x": {"reads": [1], "writes": [["x"]]}}}),
        ("interface", {"variables": {"v": [1, 2]}, "states": {"x": {"reads": "1", "writes": [["x", "x"]]}}}),
        ("dag", {"nodes": ["a"]}),
        ("dag", {"edges": [["a", "b", "c"]]}),
        ("dag", {"edges": [["a", "b"]], "directed": False}),
    ],
)
def test_the_schema_and_the_reader_refuse_a_bad_model(name, document):
    assert not validator(name).is_valid(document)
    with pytest.raises(verify.InputError):
        (verify.read_dag if name == "dag" else verify.read_interface)(document)


@pytest.mark.parametrize(
    ("source", "name"), [(source, name) for source in (test_interfaces, test_pebbling) for name in source.QUESTIONS]
)
def test_certificates_fit_also_with_a_later_kind_of_proof(source, name):
    certificate, judge = source.true(name), validator("certificate")
    judge.validate(certificate)
    assert not judge.is_valid(altered(certificate, ("problem", "question"), REMOVE))
    assert not judge.is_valid(certificate | {"proof": {}})
    for path in places(certificate["proof"], ("proof",)):
        if path[-1] == "kind":
            judge.validate(altered(certificate, path[:-1], {"kind": "later", "steps": "other"}))
            assert not judge.is_valid(
                altered(certificate, path[:-1], {"kind": "tree" if source is test_interfaces else "labels"})
            )


def test_a_replay_and_a_later_question_fit():
    certificate = verify.replay("chain:2", ["x1", "x2"], 2).certificate()
    validator("certificate").validate(certificate)
    validator("certificate").validate({"format": 1, "problem": {"question": "later"}, "proof": {}})
