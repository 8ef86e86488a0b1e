import Verify.Distance.Table
import Verify.Reading.Json

/-!
# Symmetries of a table

A symmetry reorders the states and the variables, and with them the entries. It takes a candidate within the cap to
another. So list every set of entries that such a candidate changes, each set once. A symmetry reorders that list, and
therefore an entry is in as many of the sets as its image is. The list is only argued about, and never made.

For example, if a symmetry exchanges entries 0 and 1 and the list has {0}, then it has {1} too.
-/

namespace Verify.Distance
open Lean (Json)
open Reading

/-- Of the numbers below `n`. -/
structure Permutation (n : Nat) where
  (image origin : Nat → Nat)
  inverse : ∀ x, origin (image x) = x ∧ image (origin x) = x
  below : ∀ x < n, image x < n ∧ origin x < n
  fixes : ∀ x, n ≤ x → image x = x

theorem Permutation.injective {n x y : Nat} (p : Permutation n) (same : p.image x = p.image y) : x = y := by
  rw [← (p.inverse x).1, same, (p.inverse y).1]

theorem Permutation.sumOver_eq {n : Nat} (p : Permutation n) (f : Nat → Nat) :
    sumOver (List.range n) (fun x => f (p.image x)) = sumOver (List.range n) f := by
  rw [← sumOver_map]
  exact Nat.le_antisymm
    (sumOver_subset (List.pairwise_map.2 (List.nodup_range.imp (mt p.injective)))
      (List.forall_mem_map.2 fun x hx => List.mem_range.2 (p.below x (List.mem_range.1 hx)).1))
    (sumOver_subset List.nodup_range fun x hx =>
      List.mem_map.2 ⟨_, List.mem_range.2 (p.below x (List.mem_range.1 hx)).2, (p.inverse x).2⟩)

def checkPermutation (n : Nat) (f : Nat → Nat) : Outcome (Permutation n) := do
  let images := tabulate n f
  let origins := scatter n (List.range n) (images.getD · 0) id
  let image x := if x < n then images.getD x 0 else x
  let origin x := if x < n then origins.getD x 0 else x
  let ⟨h⟩ ← require (∀ x < n, (origin (image x) = x ∧ image (origin x) = x) ∧ image x < n ∧ origin x < n)
    "a symmetry is no bijection"
  return ⟨image, origin, fun x => if hx : x < n then (h x hx).1 else by simp only [image, origin, if_neg hx, and_self],
    fun x hx => (h x hx).2, fun x hx => if_neg (Nat.not_lt.2 hx)⟩

structure Symmetry (T : Table) (B : Budgets) extends Permutation T.entries where
  maps : ∀ C : Candidate T, B.Allow C →
    ∃ D : Candidate T, B.Allow D ∧ ∀ e < T.entries, D.changes e = C.changes (image e)

/-- Where a symmetry takes the columns is worked out for bits, and then confirmed entry by entry. -/
def readSymmetry (T : Table) (B : Budgets) (json : Json) : Outcome (Symmetry T B) := do
  let listed ← field json "states" (array nat)
  let states ← checkPermutation T.n (listed.getD · 0)
  let listed ← field json "variables" (array nat)
  let variables ← checkPermutation T.m (listed.getD · 0)
  let column c := if c < T.m then variables.image c else T.m + 2 * variables.image ((c - T.m) / 2) + (c - T.m) % 2
  let entries ← checkPermutation T.entries fun e => states.image (e / T.width) * T.width + column (e % T.width)
  let move (f : Effect) : Effect := ⟨states.image f.x, states.image f.y, variables.image f.i, f.a⟩
  let ⟨sizes⟩ ← require (∀ j < T.m, T.size (variables.image j) = T.size j) "a symmetry changes the values"
  let ⟨alike⟩ ← require (∀ e < T.entries, T.effect (entries.image e) = move (T.effect e) ∧
      B.budget (entries.image e) = column (B.budget e) ∧ B.amount (entries.image e) = B.amount e)
    "a symmetry changes the table or the measure"
  return ⟨entries, fun C allowed => by
    have bounded x j : C.position (states.image x) (variables.image j) < T.size j := by
      by_cases hj : j < T.m
      · exact sizes j hj ▸ C.bounded ..
      · rw [variables.fixes j (by omega)]; exact C.bounded ..
    let D : Candidate T := ⟨fun x j => C.position (states.image x) (variables.image j), bounded, fun x hx y hy same =>
      states.injective <| C.apart _ (states.below x hx).1 _ (states.below y hy).1 fun j hj => by
        by_cases last : j < T.m
        · simpa only [(variables.inverse j).2] using same _ (Nat.le_of_lt (variables.below j last).2)
        · simpa only [variables.fixes j (by omega)] using same j hj⟩
    have keeps (f : Effect) : D.Keeps f ↔ C.Keeps (move f) := and_congr_right' <| by
      refine ⟨fun h j hj => ?_, fun h j hj => h _ (mt variables.injective hj)⟩
      have := h (variables.origin j) fun same => hj (by simp only [move, ← same, (variables.inverse j).2])
      simpa only [D, (variables.inverse j).2] using this
    have changes e (he : e < T.entries) : D.changes e = C.changes (entries.image e) := by
      simp [Candidate.changes, (alike e he).1, keeps]
    refine ⟨D, fun b => Nat.le_trans ?_ (allowed (column b)), changes⟩
    rw [Candidate.total, Candidate.total, ← entries.sumOver_eq fun e => if C.changes e then _ else _]
    refine sumOver_mono fun e he => ?_
    have he := List.mem_range.1 he
    simp only [changes e he, Budgets.charge, (alike e he).2]
    by_cases same : B.budget e = b <;> simp [same]⟩

