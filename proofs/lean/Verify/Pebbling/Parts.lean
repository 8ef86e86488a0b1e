import Verify.Pebbling.Bounds
import Verify.Reading.Json

/-!
# The parts of a proof of a lower bound

`proof.lower` is a list of parts, each of some `kind`. Their bounds are joined with the trivial one, and must together
reach the claim. A part of a kind that is not covered is passed over, and is named if the others fall short.
-/

namespace Verify.Pebbling
open Lean (Json)
open Reading
variable {G : Game}

/-- The bound that a part says it proves. Its calls are whole, as are the game's costs. -/
def readFloor (part : Json) : Outcome Bound :=
  field part "floor" <| list fun point => return (← field point "calls" nat, ← field point "transfers" nat)

/-- Check a part against its own `floor`. -/
def withFloor (part : Json) (check : ∀ floor, Checked (G.IsLowerBound floor)) : Outcome (Proved G) := do
  let floor ← readFloor part
  return ⟨floor, (← check floor).down⟩

def checkParts (D : Dag G) (checkPart : Json → Outcome (Proved G)) (parts : Option Json) (floor : Bound) :
    Checked (G.IsLowerBound floor) := do
  let mut proved : Proved G := ⟨_, trivialBound_sound D⟩
  let mut missing := if parts.isNone then some "a lower bound that has no proof" else none
  for part in ← list pure (parts.getD (.arr #[])) do
    match checkPart part with
    | .ok bound => proved := ⟨_, join_sound proved.2 bound.2⟩
    | .error (.uncovered kind) => missing := missing <|> kind
    | .error failure => throw failure
  if reached : Implies proved.1 floor then return ⟨reached.sound proved.2⟩
  match missing with
  | some kind => uncovered kind
  | none => reject "the proof does not reach the lower bound"

def checkPart (_D : Dag G) (part : Json) : Outcome (Proved G) := do
  match ← field part "kind" text with
  | kind => uncovered s!"the kind of proof '{kind}'"

def checkLowerBound (D : Dag G) (parts : Option Json) (floor : Bound) : Checked (G.IsLowerBound floor) :=
  checkParts D (checkPart D) parts floor

end Verify.Pebbling
