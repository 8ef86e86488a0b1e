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

/-- Extra transfers that are proved for games that make none of the `starts` twice. Given values never are. -/
def proveUnlessRemade (D : Dag G) (starts : Nat → Bool) (transfers : Nat)
    (h : ∀ P : Play G, (∀ t v, starts v → P.Makes t v → t ≤ P.first v) → transfers ≤ P.extraTransfers) :
    Outcome (Proved G) := do
  have above (P : Play G) (never : ∀ t v, v < G.n → starts v → P.Makes t v → ¬ P.first v < t) :
      IsAbove [(0, transfers)] (P.extraCalls, P.extraTransfers) :=
    ⟨_, List.mem_singleton_self _, Nat.zero_le _,
      h P fun t v start makes => Nat.le_of_not_lt (never t v (Play.Enters.lt (.inl makes)) start makes)⟩
  if given : ∀ v ∈ List.range G.n, starts v → G.given v then
    return proveOnTop D _ fun P => above P fun _ v below start makes again => by
      simpa [(makes.again again).1.not_given] using given v (List.mem_range.2 below) start
  let ⟨sized⟩ ← checkBelow G.n fun v => require (starts v → G.size v ≠ 0) "a regular subgraph has a value of no size"
  return proveOnTop D _ fun P => isAbove_orAgain P fun once =>
    above P fun t v below start makes again => sized v below start (once t v makes again)

/-- The limit on memory, which arguments from a lack of room need. -/
def limitOf (G : Game) : Outcome { memory : Nat // G.memory = some memory } :=
  match G.memory with
  | some memory => pure ⟨memory, rfl⟩
  | none => reject "a bound from lack of room needs a limit on memory"

end Verify.Pebbling
