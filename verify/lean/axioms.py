"""Asking Lean what a theorem says, and on which axioms it rests.

A proof that is left open, or that trusts the compiler, shows up as a further axiom. So a theorem counts only if it has
none but Lean's own three. `python -m verify.lean.axioms` prints those of each main theorem, and exits 1 on any other.
"""

import re
import subprocess
import sys
from collections.abc import Sequence

from verify.errors import InputError, printable
from verify.lean import building

STANDARD = frozenset({"propext", "Classical.choice", "Quot.sound"})


class Refused(Exception):
    """Lean has found an error in what it was asked."""


def ask(modules: Sequence[str], text: str) -> str:
    """What Lean prints for these commands, once the modules are built and imported."""
    (folder,) = {building.build(module) for module in modules}
    source = "".join(f"import {module}\n" for module in modules) + text
    words = [str(building.find_lake()), "env", "lean", "--stdin", "-DautoImplicit=false"]
    done = subprocess.run(words, cwd=folder, input=source, capture_output=True, encoding="utf-8", check=False)
    if done.returncode:
        raise Refused(printable(" ".join((done.stdout + done.stderr).split())[:500]))
    return done.stdout


def axioms_in(output: str) -> dict[str, frozenset[str]]:
    """The answers to `#print axioms`, by theorem.

    >>> axioms_in("'a' does not depend on any axioms\\n'b' depends on axioms: [sorryAx]")
    {'a': frozenset(), 'b': frozenset({'sorryAx'})}
    """
    answers = re.findall(r"^'(\S+)' (?:does not depend on any axioms|depends on axioms: \[([^\]]*)\])", output, re.M)
    return {theorem: frozenset(listed.replace(",", " ").split()) for theorem, listed in answers}


def axioms_of(module: str, theorem: str, statement: str) -> frozenset[str]:
    """Raises `Refused` unless the theorem has that statement, in which the namespace `Verify` is open."""
    text = f"open Verify\ntheorem asked : (\n  {statement}\n  ) := @{theorem}\n#print axioms asked\n"
    return axioms_in(ask([module], text))["asked"]


def main_theorems() -> list[str]:
    text = (building.SOURCES / "Verify" / "Theorems.lean").read_text(encoding="utf-8")
    return ["Verify.check_sound", *(f"Verify.Theorems.{name}" for name in re.findall(r"^theorem (\S+)", text, re.M))]


def main() -> int:
    theorems = main_theorems()
    try:
        found = axioms_in(ask(["Verify"], "".join(f"#print axioms {theorem}\n" for theorem in theorems)))
    except (InputError, Refused) as error:
        sys.stderr.write(f"{error}\n")
        return 2
    for theorem in theorems:
        sys.stdout.write(f"{theorem}: {', '.join(sorted(found[theorem])) or 'no axioms'}\n")
    return int(any(not axioms <= STANDARD for axioms in found.values()))


if __name__ == "__main__":
    sys.exit(main())
