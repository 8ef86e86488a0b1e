import Verify.Interfaces.Masses

/-!
# The least disagreement exists

There are infinitely many candidates. But a disagreement is the mass of a set of states, and there are finitely many
such sets. So if there is a candidate at all, one has the least disagreement, and that is the distance.
-/

namespace Verify.Interface
variable {I : Interface} {μ : Nat → Rat} {added : Bool}

private def subsetSums (μ : Nat → Rat) : List Nat → List Rat
  | [] => [0]
  | x :: rest => (subsetSums μ rest).flatMap fun sum => [μ x + sum, 0 + sum]

private theorem mass_mem (P : Nat → Prop) [DecidablePred P] : I.mass μ P ∈ subsetSums μ (List.range I.n) := by
  unfold mass sumTo
  induction List.range I.n with
  | nil => exact .head _
  | cons x rest ih => exact List.mem_flatMap.2 ⟨_, ih, by by_cases h : P x <;> simp [h]⟩

private theorem greatest_mem {values among : List Rat} (zero : 0 ∈ among) (h : ∀ v ∈ values, v ∈ among) :
    values.foldr max 0 ∈ among := by
  induction values with
  | nil => exact zero
  | cons v rest ih =>
    have ⟨first, others⟩ := List.forall_mem_cons.1 h
    rw [List.foldr_cons, Rat.max_def]; split; exact ih others; exact first

private theorem disagreement_mem (J : Interface) : I.disagreement μ J ∈ subsetSums μ (List.range I.n) :=
  greatest_mem (mass_eq_zero (I := I) (μ := μ) (P := fun _ => False) (fun _ _ => id) ▸ mass_mem _) <|
    List.forall_mem_append.2 ⟨List.forall_mem_map.2 fun _ _ => mass_mem _, List.forall_mem_map.2 fun _ _ => mass_mem _⟩

theorem exists_distance (some : ∃ J, I.IsCandidate added J) :
    ∃ d, I.DistanceAtMost μ added d ∧ I.DistanceAtLeast μ added d := by
  suffices ∀ values : List Rat, ∃ best, I.IsCandidate added best ∧ ∀ J, I.IsCandidate added J →
      I.disagreement μ J ∈ values → I.disagreement μ best ≤ I.disagreement μ J from
    have ⟨best, candidate, least⟩ := this (subsetSums μ (List.range I.n))
    ⟨_, ⟨best, candidate, Rat.le_refl⟩, fun J h => least J h (disagreement_mem J)⟩
  intro values
  induction values with
  | nil => exact some.imp fun _ candidate => ⟨candidate, nofun⟩
  | cons v rest ih =>
    have ⟨best, candidate, least⟩ := ih
    by_cases better : ∃ J, I.IsCandidate added J ∧ I.disagreement μ J = v ∧ v ≤ I.disagreement μ best
    · obtain ⟨other, candidate', rfl, le⟩ := better
      exact ⟨other, candidate', fun J h mem =>
        (List.mem_cons.1 mem).elim (· ▸ Rat.le_refl) fun old => Rat.le_trans le (least J h old)⟩
    · refine ⟨best, candidate, fun J h mem => (List.mem_cons.1 mem).elim (fun same => ?_) (least J h)⟩
      exact Rat.le_total.resolve_left fun le => better ⟨J, h, same, same ▸ le⟩

end Verify.Interface
