"""Programs written against a release keep working, and what users stored with it still opens."""

import json

import pytest

from tests.conftest import ROOT
from tests.released import keep

RELEASES = pytest.mark.parametrize(
    "record", sorted(keep.HERE.glob("*/surface.json")), ids=lambda path: path.parent.name
)


def facts(record, of_commands):
    found = {fact for fact in json.loads(record.read_text()) if (": " in fact) == of_commands}
    assert found
    return found


@RELEASES
def test_names_and_flags_are_kept(record):
    assert facts(record, of_commands=False) - {*keep.python_names(), *keep.flags()} == set()


@pytest.mark.slow
@RELEASES
def test_commands_on_stored_files_answer_as_they_did(record, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.chdir(ROOT)  # which is undone afterwards, as the commands run in a folder of their own
    assert facts(record, of_commands=True) - set(keep.answers(record.parent / "files")) == set()
