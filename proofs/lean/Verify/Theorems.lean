import Verify.Interfaces.Chance

/-!
# Theorems for all sizes

Statements of "How Far Must a Test Explore?" (arXiv 2611.11899). The paper's variables are bits. Here each has any
finite number of values, and a getter may read none of them. All words are those of Definitions.lean and Audit.lean.

With `added = true` the distance is D∞. With `added = false` it is D, a round has the bridge, and the states must be
able to fill whole cubes: the number of labels divides theirs.
-/

namespace Verify.Theorems
open Interface
variable (I : Interface) (wf : I.WellFormed)
include wf

/-- **Proposition 9.** The five laws hold everywhere exactly in records. -/
theorem lawful_iff_record : I.Lawful ↔ I.IsRecord := wf.lawful_iff_isRecord

/-- **Theorem 4(a), for records.** Every round passes, whatever is drawn. -/
theorem audit_accepts (record : I.IsRecord) (added : Bool) (target bridge : Nat → Nat) :
    I.IsLabel target → I.IsLabel bridge → ∀ x < I.n, I.roundPasses added target bridge x :=
  fun one other _ hx => (wf.lawful_iff_isRecord.2 record).roundPasses wf one other hx added

variable (μ : Nat → Rat) (added : Bool) (whole : added = false → I.labels.length ∣ I.n)
include whole

/-- **Theorem 4(a), for any fixed target.** A round rejects with chance at least the distance. -/
theorem audit_rejects_for_target (h : I.IsDistribution μ) (target : Nat → Nat) (listed : I.IsLabel target) :
    I.DistanceAtMost μ added (I.average fun bridge => I.mass μ fun x => ¬ I.roundPasses added target bridge x) :=
  distanceAtMost_of_target wf h.1 (length_labels ▸ whole) listed

/-- **Theorem 4(a), as the audit is run.** The same holds with a random target. -/
theorem audit_rejects (h : I.IsDistribution μ) : I.DistanceAtMost μ added (I.rejectionChance μ added) :=
  distanceAtMost_rejectionChance wf h.1 (length_labels ▸ whole)

/-- At a distance of `ε` or more, so many independent rounds all pass with chance at most `(1 - ε) ^ rounds`. -/
theorem rounds_certify (h : I.IsDistribution μ) (ε : Rat) (far : I.DistanceAtLeast μ added ε) (rounds : Nat) :
    (1 - I.rejectionChance μ added) ^ rounds ≤ (1 - ε) ^ rounds :=
  allPass_le wf h (length_labels ▸ whole) far rounds

/-- The distance exists: some candidate has the least disagreement. -/
theorem distance_exists : ∃ d, I.DistanceAtMost μ added d ∧ I.DistanceAtLeast μ added d :=
  exists_distance (exists_isCandidate wf (length_labels ▸ whole))

omit wf whole in
/-- D∞ ≤ D. -/
theorem added_states_help (d : Rat) : I.DistanceAtMost μ false d → I.DistanceAtMost μ true d :=
  fun ⟨J, candidate, bound⟩ => ⟨J, candidate.with_added, bound⟩

end Verify.Theorems
