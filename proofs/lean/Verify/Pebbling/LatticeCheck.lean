import Verify.Pebbling.Evidence
import Verify.Pebbling.Lattice

/-!
# The proof by a `lattice`

It lists `rows` and `columns`. Each value on them counts as if it were as small as the smallest. The loads count for all
games if the starts are given. Otherwise they count, as the stores do, only if nothing is computed twice.
-/

namespace Verify.Pebbling
open Lean (Json)
open Reading
variable {G : Game}

namespace Lattice
variable (G) (L : Lattice)

/-! The crossings, and the extra loads and stores that they force. -/

def crossings : Nat := ((List.range G.n).filter L.crossing).length
def loads : Nat := divideUp (L.crossings G) (L.room G - 2) - ((List.range G.n).filter L.start).length
def stores : Nat := divideUp (L.crossings G) (L.room G) - ((List.range G.n).filter L.stop).length

variable {G L} (valid : L.Valid G) (P : Play G)
include valid

theorem Valid.loads_le (fresh : ∀ t v, L.on v → L.start v → P.Makes t v → t ≤ P.first v) :
    L.size * L.loads G ≤ total P.reloads (G.size ·.1) := by
  refine Nat.le_trans (Nat.mul_le_mul_left _ ?_) (mul_count_le (Q := (L.on ·.1)) fun e _ on => (valid.sized e.1 on).2)
  refine Nat.sub_le_iff_le_add'.2 (divideUp_le (Nat.le_trans ?_ (valid.crossings_le_loads P fresh)))
  simp [crossings, count_eq_length]

theorem Valid.transfers_le (once : P.Once) :
    L.size * (max (L.loads G) (L.stores G) + L.stores G) ≤ P.extraTransfers := by
  classical
  have loads := valid.loads_le P fun t v on _ makes => Nat.le_of_not_lt fun again => by
    have := once t v makes again; have := valid.sized v on; have := valid.positive; omega
  have stores : L.stores G ≤ count (List.range G.n) fun v => L.on v ∧ P.IsSpilled v :=
    Nat.sub_le_iff_le_add'.2 <| divideUp_le <|
      Nat.le_trans (by simp [crossings, count_eq_length]) (valid.crossings_le_stores P once)
  have spilled : L.size * L.stores G ≤ G.room (P.IsSpilled ·) :=
    Nat.le_trans (Nat.mul_le_mul_left _ stores) (mul_count_le fun v _ h => by simpa [h.2] using (valid.sized v h.1).2)
  rw [Nat.mul_add, ← Nat.mul_max_mul_left]
  exact Nat.add_le_add (Nat.max_le.2 ⟨loads, Nat.le_trans spilled P.room_spilled.1⟩)
    (Nat.le_trans spilled P.room_spilled.2)

end Lattice

/-- For each node, the place of the list that has it. -/
def placesOf (n : Nat) (lists : List (List Nat)) : Array (Option Nat) :=
  lists.zipIdx.foldl (fun places (nodes, k) => nodes.foldl (·.setIfInBounds · (some k)) places) (.replicate n none)

