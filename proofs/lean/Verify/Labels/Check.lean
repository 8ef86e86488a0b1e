import Verify.Labels.Closure
import Verify.Labels.Words
import Verify.Reading.Json

/-!
# Lower bounds by labels

The check of the kinds `labels`, `reduced-labels`, `subsuming-labels`, `weighted-labels` and `reduced-weighted-labels`,
as the solver writes them. A label is text such as "50 e00 1 2": the red and the blue nodes in hexadecimal, and the
calls and the transfers from there to the end.

| To learn | Read |
|---|---|
| what a position is, and that each schedule reaches the last one | `Rules`, `Schedules` |
| why a few steps back from each position are enough | `Dominance`, `Forced`, `Steps` |
| what else cuts the search short | `Heuristic`, `Symmetry`, `Subsumption` |
| the checker, and why closed labels prove a bound | `Cover`, `Closure` |
| its data | `Sums`, `Masks`, `Words`, `Masked`, `Images` |
-/

namespace Verify.Labels
open Lean (Json)
open Mask Reading

/-- The end of the digits that start at `i`. -/
def endOfDigits (text : @& ByteArray) (hexadecimal : Bool) (i : Nat) : Nat :=
  if h : i < text.size then
    if text[i] - 48 < 10 || hexadecimal && text[i] - 97 < 6 then endOfDigits text hexadecimal (i + 1) else i
  else i

def hexWord (text : @& ByteArray) (i stop : Nat) (word : UInt64) : UInt64 :=
  if i < stop then
    let digit := text.get! i
    hexWord text (i + 1) stop (word <<< 4 ||| (if digit < 97 then digit - 48 else digit - 87).toUInt64)
  else word

def decimal (text : @& ByteArray) (i stop number : Nat) : Nat :=
  if i < stop then decimal text (i + 1) stop (10 * number + (text.get! i - 48).toNat) else number

variable {M : Type} [Mask M]

@[specialize] def readLabel (json : Json) : Outcome (Label M) := do
  let .str text := json | reject "a label is no text"
  let text := text.toUTF8
  let a := endOfDigits text true 0
  let b := endOfDigits text true (a + 1)
  let c := endOfDigits text false (b + 1)
  let d := endOfDigits text false (c + 1)
  let width := 16 * words M
  unless 0 < a && a ≤ width && a + 1 < b && b ≤ a + 1 + width && b + 1 < c && c + 1 < d && d = text.size &&
    text.get! a == 32 && text.get! b == 32 && text.get! c == 32 do reject "a label is malformed"
  let mask (start stop : Nat) : M := build fun i => hexWord text (max start (stop - 16 * (i + 1))) (stop - 16 * i) 0
  return ⟨mask 0 a, mask (a + 1) b, decimal text (b + 1) c 0, decimal text (c + 1) d 0⟩

/-- The labels, by the values that they hold. -/
@[specialize] def readGroups (texts : Array Json) : Outcome (List (List (Label M))) := do
  let mut groups : Std.HashMap Nat (List (Label M)) := {}
  for text in texts do
    let label : Label M ← readLabel text
    groups := groups.alter (keyOf (label.red ∪ label.blue)) fun group => some (label :: group.getD [])
  return groups.values

/-- The check that some labels show that each game to a position costs at least the floor. -/
def Checker (M : Type) [Mask M] :=
  {G : Rules} → Masked G M → Symmetries G M → List (Toll G) → (floor : List (Nat × Nat)) →
  (labels : Array Json) → (subsumed : Array (Json × Json)) → (red blue : M) →
  Checked (∀ k c t, G.Reaches (nodes red) (nodes blue) k c t → Bounded floor c t)

@[inline] def checker : Checker M := fun K S tolls floor texts pairs red blue => do
  let groups ← readGroups texts
  let subsumed ← pairs.mapM fun (small, large) => return (← readLabel small, ← readLabel large)
  let ⟨h⟩ ← require (closed K S tolls floor groups subsumed red blue)
    "the labels are not closed: a cheaper game may exist"
  return ⟨fun _ _ _ => of_closed K h⟩

def oneWord : Checker UInt64 := checker
def twoWords : Checker TwoWords := checker

/-- For wide masks the operations outweigh their calls, so the checker is not compiled apart for them. -/
@[nospecialize] def anyWords : Checker M := checker

variable (checker : Checker M)

