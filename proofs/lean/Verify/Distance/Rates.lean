import Verify.Claims
import Verify.Distance.Measure

/-!
# The laws, and the rate at which they fail

The five laws are tried as they are defined, at each state that has mass. If they fail at no state or at all, the rate
is 0 or 1 under any measure, and that of geometric runs need not be given.
-/

namespace Verify.Distance
open Lean (Json)

variable (I : Interface)

def checkWellFormed : Checked I.WellFormed := do
  let ⟨h⟩ ← require (0 < I.m ∧ (∀ i < I.m, 0 < I.k i) ∧ ∀ x < I.n, ∀ i < I.m, ∀ a < I.k i, I.set i a x < I.n)
    "the interface is malformed"
  return ⟨h⟩

/-- The laws at `x`, with each first write made only once, and each pair of variables taken in one order. -/
def lawsHoldAt (x : Nat) : Bool :=
  ∀ i < I.m, (I.get i x < I.k i ∧ I.set i (I.get i x) x = x) ∧ ∀ a < I.k i,
    let y := I.set i a x
    (∀ j < I.m, I.get j y = if i = j then a else I.get j x) ∧ (∀ b < I.k i, I.set i b y = I.set i b x) ∧
      decide (∀ j < i, ∀ b < I.k j, I.set i a (I.set j b x) = I.set j b y)

variable {I} in
theorem lawsHoldAt_iff {x : Nat} : lawsHoldAt I x ↔ I.LawsAt x := by
  simp only [lawsHoldAt, decide_eq_true_eq]
  refine ⟨fun h => ⟨fun i hi a ha => (((h i hi).2 a ha).1 i hi).trans (if_pos rfl), fun i hi => (h i hi).1,
    fun i hi a ha b hb => ((h i hi).2 b hb).2.1 a ha,
    fun i hi j hj differ a ha => (((h i hi).2 a ha).1 j hj).trans (if_neg differ),
    fun i hi j hj differ a ha b hb => ?_⟩,
    fun h i hi => ⟨h.writeBack i hi, fun a ha => ⟨fun j hj => ?_, fun b hb => h.overwrite i hi b hb a ha,
      fun j hj => h.commutation i hi j (by omega) (by omega) a ha⟩⟩⟩
  · obtain below | below := Nat.lt_or_gt_of_ne differ
    · exact (((h j hj).2 b hb).2.2 i below a ha).symm
    · exact ((h i hi).2 a ha).2.2 j below b hb
  · split
    · subst j; exact h.success i hi a ha
    · exact h.preservation i hi j hj ‹_› a ha

def checkRate (w : Weights) (rate : Rat) : Checked (∀ μ, w.Represent I μ → I.violationRate μ = rate) := do
  let ⟨same⟩ ← require (w.scale * rate = w.weigh I (!lawsHoldAt I ·)) "the violation rate is another"
  return ⟨fun μ h => by
    have : w.scale * I.violationRate μ = w.scale * rate := same ▸ h.mass (by simp [← lawsHoldAt_iff])
    have positive := Rat.natCast_pos.2 h.1
    exact Rat.le_antisymm (Rat.le_of_mul_le_mul_left (this ▸ Rat.le_refl) positive)
      (Rat.le_of_mul_le_mul_left (this ▸ Rat.le_refl) positive)⟩

def checkLaws (claim : LawsClaim) (proof : Json) : Checked claim.Holds := do
  let I := claim.interface
  let ⟨wf⟩ ← checkWellFormed I
  let ⟨_, _, distribution⟩ ← checkStart I claim.start
  let ⟨verdict⟩ ← require ((∀ x < I.n, lawsHoldAt I x) ↔ claim.lawful) "'holds' is not what the laws give"
  have lawful : I.Lawful ↔ claim.lawful := by simpa only [lawsHoldAt_iff, Interface.Lawful] using verdict
  let ⟨rates⟩ ← checkEach (P := fun rate => ∀ μ, I.IsSampleMeasure claim.start claim.runs μ → I.violationRate μ = rate)
      claim.violationRate.toList fun rate => do
    if none : claim.lawful ∧ rate = 0 then
      return ⟨fun μ _ => none.2 ▸ @Interface.mass_eq_zero _ _ _ (_) fun x hx => not_not_intro (lawful.2 none.1 x hx)⟩
    if all : claim.runs matches .mean _ ∧ rate = 1 ∧ ∀ x < I.n, ¬ lawsHoldAt I x then
      return ⟨fun μ h => by
        have geometric := all.1
        split at geometric; rotate_left; cases geometric
        rename_i ℓ runs
        rw [all.2.1, ← distribution.2, ← wf.geometric_total (runs ▸ h)]
        exact Sums.congr fun x hx => if_pos (mt lawsHoldAt_iff.2 (all.2.2 x (List.mem_range.1 hx)))⟩
    let ⟨w, _, _, represent⟩ ← checkMeasure I claim.start wf claim.runs proof
    let ⟨right⟩ ← checkRate I w rate
    return ⟨fun μ h => right μ (represent μ h)⟩
  return ⟨wf, distribution, lawful, fun rate h => rates rate (Option.mem_toList.2 h)⟩

end Verify.Distance
