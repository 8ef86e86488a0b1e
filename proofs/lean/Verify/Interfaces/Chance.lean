import Verify.Interfaces.Bridge
import Verify.Interfaces.Least

/-!
# The chance that the audit rejects

The distance is at most the chance for each target, so it is at most their mean. Rounds are independent, so the chance
that all pass is a power.
-/

namespace Verify.Interface
variable {I : Interface} {μ : Nat → Rat} {added : Bool} (wf : I.WellFormed)
include wf

theorem distanceAtMost_of_target (nonneg : ∀ x < I.n, 0 ≤ μ x) (whole : added = false → I.cubeSize ∣ I.n)
    {target : Nat → Nat} (listed : I.IsLabel target) :
    I.DistanceAtMost μ added (I.average fun bridge => I.mass μ fun x => ¬ I.roundPasses added target bridge x) := by
  cases added with
  | false => exact distanceAtMost_bridged wf nonneg listed (whole rfl)
  | true =>
    exact (distanceAtMost_rejected wf nonneg listed).mono <| wf.le_average fun _ _ =>
      mass_mono nonneg fun _ _ fails passes => fails (Bool.and_eq_true_iff.1 passes).1

theorem exists_isCandidate (whole : added = false → I.cubeSize ∣ I.n) : ∃ J, I.IsCandidate added J :=
  (distanceAtMost_of_target wf (μ := fun _ => 0) (target := fun _ => 0) (fun _ _ => Rat.le_refl) whole wf.2.1).imp
    fun _ => And.left

theorem distanceAtMost_rejectionChance (nonneg : ∀ x < I.n, 0 ≤ μ x) (whole : added = false → I.cubeSize ∣ I.n) :
    I.DistanceAtMost μ added (I.rejectionChance μ added) :=
  have ⟨_, upper, lower⟩ := exists_distance (μ := μ) (exists_isCandidate wf whole)
  upper.mono <| wf.le_average fun _ listed => lower.le (distanceAtMost_of_target wf nonneg whole listed)

theorem WellFormed.average_le {f : (Nat → Nat) → Rat} {c : Rat} (h : ∀ label, f label ≤ c) : I.average f ≤ c := by
  have sum := Sums.mono (items := I.labels) fun label _ => h label
  rw [Sums.const, length_labels] at sum
  exact Rat.le_of_mul_le_mul_left (Rat.le_trans (wf.le_average_iff.1 Rat.le_refl) sum)
    (Rat.natCast_pos.2 wf.cubeSize_pos)

theorem rejectionChance_le_one (h : I.IsDistribution μ) : I.rejectionChance μ added ≤ 1 :=
  wf.average_le fun _ => wf.average_le fun _ => h.2 ▸ mass_mono (Q := fun _ => True) h.1 fun _ _ _ => trivial

theorem allPass_le (h : I.IsDistribution μ) (whole : added = false → I.cubeSize ∣ I.n) {ε : Rat}
    (far : I.DistanceAtLeast μ added ε) (rounds : Nat) :
    (1 - I.rejectionChance μ added) ^ rounds ≤ (1 - ε) ^ rounds := by
  have nonneg := (Rat.le_iff_sub_nonneg ..).1 (rejectionChance_le_one (added := added) wf h)
  have le : 1 - I.rejectionChance μ added ≤ 1 - ε := by
    simpa only [Rat.sub_eq_add_neg, Rat.add_le_add_left, Rat.neg_le_neg_iff]
      using far.le (distanceAtMost_rejectionChance wf h.1 whole)
  induction rounds with
  | zero => simp
  | succ rounds ih =>
    rw [Rat.pow_succ, Rat.pow_succ]
    exact Rat.le_trans (Rat.mul_le_mul_of_nonneg_left le (Rat.pow_nonneg nonneg))
      (Rat.mul_le_mul_of_nonneg_right ih (Rat.le_trans nonneg le))

end Verify.Interface
