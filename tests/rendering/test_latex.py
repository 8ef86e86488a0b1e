"""Tables and TikZ pictures, as pdflatex sets them."""

import os
import random
import re
import shlex
import shutil
import string
import subprocess
from fractions import Fraction

import pytest
from click.testing import CliRunner

import verify
from tests.benchmarks.instances import planted, planted_values
from verify.cli import _verify
from verify.errors import FontWarning
from verify.rendering import latex
from verify.rendering.latex_tables import table

NAMES = ["$x_1$ & 5% #{", "\\undefined}~^^M", '[1]*"<|>!`--\n', "γ∞ℓ≤₂⁻ⁿx̄ν̂é", "数据😀\u0301"]
SIGNS = string.printable + "".join([*latex._MATH, *latex._TEXT]) + "éïçőåᵢⱼ²₊ᵐ李ж\u0338\u0304\ud800"
WITNESS = "--steps 100 --error 5% --check-cost 0.2 --false-accept 1% --false-reject 5%"
QUESTIONS = [  # beside the examples of the help
    "distance twist:m=2..3 --run-mean 0..1:1/3",
    "laws split-corner --run-mean 0..70",
    "laws split-corner --run-length 300 --start x",
    "complete loggers --fewest",
    "frontier tree:2..3 --context 3..4 --memory 0..1",
    "cost checkpoint --mtbf 1000 --check-cost 3..4 --restart-cost 2",
    f"cost plan {WITNESS} --segment-check-cost 1..3 --failure 1%",
    "claims --timeout 2",
]


@pytest.fixture
def typeset(tmp_path):
    """Compiles texts with just the packages that they ask for, and returns the number of pages."""
    if not shutil.which("pdflatex"):
        (pytest.fail if os.environ.get("VERIFY_REQUIRE_TEX") else pytest.skip)("pdflatex is not installed")

    def compiled(texts, size=10):
        groups, pages = {}, 0
        for text in texts:
            groups.setdefault("".join(re.findall(r"^% Needs (\\usepackage{\w+})", text, re.MULTILINE)), []).append(text)
        for packages, group in groups.items():
            body = "\n\\clearpage\n".join(group)
            source = f"\\documentclass[{size}pt]{{article}}{packages}\\begin{{document}}\n{body}\n\\end{{document}}\n"
            (tmp_path / "paper.tex").write_text(source, encoding="ascii")
            (tmp_path / "paper.aux").unlink(missing_ok=True)
            for _ in range(1 + ("longtable" in packages)):  # which settles its widths in a second run
                words = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex"]
                done = subprocess.run(words, cwd=tmp_path, capture_output=True, encoding="latin-1")
                assert done.returncode == 0, done.stdout[-1500:]
                log = (tmp_path / "paper.log").read_text(encoding="latin-1")
                assert not re.findall(r"^(?:Overfull|Missing character).*\n.*", log, re.MULTILINE)
            pages += int(re.search(r"\((\d+) pages?", log)[1])
        return pages

    return compiled


def commands_with_latex():
    pending = [((), _verify)]
    for path, command in pending:
        names = getattr(command, "list_commands", lambda _: [])(None)
        pending += [((*path, name), command.get_command(None, name)) for name in names]
    return {" ".join(path): each for path, each in pending if any("--latex" in flag.opts for flag in each.params)}


def printed(line):
    return CliRunner().invoke(_verify, shlex.split(line), standalone_mode=False, catch_exceptions=False).stdout


