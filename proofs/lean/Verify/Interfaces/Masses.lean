import Verify.Definitions

/-!
# Masses and disagreement

Sums of rationals over lists, and what follows for the mass of a set of states. The disagreement is the greatest of
such masses, so it is at most `d` exactly if each column's is.
-/

namespace Verify

namespace Sums
variable {α : Type} {items : List α} {f g : α → Rat}

theorem mono (h : ∀ a ∈ items, f a ≤ g a) : (items.map f).sum ≤ (items.map g).sum := by
  induction items with
  | nil => exact Rat.le_refl
  | cons a rest ih =>
    have ⟨first, others⟩ := List.forall_mem_cons.1 h
    exact Rat.le_trans (Rat.add_le_add_left.2 (ih others)) (Rat.add_le_add_right.2 first)

theorem congr (h : ∀ a ∈ items, f a = g a) : (items.map f).sum = (items.map g).sum := by
  rw [List.map_congr_left h]

theorem const (items : List α) (c : Rat) : (items.map fun _ => c).sum = items.length * c := by
  induction items with
  | nil => simp
  | cons a rest ih => simp only [List.map_cons, List.sum_cons, List.length_cons, ih, Rat.natCast_add]; grind

theorem nonneg (h : ∀ a ∈ items, 0 ≤ f a) : 0 ≤ (items.map f).sum := by
  simpa only [const, Rat.mul_zero] using mono h

theorem eq_zero (h : ∀ a ∈ items, f a = 0) : (items.map f).sum = 0 := by
  rw [congr h, const, Rat.mul_zero]

theorem add : (items.map fun a => f a + g a).sum = (items.map f).sum + (items.map g).sum := by
  induction items with
  | nil => simp [Rat.add_zero]
  | cons a rest ih => simp only [List.map_cons, List.sum_cons, ih]; grind

theorem mul_left (c : Rat) : (items.map fun a => c * f a).sum = c * (items.map f).sum := by
  induction items with
  | nil => simp
  | cons a rest ih => simp only [List.map_cons, List.sum_cons, ih, Rat.mul_add]

theorem swap {β : Type} (items : List α) (others : List β) (f : α → β → Rat) :
    (items.map fun a => (others.map (f a)).sum).sum = (others.map fun b => (items.map (f · b)).sum).sum := by
  induction items with
  | nil => exact (eq_zero fun _ _ => rfl).symm
  | cons a rest ih => simp only [List.map_cons, List.sum_cons, ih, add]

theorem perm {others : List α} (h : items.Perm others) : (items.map f).sum = (others.map f).sum := by
  induction h with
  | nil => rfl
  | cons _ _ ih => simp only [List.map_cons, List.sum_cons, ih]
  | swap => exact Rat.add_left_comm ..
  | trans _ _ one other => exact one.trans other

/-- A sum in which only the term at `b` counts. -/
theorem single [DecidableEq α] (distinct : items.Nodup) (b : α) (c : Rat) :
    (items.map fun a => if b = a then c else 0).sum = if b ∈ items then c else 0 := by
  induction items with
  | nil => rfl
  | cons a rest ih =>
    have ⟨fresh, others⟩ := List.nodup_cons.1 distinct
    simp only [List.map_cons, List.sum_cons, ih others, List.mem_cons]
    by_cases same : b = a <;> simp [same, fresh, Rat.add_zero, Rat.zero_add]

theorem greatest_le_iff {values : List Rat} {d : Rat} : values.foldr max 0 ≤ d ↔ 0 ≤ d ∧ ∀ v ∈ values, v ≤ d := by
  induction values with
  | nil => simp
  | cons v rest ih =>
    have : max v (rest.foldr max 0) ≤ d ↔ v ≤ d ∧ rest.foldr max 0 ≤ d := by grind
    rw [List.foldr_cons, this, ih, List.forall_mem_cons, and_left_comm]

end Sums

namespace Interface
variable {I J : Interface} {μ : Nat → Rat} {P Q : Nat → Prop} [DecidablePred P] [DecidablePred Q] {d : Rat}

