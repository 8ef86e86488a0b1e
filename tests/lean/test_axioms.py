"""No declaration of the project rests on a further axiom, or runs other code than the kernel has seen."""

import pytest

from verify.lean import axioms, building

pytestmark = pytest.mark.slow

PATHS = [*building.SOURCES.glob("*.lean"), *building.SOURCES.glob("Verify/**/*.lean")]
MODULES = {".".join(path.relative_to(building.SOURCES).with_suffix("").parts) for path in PATHS}

# It goes through the project's modules, and through what is declared above it. The compiler's own copies of recursive
# definitions are marked unsafe, and are let through.
SURVEY = """
open Lean in
run_cmd do
  let env ← getEnv
  let mut names := env.constants.foldStage2 (fun names name _ => names.push name) #[]
  for module in env.header.moduleNames, data in env.header.moduleData do
    if module.getRoot == `Verify || module == `Main then
      IO.println s!"module {module} {data.constNames.size}"
      names := names ++ data.constNames
  for name in names do
    if (← getConstInfo name).isUnsafe && (Compiler.isUnsafeRecName? name).isNone then IO.println s!"unsafe {name} -"
    if isExtern env name then IO.println s!"extern {name} -"
    if let some other := Compiler.getImplementedBy? env name then IO.println s!"implemented_by {name} {other}"
    for used in ← collectAxioms name do IO.println s!"axiom {name} {used}"
"""

FAULTS = {
    "axiom assumed : False": ("axiom", "assumed"),
    "private theorem hidden : 1 = 2 := assumed.elim\ntheorem indirect : 1 = 2 := hidden": ("axiom", "indirect"),
    "set_option warn.sorry false in theorem unfinished : 1 = 2 := sorry": ("axiom", "unfinished"),
    "theorem compiled : 2 ^ 10 = 1024 := by native_decide": ("axiom", "compiled"),
    "unsafe def unchecked : Nat := 0": ("unsafe", "unchecked"),
    "def one : Nat := 1\n@[implemented_by one] def zero : Nat := 0": ("implemented_by", "zero"),
    '@[extern "abs"] def foreign (n : UInt32) : UInt32 := n': ("extern", "foreign"),
}


def survey(modules, declarations=""):
    """The number of declarations in each module, and the faults."""
    output = axioms.ask(
        modules, f"import Lean.Elab.Command\nimport Lean.Compiler.ImplementedByAttr\n{declarations}\n{SURVEY}"
    )
    rows = [line.split(maxsplit=2) for line in output.splitlines() if line]
    counts = {name: int(count) for kind, name, count in rows if kind == "module"}
    return counts, {(kind, name) for kind, name, what in rows if kind != "module" and what not in axioms.STANDARD}


def test_every_declaration_rests_on_the_three_axioms_alone(lean):
    counts, faults = survey(["Verify", "Main"])
    assert counts.keys() == MODULES
    assert counts["Verify.Theorems"] >= len(axioms.main_theorems()) - 1 > 0
    assert faults == set()


def test_the_survey_finds_each_kind_of_fault(lean):
    _, faults = survey(["Verify.Definitions"], "\n".join([*FAULTS, "partial def again (n : Nat) : Nat := again n"]))
    assert faults >= set(FAULTS.values())
    assert not any(name.startswith(("one", "again")) for _, name in faults)


def test_the_axioms_of_the_main_theorems_are_printed(lean, capsys, monkeypatch):
    monkeypatch.setattr(axioms, "STANDARD", axioms.STANDARD - {"Classical.choice"})
    assert axioms.main() == 1
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith("Verify.check_sound: ")
    assert "Verify.Theorems.audit_rejects: Classical.choice, Quot.sound, propext" in lines
