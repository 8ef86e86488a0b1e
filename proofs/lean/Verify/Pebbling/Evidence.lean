import Verify.Pebbling.Bounds
import Verify.Reading.Json

/-! # What several kinds of proof read from their part of `proof.lower` -/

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

/-- The `floor` of a part, if what it has proved reaches that. -/
def reachFloor (part : Json) (proved : Proved G) : Outcome (Proved G) :=
  withFloor part fun floor => do
    let ⟨reached⟩ ← require (Implies proved.1 floor) "a part falls short of its bound"
    return ⟨reached.sound proved.2⟩

/-- Check each item of a list, knowing its place. -/
@[inline] def checkNumbered {α : Type} {P : α → Prop} (items : List α)
    (check : ∀ a (k : Nat), items[k]? = some a → Checked (P a)) : Checked (∀ a ∈ items, P a) := do
  let ⟨h⟩ ← checkEach (P := (P ·.1.1)) items.zipIdx.attach fun ⟨(a, k), member⟩ =>
    check a k (List.mem_zipIdx_iff_getElem?.1 member)
  return ⟨fun a member =>
    have ⟨k, found⟩ := List.getElem?_of_mem member
    h ⟨(a, k), List.mem_zipIdx_iff_getElem?.2 found⟩ (List.mem_attach ..)⟩

/-- The limit on memory, which arguments from a lack of room need. -/
def limitOf (G : Game) : Outcome { memory : Nat // G.memory = some memory } :=
  match G.memory with
  | some memory => pure ⟨memory, rfl⟩
  | none => reject "a bound from lack of room needs a limit on memory"

end Verify.Pebbling
