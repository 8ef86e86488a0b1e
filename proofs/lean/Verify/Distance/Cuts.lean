import Verify.Distance.Cores
import Verify.Reading.Json

/-!
# Cuts

A cut says that at least so many of some conditions fail. A proof lists its cuts under "facts", as in the Python
package's `checker/interfaces/cuts.py`, and each is confirmed here by one of four arguments:

- A `core` or a `jam` is a core, so one condition fails.
- In a `clique` each pair is a core, so all but one fail.
- A `cover` is too heavy for its budget, unless enough of it is kept.
- `pigeons`, `crowd` and `pins` count. States that agree in some coordinates must differ in the others. So if one
  variable of 3 values is left, at most 3 states can agree in the rest.
-/

namespace Verify.Distance
open Lean (Json)
open Reading

/-- At least `failing` of the conditions fail in each candidate that the budgets allow. -/
structure Cut (T : Table) (B : Budgets) where
  conditions : List Condition
  failing : Nat
  holds : ∀ C : Candidate T, B.Allow C → failing ≤ conditions.countP C.fails

variable (T : Table) (B : Budgets)

def coreCut (conditions : List Condition) : Outcome (Cut T B) := do
  let ⟨core⟩ ← checkCore T conditions
  return ⟨conditions, 1, fun C _ => List.countP_pos_iff.2 (core C)⟩

def checkClique : (conditions : List Condition) →
    Checked (∀ C : Candidate T, conditions.length - 1 ≤ conditions.countP C.fails)
  | [] => pure ⟨fun _ => Nat.le_refl 0⟩
  | first :: rest => do
    let ⟨pairs⟩ ← checkEach rest fun other => checkCore T [first, other]
    let ⟨others⟩ ← checkClique rest
    return ⟨fun C => by
      by_cases fails : C.fails first
      · have := others C; simp only [List.countP_cons_of_pos fails, List.length_cons]; omega
      · rw [List.countP_cons_of_neg fails, List.countP_eq_length.2 fun c hc => by simpa [fails] using pairs c hc C]
        exact Nat.le_refl _⟩

/-- Any `most + 1` of the entries weigh at least `(most + 1) * level`, less all that the entries lack of that level. -/
def coverCut (entries : List Nat) (most : Nat) : Outcome (Cut T B) := do
  let amount := B.charge (B.budget (entries.headD 0))
  let level := (entries.map amount).mergeSort.getD most 0
  let ⟨once, below⟩ ← require (entries.Nodup ∧ ∀ e ∈ entries, e < T.entries) "a cover is malformed"
  let ⟨heavy⟩ ← require (B.cap + sumOver entries (level - amount ·) < level * (most + 1)) "a cover fits under the cap"
  return ⟨entries.map (⟨·, true⟩), entries.length - most, fun C allowed => by
    have paid := Nat.le_trans (C.le_total (amount := amount) once below) (allowed _)
    have weight : level * entries.countP C.changes ≤
        sumOver entries (fun e => if C.changes e then amount e else 0) + sumOver entries (level - amount ·) := by
      rw [countP_eq_sumOver, ← sumOver_mul, ← sumOver_add]
      exact sumOver_mono fun e _ => by split <;> omega
    have : entries.countP C.changes < most + 1 := Nat.lt_of_mul_lt_mul_left (a := level) (by omega)
    have := List.length_eq_countP_add_countP C.changes (l := entries)
    rw [List.countP_map, List.countP_congr (q := fun e => ¬ C.changes e) (by simp [Candidate.fails])]
    omega⟩

/-- The number of positions that have given values in the `fixed` coordinates. -/
def room (fixed : Nat → Bool) : Nat := (((List.range (T.m + 1)).filter (!fixed ·)).map T.size).prod

