import Verify.Interfaces.Cubes

/-!
# Completing some placed states to a record

Let some states have positions of their own in a list of cubes. Number all positions of those cubes so that each such
state gets its own, and let a write lead to the position with the written label. That is a record.

For example, put state 0 at label 1 of a cube of one bit. Label 0 is left for state 1, be it old or added.
-/

namespace Verify.Interface
variable {I : Interface}

/-- A one-to-one choice of items for some numbers extends to a numbering of the whole list, by a swap for each. -/
theorem exists_numbering {α : Type} [Inhabited α] {items : List α} (distinct : items.Nodup) (chosen : Nat → Prop)
    (choice : Nat → α) (n : Nat) (enough : n ≤ items.length) (listed : ∀ x < n, chosen x → choice x ∈ items)
    (injective : ∀ x < n, ∀ y < n, chosen x → chosen y → choice x = choice y → x = y) :
    ∃ item : Nat → α, (∀ x < items.length, item x ∈ items) ∧ (∀ a ∈ items, ∃ x < items.length, item x = a) ∧
      (∀ x < items.length, ∀ y < items.length, item x = item y → x = y) ∧ ∀ x < n, chosen x → item x = choice x := by
  induction n with
  | zero =>
    refine ⟨(items[·]!), fun x hx => by simp [hx], fun a ha => ?_, fun x hx y hy => ?_, nofun⟩
    · have ⟨x, hx, same⟩ := List.getElem_of_mem ha
      exact ⟨x, hx, by simpa [hx] using same⟩
    · simpa [hx, hy] using (List.getElem_inj (h₀ := hx) (h₁ := hy) distinct).1
  | succ n ih =>
    have ⟨item, into, onto, once, agrees⟩ := ih (by omega) (fun x _ => listed x (by omega))
      fun x _ y _ => injective x (by omega) y (by omega)
    by_cases last : chosen n
    · have ⟨z, hz, holder⟩ := onto _ (listed n (by omega) last)
      have ⟨swap, swapped⟩ : ∃ swap : Nat → Nat, ∀ x, swap x = if x = n then z else if x = z then n else x :=
        ⟨_, fun _ => rfl⟩
      have below : ∀ x < items.length, swap x < items.length := fun x _ => by
        rw [swapped]; (repeat' split) <;> omega
      have twice : ∀ x, swap (swap x) = x := fun x => by
        rw [swapped (swap x), swapped x]; (repeat' split) <;> omega
      refine ⟨fun x => item (swap x), fun x hx => into _ (below x hx), fun a ha => ?_, fun x hx y hy same => ?_,
        fun x hx h => ?_⟩
      · have ⟨x, hx, same⟩ := onto a ha
        exact ⟨swap x, below x hx, by simpa only [twice] using same⟩
      · rw [← twice x, once _ (below x hx) _ (below y hy) same, twice]
      · by_cases new : x = n
        · simpa [swapped, new] using holder
        · have old := agrees x (by omega) h
          have : x ≠ z := fun same => new (injective x hx n (by omega) h last (by rw [← old, same, holder]))
          simpa [swapped, new, this] using old
    · exact ⟨item, into, onto, once, fun x _ h => agrees x (by have : x ≠ n := (last <| · ▸ h); omega) h⟩

/-- The record on these cubes in which each `placed` state keeps its `cube` and reads its `label`. -/
theorem exists_record {cubes : List Nat} (distinct : cubes.Nodup) (enough : I.n ≤ cubes.length * I.cubeSize)
    (placed : Nat → Prop) (cube : Nat → Nat) (label : Nat → Nat → Nat)
    (valid : ∀ x < I.n, placed x → cube x ∈ cubes ∧ I.IsLabel (label x))
    (unique : ∀ x < I.n, ∀ y < I.n, placed x → placed y → cube x = cube y → (∀ i < I.m, label x i = label y i) →
      x = y) :
    ∃ (J : Interface) (cubeOf : Nat → Nat), J.IsRecordWith cubeOf ∧ J.m = I.m ∧ J.k = I.k ∧
      J.n = cubes.length * I.cubeSize ∧
      ∀ x < I.n, placed x → cubeOf x = cube x ∧ ∀ i < I.m, J.get i x = label x i := by
  rw [← length_positions] at enough ⊢
  have ⟨position, into, onto, once, agrees⟩ := exists_numbering (nodup_positions distinct) placed
    (fun x => (cube x, I.trim (label x))) I.n enough
    (fun x hx h => mem_positions.2 ⟨(valid x hx h).1, trim_mem_labels (valid x hx h).2⟩)
    fun x hx y hy px py same => unique x hx y hy px py (Prod.mk.inj same).1 (trim_eq_trim.1 (Prod.mk.inj same).2)
  generalize (I.positions cubes).length = n at *
  replace into := fun x hx => mem_positions.1 (into x hx)
  have reads : ∀ x < n, I.IsLabel (position x).2 := fun x hx => (mem_labels.1 (into x hx).2).1
  have full : ∀ x < n, ∀ label, I.IsLabel label →
      ∃ y < n, (position y).1 = (position x).1 ∧ ∀ i < I.m, (position y).2 i = label i := fun x hx label h => by
    have ⟨y, hy, same⟩ := onto ((position x).1, I.trim label) (mem_positions.2 ⟨(into x hx).1, trim_mem_labels h⟩)
    exact ⟨y, hy, by rw [same], fun i hi => by rw [same]; exact trim_apply hi⟩
  let set (i a x : Nat) : Nat := Classical.epsilon fun y =>
    y < n ∧ (position y).1 = (position x).1 ∧ ∀ j < I.m, (position y).2 j = written (position x).2 i a j
  refine ⟨⟨n, I.m, I.k, fun i x => (position x).2 i, set⟩, fun x => (position x).1,
    ⟨reads, fun x hx y hy sameCube sameLabel => ?_, full, fun x hx i _ a ha => ?_⟩, rfl, rfl, rfl, fun x hx h => ?_⟩
  · refine once x hx y hy (Prod.ext sameCube ?_)
    rw [← trim_of_mem_labels (into x hx).2, ← trim_of_mem_labels (into y hy).2]
    exact trim_eq_trim.2 sameLabel
  · exact Classical.epsilon_spec (full x hx _ ((reads x hx).written ha))
  · simp only [agrees x hx h, true_and]
    exact fun i hi => trim_apply hi

/-- In a record, the position of a state tells whether a write leads to it. -/
theorem IsRecordWith.set_eq_iff {cube : Nat → Nat} (record : I.IsRecordWith cube) {x y i a : Nat} (hx : x < I.n)
    (hy : y < I.n) (hi : i < I.m) (ha : a < I.k i) :
    I.set i a x = y ↔ cube y = cube x ∧ ∀ j < I.m, I.get j y = if j = i then a else I.get j x := by
  have ⟨below, stays, reads⟩ := record.writes x hx i hi a ha
  exact ⟨fun same => same ▸ ⟨stays, reads⟩, fun ⟨sameCube, sameLabel⟩ =>
    record.unique _ below y hy (stays.trans sameCube.symm) fun j hj => (reads j hj).trans (sameLabel j hj).symm⟩

end Verify.Interface