theorem mass_congr (h : ∀ x < I.n, P x ↔ Q x) : I.mass μ P = I.mass μ Q :=
  Sums.congr fun x hx => by simp only [h x (List.mem_range.1 hx)]

theorem mass_eq_zero (h : ∀ x < I.n, ¬ P x) : I.mass μ P = 0 :=
  Sums.eq_zero fun x hx => if_neg (h x (List.mem_range.1 hx))

theorem mass_nonneg (nonneg : ∀ x < I.n, 0 ≤ μ x) : 0 ≤ I.mass μ P :=
  Sums.nonneg fun x hx => by split; exact nonneg x (List.mem_range.1 hx); exact Rat.le_refl

theorem mass_mono (nonneg : ∀ x < I.n, 0 ≤ μ x) (h : ∀ x < I.n, P x → Q x) : I.mass μ P ≤ I.mass μ Q :=
  Sums.mono fun x hx => by
    have below := List.mem_range.1 hx
    by_cases holds : P x
    · rw [if_pos holds, if_pos (h x below holds)]; exact Rat.le_refl
    · rw [if_neg holds]; split; exact nonneg x below; exact Rat.le_refl

theorem mass_add_mass_not : I.mass μ P + I.mass μ (¬ P ·) = sumTo I.n μ :=
  Sums.add.symm.trans <| Sums.congr fun x _ => by by_cases h : P x <;> simp [h, Rat.add_zero, Rat.zero_add]

theorem mem_setters {i a : Nat} : (i, a) ∈ I.setters ↔ i < I.m ∧ a < I.k i := by
  simp only [setters, List.mem_flatMap, List.mem_map, List.mem_range, Prod.mk.injEq]
  exact ⟨fun ⟨_, hi, _, ha, rfl, rfl⟩ => ⟨hi, ha⟩, fun ⟨hi, ha⟩ => ⟨i, hi, a, ha, rfl, rfl⟩⟩

/-- The greatest of a figure for each getter and one for each setter is bounded column by column. -/
theorem columns_le_iff {getter : Nat → Rat} {setter : Nat × Nat → Rat} :
    ((List.range I.m).map getter ++ I.setters.map setter).foldr max 0 ≤ d ↔
      0 ≤ d ∧ (∀ i < I.m, getter i ≤ d) ∧ ∀ i < I.m, ∀ a < I.k i, setter (i, a) ≤ d := by
  simp only [Sums.greatest_le_iff, List.forall_mem_append, List.forall_mem_map, List.mem_range, Prod.forall,
    mem_setters]
  exact and_congr_right' <| and_congr_right' ⟨fun h i hi a ha => h i a ⟨hi, ha⟩, fun h i a ⟨hi, ha⟩ => h i hi a ha⟩

theorem disagreement_le_iff : I.disagreement μ J ≤ d ↔
    0 ≤ d ∧ (∀ i < I.m, I.mass μ (fun x => J.get i x ≠ I.get i x) ≤ d) ∧
      ∀ i < I.m, ∀ a < I.k i, I.mass μ (fun x => J.set i a x ≠ I.set i a x) ≤ d :=
  columns_le_iff

theorem disagreement_nonneg : 0 ≤ I.disagreement μ J := (disagreement_le_iff.1 Rat.le_refl).1

theorem DistanceAtMost.mono {added : Bool} {e : Rat} (h : I.DistanceAtMost μ added d) (le : d ≤ e) :
    I.DistanceAtMost μ added e :=
  have ⟨J, candidate, bound⟩ := h
  ⟨J, candidate, Rat.le_trans bound le⟩

theorem DistanceAtLeast.le {added : Bool} {e : Rat} (lower : I.DistanceAtLeast μ added d)
    (upper : I.DistanceAtMost μ added e) : d ≤ e :=
  have ⟨J, candidate, bound⟩ := upper
  Rat.le_trans (lower J candidate) bound

theorem IsCandidate.with_added {added : Bool} (h : I.IsCandidate added J) : I.IsCandidate true J :=
  ⟨h.1, h.2.1, h.2.2.1, h.2.2.2.1, nofun⟩

end Interface
end Verify