variable {T} in
theorem Candidate.length_le_room (C : Candidate T) {states : List Nat} {fixed : Nat → Bool} (once : states.Nodup)
    (below : ∀ x ∈ states, x < T.n)
    (agree : ∀ x ∈ states, ∀ y ∈ states, ∀ j, fixed j → C.position x j = C.position y j) :
    states.length ≤ room T fixed := by
  -- The free coordinates are the digits of a number.
  let code (free : List Nat) (x : Nat) := free.foldr (fun j rest => C.position x j + T.size j * rest) 0
  have small (free x) : code free x < (free.map T.size).prod := by
    induction free with
    | nil => exact Nat.one_pos
    | cons j rest ih =>
      have := C.bounded x j
      have := Nat.mul_le_mul_left (T.size j) ih
      simp only [code, List.foldr_cons, List.map_cons, List.prod_cons, Nat.mul_succ] at *; omega
  have digits (free x y) (same : code free x = code free y) : ∀ j ∈ free, C.position x j = C.position y j := by
    induction free with
    | nil => nofun
    | cons j rest ih =>
      have first : C.position x j = C.position y j := by
        simpa [code, Nat.mod_eq_of_lt (C.bounded _ j)] using congrArg (· % T.size j) same
      refine List.forall_mem_cons.2 ⟨first, ih (Nat.eq_of_mul_eq_mul_left (Nat.zero_lt_of_lt (C.bounded x j)) ?_)⟩
      simpa [code, first] using same
  have codes : (states.map (code ((List.range (T.m + 1)).filter (!fixed ·)))).Nodup :=
    List.pairwise_map.2 <| once.imp_of_mem fun hx hy differ same => differ <|
      C.apart _ (below _ hx) _ (below _ hy) fun j hj =>
        if h : fixed j then agree _ hx _ hy j h else digits _ _ _ same j (by simp [h, Nat.lt_succ_iff, hj])
  simpa using codes.length_le_of_subset (l₂ := List.range (room T fixed))
    (List.forall_mem_map.2 fun x _ => List.mem_range.2 (small _ x))

/-- Each row has a state and conditions. If only `most` states can meet theirs, a condition fails in each other row. -/
theorem rows_fail {T : Table} (C : Candidate T) {rows : List (Nat × List Condition)} {most : Nat}
    (once : (rows.map (·.1)).Nodup)
    (few : ∀ states : List Nat, states.Nodup →
      (∀ x ∈ states, ∃ row ∈ rows, row.1 = x ∧ ∀ c ∈ row.2, C.fails c = false) → states.length ≤ most) :
    rows.length - most ≤ (rows.flatMap (·.2)).countP C.fails := by
  let met (row : Nat × List Condition) := row.2.all (!C.fails ·)
  have few := few ((rows.filter met).map (·.1)) (once.sublist (List.filter_sublist.map _)) <|
    List.forall_mem_map.2 fun row h => ⟨row, (List.mem_filter.1 h).1, rfl, by simpa [met] using (List.mem_filter.1 h).2⟩
  have : rows.countP (¬ met ·) ≤ (rows.flatMap (·.2)).countP C.fails := by
    rw [countP_eq_sumOver, List.countP_flatMap, ← sumOver_eq]
    refine sumOver_mono fun row _ => ?_
    split <;> rename_i unmet
    · exact List.countP_pos_iff.2 (by simpa [met] using unmet)
    · exact Nat.zero_le _
  have := List.length_eq_countP_add_countP met (l := rows)
  rw [List.length_map, ← List.countP_eq_length_filter] at few
  omega

/-- Writes of one variable that lead from other states to one state. -/
def pigeonsCut (entries : List Nat) : Outcome (Cut T B) := do
  let goal := T.effect (entries.headD 0)
  let rows : List (Nat × List Condition) := entries.map fun e => ((T.effect e).x, [⟨e, false⟩])
  let ⟨once, meet⟩ ← require ((rows.map (·.1)).Nodup ∧
    ∀ e ∈ entries, (T.effect e).x ≠ goal.y ∧ (T.effect e).y = goal.y ∧ (T.effect e).i = goal.i)
    "the pigeons do not meet"
  let neighbours := room T (· != goal.i) - 1
  return ⟨rows.flatMap (·.2), rows.length - neighbours, fun C _ => rows_fail C once fun states once met => by
    have near : ∀ x ∈ states, x ≠ goal.y ∧ x < T.n ∧ ∀ j, j ≠ goal.i → C.position x j = C.position goal.y j := by
      intro x hx
      obtain ⟨_, hrow, rfl, meets⟩ := met x hx
      obtain ⟨e, he, rfl⟩ := List.mem_map.1 hrow
      have ⟨moves, hy, hi⟩ := meet e he
      exact ⟨moves, (T.valid e).1, hy ▸ hi ▸ (C.changes_eq_false.1 (by simpa [Candidate.fails] using meets)).2⟩
    have agree : ∀ x ∈ goal.y :: states, ∀ j, j != goal.i → C.position x j = C.position goal.y j :=
      List.forall_mem_cons.2 ⟨fun _ _ => rfl, fun x hx j hj => (near x hx).2.2 j (by simpa using hj)⟩
    exact Nat.le_sub_one_of_lt <| C.length_le_room (List.nodup_cons.2 ⟨fun h => (near _ h).1 rfl, once⟩)
      (List.forall_mem_cons.2 ⟨(T.valid _).2.1, fun x hx => (near x hx).2.1⟩)
      fun x hx y hy j hj => (agree x hx j hj).trans (agree y hy j hj).symm⟩