def readLattice (D : Dag G) (part : Json) : Outcome { L : Lattice // L.Valid G } := do
  let rows ← field part "rows" (list (list nat))
  let columns ← field part "columns" (array (list nat))
  let rowOf := placesOf G.n rows
  let columnOf := placesOf G.n columns.toList
  let line (d : Bool) (v : Nat) := if v < G.n then (if d then rowOf else columnOf).getD v none else none
  let inRows := D.tails fun v w => line true w == line true v
  let inColumns := D.tails fun v w => line false w == line false v
  let starts (d : Bool) (v : Nat) := (line d v).isSome && !(G.parents v).any (line d · == line d v)
  let stops (d : Bool) (v : Nat) := (line d v).isSome && !(if d then inRows else inColumns).contains v
  let nodes := (List.range G.n).filter fun v => (line true v).isSome || (line false v).isSome
  let L : Lattice := {
    line, start v := starts true v || starts false v, stop v := stops true v || stops false v
    size := least nodes G.size }
  let ⟨positive⟩ ← require (0 < L.size) "a regular subgraph has a value of no size"
  let row (v : Nat) := (line true v).getD 0
  let ⟨paths⟩ ← checkBelow columns.size fun j =>
    require (linked (Edge G · ·) (columns.getD j []) ∧
      linked (row · < row ·) ((columns.getD j []).filter (line true · |>.isSome)))
      "a column leaves the DAG, or is out of order"
  let ⟨listed⟩ ← checkBelow G.n fun v =>
    require (∀ j ∈ line false v, j < columns.size ∧ v ∈ columns.getD j []) "a node is on two columns"
  have below {d : Bool} {v : Nat} (h : (line d v).isSome) : v < G.n :=
    Decidable.by_contra fun no => by simp [line, no] at h
  return ⟨L, {
    positive
    sized := fun v on =>
      have below := (Bool.or_eq_true_iff.1 on).elim below below
      ⟨below, least_le (List.mem_filter.2 ⟨List.mem_range.2 below, on⟩)⟩
    before := fun d v (on : (line d v).isSome) inner => by
      have inner : starts d v = false := by cases d <;> simp [Bool.or_eq_false_iff.1 inner]
      simp only [starts, on, Bool.true_and, Bool.not_eq_false', List.any_eq_true] at inner
      exact inner.imp fun _ h => ⟨⟨below on, h.1⟩, eq_of_beq h.2⟩
    after := fun d v (on : (line d v).isSome) inner => by
      have inner : stops d v = false := by cases d <;> simp [Bool.or_eq_false_iff.1 inner]
      simp only [stops, on, Bool.true_and, Bool.not_eq_false'] at inner
      have tails : (if d then inRows else inColumns) = D.tails fun v w => line d w == line d v := by
        cases d <;> simp only [inRows, inColumns, Bool.false_eq_true, ↓reduceIte]
      rw [tails] at inner
      obtain ⟨w, edge, same⟩ := D.of_tails inner
      exact ⟨w, edge, eq_of_beq same⟩
    ordered := fun a b i i' (on : (line false a).isSome) (same : line false b = line false a)
        (ha : line true a = _) (hb : line true b = _) le => by
      obtain ⟨j, column⟩ := Option.isSome_iff_exists.1 on
      obtain ⟨inside, member⟩ := listed a (below on) j column
      have member' := (listed b (below (same ▸ on)) j (same.trans column)).2
      have reaches := (pairwise_reaches (paths j inside).1).filter (line true · |>.isSome)
      have rises := pairwise_of_linked (R := (row · < row ·)) (by simp) (by omega) (paths j inside).2
      exact List.Pairwise.forall_of_forall_of_flip (R := fun a b => row a ≤ row b → Reaches G a b) (fun _ _ _ => .refl)
        (reaches.imp (S := fun a b => row a ≤ row b → Reaches G a b) fun h _ => h)
        (rises.imp fun lt le => absurd le (Nat.not_le_of_lt lt))
        (List.mem_filter.2 ⟨member, by simp [ha]⟩) (List.mem_filter.2 ⟨member', by simp [hb]⟩)
        (by simpa [row, ha, hb] using le) }⟩

def checkLattice (D : Dag G) (part : Json) : Outcome (Proved G) := do
  let ⟨L, valid⟩ ← readLattice D part
  let once := proveOnTop D (orAgain G [(0, L.size * (max (L.loads G) (L.stores G) + L.stores G))]) fun P =>
    isAbove_orAgain P fun once => ⟨_, List.mem_singleton_self _, Nat.zero_le _, valid.transfers_le P once⟩
  let always ← proveUnlessRemade D L.start (L.size * L.loads G) fun P fresh =>
    Nat.le_add_right_of_le (valid.loads_le P fun t v _ => fresh t v)
  return ⟨_, join_sound once.2 always.2⟩

end Verify.Pebbling
