import Verify.Checked
import Verify.Distance.Lists

/-!
# Patterns that leave no room

A pattern has a row of cells for each of some states. A cell is a coordinate with a symbol. A symbol below the size of
its coordinate is a value, and any other is an unknown. `refute` shows that no values of the unknowns keep the rows
apart, by trying them all. Values that no row has yet are alike, so only the first of those is tried.

For example, take one coordinate of size 3, and the rows `0`, `u`, `v`, `w`. It is enough to try `u = 1` and `v = 2`,
and then `w` has no value left.
-/

namespace Verify.Distance

abbrev Pattern := List (List (Nat × Nat))

variable (size : Nat → Nat)

/-- `value j s` is the value of symbol `s` of coordinate `j`. It makes the rows all differ. -/
structure Separates (value : Nat → Nat → Nat) (rows : Pattern) : Prop where
  bounded : ∀ j s, value j s < size j
  fixes : ∀ j, ∀ s < size j, value j s = s
  apart : (rows.map (List.map fun (j, s) => (j, value j s))).Nodup

def assign (unknown : Nat × Nat) (a : Nat) (rows : Pattern) : Pattern :=
  rows.map (List.map fun cell => if cell = unknown then (cell.1, a) else cell)

def usedValues (rows : Pattern) (j : Nat) : List Nat :=
  distinct (rows.flatten.filterMap fun cell => if cell.1 = j ∧ cell.2 < size j then some cell.2 else none)

/-- The values of coordinate `j` that have to be tried. -/
def options (rows : Pattern) (j : Nat) : List Nat :=
  let used := usedValues size rows j
  ((List.range (size j)).find? (· ∉ used)).toList ++ used

/-- Returns how many `tries` are left. Each level of `depth` gives one unknown its value. -/
def refute : (depth : Nat) → Pattern → (tries : Nat) → Outcome Nat
  | depth + 1, rows, tries + 1 =>
    if ¬ rows.Nodup then pure tries else
      match rows.flatten.find? fun cell => size cell.1 ≤ cell.2 with
      | none => reject "some candidate meets all conditions of a core or of a packing conflict"
      | some unknown =>
        (options size rows unknown.1).foldlM (fun tries a => refute depth (assign unknown a rows) tries) tries
  | _, _, _ => uncovered "a core or a packing conflict that takes so many tries"

variable {size} {value : Nat → Nat → Nat} {rows : Pattern}

theorem Separates.assign (h : Separates size value rows) (unknown : Nat × Nat) :
    Separates size value (assign unknown (value unknown.1 unknown.2) rows) := by
  refine ⟨h.bounded, h.fixes, cast (congrArg _ ?_) h.apart⟩
  simp only [Distance.assign, List.map_map, Function.comp_def]
  refine List.map_congr_left fun row _ => List.map_congr_left fun cell _ => ?_
  split
  · subst cell; rw [h.fixes _ (value ..) (h.bounded ..)]
  · rfl

/-- Two values that no row has may change places. -/
theorem Separates.exchange (h : Separates size value rows) {j s a : Nat} (unknown : size j ≤ s) (ha : a < size j)
    (fresh : a ∉ usedValues size rows j) (fresh' : value j s ∉ usedValues size rows j) :
    ∃ other, Separates size other rows ∧ other j s = a := by
  have hb := h.bounded j s
  generalize hs : value j s = b at *
  let swap (i v : Nat) := if i ≠ j then v else if v = a then b else if v = b then a else v
  have twice (i v) : swap i (swap i v) = v := by grind
  refine ⟨fun i t => if t < size i then t else swap i (value i t),
    ⟨fun i t => ?_, fun _ _ below => if_pos below, ?_⟩, ?_⟩
  · have := h.bounded i t; grind
  · refine List.Pairwise.of_map (S := (· ≠ ·)) (List.map fun (i, v) => (i, swap i v))
      (fun _ _ differ same => differ (congrArg _ same)) (cast (congrArg _ ?_) h.apart)
    simp only [List.map_map, Function.comp_def]
    refine List.map_congr_left fun row hrow => List.map_congr_left fun (i, t) cell => congrArg _ ?_
    simp only
    split
    · have : i = j → t ∈ usedValues size rows j := fun same => mem_distinct.2 <|
        List.mem_filterMap.2 ⟨(i, t), List.mem_flatten.2 ⟨row, hrow, cell⟩, if_pos ⟨same, same ▸ ‹_›⟩⟩
      rw [h.fixes i t ‹_›]; grind
    · exact (twice ..).symm
  · grind

theorem Separates.exists_option (h : Separates size value rows) {j s : Nat} (unknown : size j ≤ s) :
    ∃ other, Separates size other rows ∧ other j s ∈ options size rows j := by
  by_cases used : value j s ∈ usedValues size rows j
  · exact ⟨value, h, List.mem_append_right _ used⟩
  · cases first : (List.range (size j)).find? (· ∉ usedValues size rows j) with
    | none => exact absurd (by simpa) (List.find?_eq_none.1 first _ (List.mem_range.2 (h.bounded j s)))
    | some a =>
      have ⟨other, separates, same⟩ := h.exchange unknown (List.mem_range.1 (List.mem_of_find?_eq_some first))
        (by simpa using List.find?_some first) used
      exact ⟨other, separates, by simp only [options, first]; simp [same]⟩

private theorem each_of_foldlM {f : Nat → Nat → Outcome Nat} {items : List Nat} {first last a : Nat}
    (h : items.foldlM f first = .ok last) (ha : a ∈ items) : ∃ before after, f before a = .ok after := by
  induction items generalizing first with
  | nil => cases ha
  | cons b rest ih =>
    rw [List.foldlM_cons] at h
    cases step : f first b <;> rw [step] at h
    · cases h
    · exact (List.mem_cons.1 ha).elim (fun same => ⟨_, _, same ▸ step⟩) (ih h)

theorem refute_sound {depth tries left : Nat} (refuted : refute size depth rows tries = .ok left) :
    ¬ Separates size value rows := fun h => by
  induction depth generalizing rows tries left value with
  | zero => cases refuted
  | succ depth ih =>
    cases tries with
    | zero => cases refuted
    | succ tries =>
      have once : rows.Nodup := h.apart.of_map _ fun _ _ differ same => differ (congrArg _ same)
      rw [refute, if_neg (not_not_intro once)] at refuted
      split at refuted
      · cases refuted
      · rename_i unknown found
        have ⟨other, separates, tried⟩ :=
          h.exists_option (j := unknown.1) (s := unknown.2) (by simpa using List.find?_some found)
        have ⟨_, _, step⟩ := each_of_foldlM refuted tried
        exact ih step (separates.assign unknown)

end Verify.Distance