/-- The conditions of each row pin the `given` values of coordinates at the row's state. -/
def pinsCut (given : List (Nat × Nat)) (rows : List (Nat × List Condition)) : Outcome (Cut T B) := do
  let ⟨once, pinned⟩ ← require ((rows.map (·.1)).Nodup ∧
      ∀ row ∈ rows, row.1 < T.n ∧ ∀ pin ∈ given, ∃ c ∈ row.2, T.pin c = some (row.1, pin))
    "a cardinality cut does not pin the same values at different states"
  return ⟨rows.flatMap (·.2), rows.length - room T fun j => given.any (·.1 = j),
    fun C _ => rows_fail C once fun states once met => by
      have has : ∀ x ∈ states, x < T.n ∧ ∀ pin ∈ given, C.position x pin.1 = pin.2 := fun x hx => by
        obtain ⟨row, hrow, rfl, meets⟩ := met x hx
        exact (pinned row hrow).imp_right fun h pin hpin =>
          have ⟨c, hc, pins⟩ := h pin hpin
          T.position_of_pin (meets c hc) pins
      refine C.length_le_room once (fun x hx => (has x hx).1) fun x hx y hy j hj => ?_
      have ⟨pin, hpin, same⟩ := List.any_eq_true.1 hj
      rw [← of_decide_eq_true same, (has x hx).2 pin hpin, (has y hy).2 pin hpin]⟩

/-- `e` says that entry `e` is kept, and `-e - 1` that it is changed. -/
def readCondition (json : Json) : Outcome Condition := do
  match ← int json with
  | .ofNat e => pure ⟨e, false⟩
  | .negSucc e => pure ⟨e, true⟩

def readCut (json : Json) : Outcome (Cut T B) := do
  let has key := (optional json key).isSome
  if has "core" then coreCut T B (← field json "core" (list readCondition))
  else if has "jam" then coreCut T B (← field json "jam" (list readCondition))
  else if has "clique" then
    let conditions ← field json "clique" (list readCondition)
    let ⟨holds⟩ ← checkClique T conditions
    return ⟨conditions, conditions.length - 1, fun C _ => holds C⟩
  else if has "cover" then coverCut T B (← field json "cover" (list nat)) (← field json "most" nat)
  else if has "pigeons" then pigeonsCut T B (← field json "pigeons" (list nat))
  else if has "pins" then
    let rows ← field json "pins" (list (list nat))
    pinsCut T B ((rows.headD []).map fun e => ((T.effect e).i, (T.effect e).a))
      (rows.map fun row => ((T.effect (row.headD 0)).y, row.map (⟨·, false⟩)))
  else if has "crowd" then
    let given := (← field json "label" text).toList.zipIdx.filterMap fun (bit, i) =>
      if bit = '*' then none else some (i, if bit = '1' then 1 else 0)
    pinsCut T B given <| (← field json "crowd" (list nat)).map fun x =>
      (x, given.map fun (i, a) => ⟨x * T.width + i, (T.effect (x * T.width + i)).a ≠ a⟩)
  else uncovered "this kind of cut"

variable {T B}

def Condition.represented (c : Condition) (T : Table) : Condition := ⟨T.representative c.entry, c.changed⟩

/-- The same cut, with each entry's representative in its place. -/
def Cut.represented (cut : Cut T B) : Cut T B :=
  ⟨cut.conditions.map (·.represented T), cut.failing, fun C allowed => by
    rw [List.countP_map, List.countP_congr (q := C.fails) (by simp [Candidate.fails, Condition.represented])]
    exact cut.holds C allowed⟩

end Verify.Distance