@pytest.mark.slow
@pytest.mark.parametrize("name", commands_with_latex())
def test_each_table_of_a_command_compiles_and_fits(name, typeset, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    *before, example = commands_with_latex()[name].epilog.splitlines()[0].removeprefix("verify ").split(" && verify ")
    for line in before:
        printed(line)
    flags = "--latex" + " --timeout 2" * name.startswith("search")
    tables = [printed(f"{line} {flags}") for line in [example, *QUESTIONS] if line.startswith(f"{name} ")]
    assert tables
    assert all(re.search(r"\\end{(tabular\*?|longtable)}", text) for text in tables)
    assert typeset(tables) >= len(tables)


def random_columns(rng):
    def text(most):
        letters = rng.choice([SIGNS, "WM", "abcdefgh  ", "i. ", "0123456789/"])
        return "".join(rng.choices(letters, k=rng.randrange(most)))

    kinds = [
        lambda: rng.choice([*NAMES, None]),
        lambda: text(8),
        lambda: text(40),
        lambda: text(300),
        lambda: rng.randrange(-(10**6), 10**6),
        lambda: Fraction(-(7 ** rng.randrange(60)), 3 ** rng.randrange(20)),
        lambda: rng.choice([-1.23456e-200, float("inf"), float("nan"), 0.5]),
    ]
    rows, columns = rng.choice([1, 3, 30]), rng.choices(kinds, k=rng.choice([1, 2, 3, 6, 14]))
    return {f"{text(30)}{k}": [kind() for _ in range(rows)] for k, kind in enumerate(columns)}


@pytest.mark.slow
@pytest.mark.parametrize("size", [10, 11, 12])
def test_any_table_compiles_and_fits(size, typeset):
    rng = random.Random(size)
    assert typeset([table(random_columns(rng), rng.randrange(4)) for _ in range(30)], size) >= 30


@pytest.mark.slow
def test_no_character_is_wider_than_its_estimate(typeset):
    typeset([rf"\hbox to {10 * 10.1 * latex.width(c):.2f}pt{{{latex.escaped(c) * 10}\hfil}}" for c in SIGNS])


@pytest.mark.slow
@pytest.mark.parametrize(
    "cells", [["word " * 3000], ["x" * 9000], [Fraction(1, 7**9000)], list(range(200))], ids=range(4)
)
def test_what_is_long_breaks_over_pages(cells, typeset):
    assert typeset([table({"first": cells, "second": cells})]) > 2


@pytest.mark.slow
def test_a_ledger_stays_one_table_and_fits_from_the_first_run(typeset):
    columns = {"id": [f"ambiguity/half-needs-equal-weights-{k}" for k in range(40)]}
    columns |= {head: ["holds"] * 25 + ["not-checkable"] * 15 for head in ("verdict", "expected", "evidence")}
    columns |= {"instances": [80] * 40, "informative": [0] * 40, "margins": ["K ÷ 100,000; m + 2 → m + 1; " * 3] * 40}
    assert (text := table(columns)).count(r"\endhead") == 1
    assert typeset([text]) > 1


def test_a_wide_table_loses_no_cell_and_repeats_what_names_a_row():
    columns = {"key": ["alpha", "beta"], "story": ["once " * 40 + "end", None]}
    columns |= {f"column {k}": [10**6 + k, 2 * 10**6 + k] for k in range(20)}
    text = table(columns)
    assert all(text.count(str(cell)) == 1 for cells in list(columns.values())[1:] for cell in cells if cell)
    assert text.count("alpha") == text.count(r"\noindent") > 1
    assert "usepackage" not in text


@pytest.mark.slow
def test_a_character_that_latex_lacks_is_spelled_and_noted(tmp_path):
    assert re.fullmatch(r"% .*code points.*U\+674E.*", table({"name": ["李"]}), re.DOTALL)
    assert "%" not in table({"name": ["γ ≤ é"]})
    with pytest.warns(FontWarning, match="LaTeX's own fonts lack '李'"):
        verify.frontier({"edges": [["李", "b"]]}, 2).cheapest.plot(tmp_path / "a.tex")
    assert "U+674E" in (tmp_path / "a.tex").read_text(encoding="ascii")


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::verify.errors.FontWarning")
def test_pictures_compile_and_fit_as_tikz(typeset, tmp_path):
    states = {name: {"reads": [name], "writes": [NAMES[:1] * len(NAMES)]} for name in NAMES}
    results = [
        verify.distance("split-corner"),
        verify.complete({"variables": {NAMES[0]: NAMES}, "states": states}),
        verify.distance(planted(0, m=5, n=64, corruptions=5)),
        verify.distance(planted_values(0, (7,), 14, corruptions=2)),
        verify.laws("loggers"),
        verify.budget(8, epsilon="1%", delta="1%"),
        verify.frontier({"edges": [NAMES[:2], NAMES[2:4]]}, 2).cheapest,
        verify.frontier({"edges": [[k, k + 1] for k in range(36)]}, 2).cheapest,  # taller than a page
        verify.sweep(verify.frontier, "tree:2", context="3..4"),
        verify.costs.checkpoint(steps=1000, error="1%", check_cost=3),
    ]
    pictures = []
    for result in results:
        result.plot(path := tmp_path / "picture.tikz")
        pictures.append(path.read_text(encoding="ascii"))
    assert "{$T_{2,1}$}" in pictures[0]
    assert typeset(pictures) == len(pictures)
