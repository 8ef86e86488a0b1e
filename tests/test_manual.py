"""The commands that the README and the manual show. Their Python examples are doctests."""

import re
import shlex
import shutil

import pytest
from click.testing import CliRunner

from tests.conftest import ROOT
from verify.cli import _verify

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Those that name the reader's own files, or take many seconds, are only parsed.
UNRUN = re.compile(
    r"my_paper|pack/|\.hdag|\.onnx|spans\.|tls\.py|plan\.json|"
    r"search interfaces|^verify claims$|theorem-1a|fifo-frontier"
)


def commands(page):
    lines = re.findall(r"^(?:    )?(verify [^#\n]*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    parts = (part.strip() for line in lines for part in line.split("&&"))
    return [part for part in parts if not re.search(r"\b(MODEL|DAG|FILE|CONTRACT)\b|\[", part)]


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_the_commands_of_a_page_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if page.name != "README.md":
        shutil.copytree(ROOT / "models", "models")
    for line in commands(page):
        words = shlex.split(line.partition(" > ")[0])[1:] + ["--help"] * bool(UNRUN.search(line))
        result = CliRunner().invoke(_verify, words, standalone_mode=False, catch_exceptions=False)
        assert result.output, line
        assert result.return_value in (0, *[1] * (words[0] in ("laws", "search"))), line


def test_each_link_leads_somewhere():
    for page in PAGES:
        for target, heading in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8")):
            text = (page.parent / target if target else page).read_text(encoding="utf-8")
            anchors = [
                re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"#+ (.*)", text)
            ]
            assert not heading or heading in anchors, f"{page.name}: {target}#{heading}"


def test_each_command_has_an_example_and_completes():
    pending = [_verify]
    for command in pending:
        assert command.epilog.startswith("verify "), command.name
        pending += [command.get_command(None, name) for name in getattr(command, "list_commands", lambda _: [])(None)]
    asking = {"_VERIFY_COMPLETE": "bash_complete", "COMP_WORDS": "verify frontier bitr", "COMP_CWORD": "2"}
    assert CliRunner().invoke(_verify, env=asking, prog_name="verify").output == "plain,bitrev\n"