/-- If memory has room for everything, the labels keep the sources there. -/
def checkEnd {G : Rules} (K : Masked G M) (S : Symmetries G M) (tolls : List (Toll G)) (floor : List (Nat × Nat))
    (part : Json) (red blue : M) : Checked (∀ k c t, G.Reaches (nodes red) (nodes blue) k c t → Bounded floor c t) := do
  let texts ← field part "labels" (·.getArr?.mapError .rejected)
  let mut pairs := #[]
  if (optional part "subsumed").isSome then
    let subsumers ← field part "subsumers" (array nat)
    let subsumed ← field part "subsumed" (array pure)
    unless subsumers.size = subsumed.size && subsumers.all (· < texts.size) do reject "a label has no subsumer"
    pairs := (subsumers.map (texts.getD · .null)).zip subsumed
  if roomy : sumTo G.n G.sizeOf ≤ G.memory then
    let ⟨h⟩ ← checker K S tolls floor texts pairs red (blue ∪ K.stored)
    return ⟨fun k c t game => h k c t (by simpa using game.keep_sources fun A => Nat.le_trans (G.size.le_sum A) roomy)⟩
  else checker K S tolls floor texts pairs red blue

/-- The bound of a single node, with the help of those before it. -/
def checkToll {G : Rules} (K : Masked G M) (S : Symmetries G M) (tolls : List (Toll G)) (part : Json) :
    Outcome (Toll G) := do
  let v ← field part "node" nat
  let transfers ← field part "transfers" (nullable nat)
  let ⟨node⟩ ← require (v < G.n ∧ ¬ has K.stored v) "a node with a bound is none that is made"
  let ⟨h⟩ ← checkEnd checker K S tolls (transfers.toList.map (0, ·)) part (single v \ K.emitted) (single v ∩ K.emitted)
  return .mk v transfers (by simpa using node.2) fun k c t game => by
    simp only [nodes_diff, nodes_inter, K.emitted_eq, nodes_single (Nat.lt_of_lt_of_le node.1 K.wide)] at h
    have := G.size.eq_zero (({v} ∩ G.emitted) \ G.emitted)
    obtain ⟨_, mem, -, le⟩ := h k c t (game.stores ({v} ∩ G.emitted) (by omega))
    obtain ⟨least, some, rfl⟩ := List.mem_map.1 mem
    exact ⟨least, by simpa using some, le⟩

@[nospecialize] def checkWith {G : Game} (D : Pebbling.Dag G) (part : Json) (floor : List (Nat × Nat))
    (wide : G.n ≤ 64 * words M) : Checked (G.IsLowerBound floor) := do
  let kind ← field part "kind" text
  let reduced := kind = "reduced-labels" || kind = "subsuming-labels"
  let unit := kind = "labels" || reduced
  let K ← Masked.of D wide unit
  let S ← if reduced then
      Symmetries.of K (firstAlike G) <$> field part "symmetries" (array (array nat · >>= Automorphism.check K))
    else pure (.of K #[] #[])
  let claims ← if unit then pure [] else field part "tolls" (list pure)
  let tolls ← claims.foldlM (fun tolls claim => (· :: tolls) <$> checkToll checker K S tolls claim) []
  let ⟨h⟩ ← checkEnd checker K S tolls floor part empty (ofTest G.n D.isSink)
  return ⟨fun moves schedule => by
    have ⟨k, game⟩ := reaches_of_schedule (proper_edges D) schedule
    rw [nodes_empty, nodes_sinks D wide] at h
    exact (h _ _ _ game).imp fun _ h => ⟨h.1, by omega⟩⟩

/-- The operations are spelt out, so that each is compiled for arrays. -/
@[instance_reducible, noinline] def wideMask (count : Nat) : Mask (Vector UInt32 (2 * count)) :=
  { Words.toMask with
    single v := Words.single v
    union a b := Words.union a b
    inter a b := Words.inter a b
    diff a b := Words.diff a b
    isEmpty m := Words.isEmpty m
    has m v := Words.has m v
    first m := Words.first m
    total sums m := Words.total sums m }

/-- The masks of ancestors grow with the square of this. -/
def maxNodes := 20000

/-- The check of a `part` of a proof, of one of these kinds. -/
def check {G : Game} (D : Pebbling.Dag G) (part : Json) (floor : List (Nat × Nat)) :
    Checked (G.IsLowerBound floor) :=
  if narrow : G.n ≤ 64 then checkWith oneWord D part floor narrow
  else if narrow : G.n ≤ 128 then checkWith twoWords D part floor narrow
  else if maxNodes < G.n then reject "the DAG is too large for a proof by labels"
  else
    let _ := wideMask ((G.n + 63) / 64)
    checkWith (M := Vector UInt32 (2 * ((G.n + 63) / 64))) anyWords D part floor
      (show G.n ≤ 64 * ((G.n + 63) / 64) by omega)

end Verify.Labels
