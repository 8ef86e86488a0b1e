import os
import sys

import pytest

GUARANTEE = "--epsilon", "0.1", "--delta", "1%"
TWIST = "tests.interfaces.subjects:twist"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "code", "verdict"),
    [("record", 0, "certified"), (TWIST, 1, "rejected"), ("split-corner --tester laws", 3, "passed")],
)
def test_verdicts_and_exit_codes(command, arguments, code, verdict):
    answer = command.json("certify", *arguments.split(), *GUARANTEE, code=code)
    assert (answer["verdict"], answer["witness"] is None) == (verdict, code != 1)
    assert answer["setter_calls"] > 0 < answer["samples"]


def test_the_printed_python_fails_when_pasted(command):
    script = command("certify", TWIST, *GUARANTEE).stdout.partition("To see it:\n")[2]
    with pytest.raises(AssertionError):
        exec(script, {})


@pytest.mark.slow
def test_a_live_object_is_a_model_like_any_other(command):
    assert command("complete", TWIST, "-o", "fixed.json", "--certificate", "c.json").returncode == 0
    assert [command(*words).returncode for words in (("laws", TWIST), ("laws", "fixed.json"), ("check", "c.json"))] == [
        1,
        0,
        0,
    ]


@pytest.mark.slow
def test_budget_with_its_picture(command):
    done = command("budget", "--variables", 64, "--epsilon", "0.01", "--delta", "1e-6", "--plot", "b.svg")
    assert done.stdout.startswith("Cheapest: audit, with 1,382 samples")
    assert "Proposition 18" in done.stdout
    assert "depth allowed" in (command.folder / "b.svg").read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar(command):
    import pty
    import subprocess

    ours, theirs = pty.openpty()
    words = [*command.words, "certify", "tests.interfaces.subjects:wide", *GUARANTEE]
    options = command.options | {"env": command.options["env"] | {"TERM": "xterm"}}
    assert subprocess.run(words, stdout=subprocess.DEVNULL, stderr=theirs, **options).returncode == 0
    assert b"/47" in os.read(ours, 1 << 16)