private theorem exists_all_lists (n : Nat) : ∃ all : List (List Bool), ∀ v, v.length = n → v ∈ all := by
  induction n with
  | zero => exact ⟨[[]], by simp⟩
  | succ n ih =>
    have ⟨all, complete⟩ := ih
    exact ⟨all.flatMap fun v => [false :: v, true :: v], fun (b :: v) h =>
      List.mem_flatMap.2 ⟨v, complete v (by simpa using h), by cases b <;> simp⟩⟩

/-- The list of the module's docstring. A set has a truth value for each entry. -/
theorem exists_symmetric_list {T : Table} {B : Budgets} {C : Candidate T} (allowed : B.Allow C) :
    ∃ sets : List (List Bool), sets ≠ [] ∧
      (∀ v ∈ sets, ∃ C : Candidate T, B.Allow C ∧ ∀ e < T.entries, v.getD e false = C.changes e) ∧
      ∀ (s : Symmetry T B) e, sets.countP (·.getD (s.image e) false) = sets.countP (·.getD e false) := by
  classical
  have ⟨all, complete⟩ := exists_all_lists T.entries
  let list (h : Nat → Bool) := (List.range T.entries).map h
  have get {h e} (he : e < T.entries) : (list h).getD e false = h e := by simp [list, he]
  have same {g h} : list g = list h ↔ ∀ e < T.entries, g e = h e := by simp [list]
  obtain ⟨sets, once, mem⟩ : ∃ sets : List (List Bool), sets.Nodup ∧
      ∀ v, v ∈ sets ↔ ∃ C : Candidate T, B.Allow C ∧ list C.changes = v :=
    ⟨(distinct all).filter fun v => ∃ C : Candidate T, B.Allow C ∧ list C.changes = v,
      nodup_distinct.filter _, fun v => by
      simp only [List.mem_filter, mem_distinct, decide_eq_true_eq, and_iff_right_iff_imp]
      exact fun ⟨_, _, h⟩ => complete v (by simp [← h, list])⟩
  refine ⟨sets, List.ne_nil_of_mem ((mem _).2 ⟨C, allowed, rfl⟩), fun v hv => ?_, fun s e => ?_⟩
  · obtain ⟨C, allowed, rfl⟩ := (mem v).1 hv
    exact ⟨C, allowed, fun _ => get⟩
  let move (v : List Bool) := list fun e => v.getD (s.image e) false
  have moved {h} : move (list h) = list fun e => h (s.image e) := same.2 fun e he => get (s.below e he).1
  have fewer e (he : e ∈ List.range T.entries) :
      sets.countP (·.getD (s.image e) false) ≤ sets.countP (·.getD e false) := by
    simp only [countP_eq_sumOver]
    refine Nat.le_trans (Nat.le_of_eq ?_) (sumOver_subset (items := sets.map move) ?_ ?_)
    · simp only [sumOver_map, move, get (List.mem_range.1 he)]
    · refine List.pairwise_map.2 <| once.imp_of_mem fun hu hv differ equal => differ ?_
      obtain ⟨C, _, rfl⟩ := (mem _).1 hu
      obtain ⟨D, _, rfl⟩ := (mem _).1 hv
      rw [moved, moved, same] at equal
      exact same.2 fun e he => by simpa only [(s.inverse e).2] using equal _ (s.below e he).2
    · refine List.forall_mem_map.2 fun v hv => ?_
      obtain ⟨C, allowed, rfl⟩ := (mem v).1 hv
      have ⟨D, allowed, changes⟩ := s.maps C allowed
      exact (mem _).2 ⟨D, allowed, (same.2 changes).trans moved.symm⟩
  by_cases he : e < T.entries
  · have := sumOver_gap fewer (List.mem_range.2 he)
    have := fewer e (List.mem_range.2 he)
    have := s.toPermutation.sumOver_eq fun e => sets.countP (·.getD e false)
    omega
  · rw [s.fixes e (by omega)]

end Verify.Distance
