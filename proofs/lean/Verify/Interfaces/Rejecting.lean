import Verify.Interfaces.Accepting
import Verify.Interfaces.Masses

/-!
# The audit rejects with chance at least D∞

Section 3 of docs/tester-proofs.md. Fix the target. Make a cube for each end of a walk, and put each state whose walk
passes into the cube of its end, at the label that it reads. No two get one position, as the undos lead back from the
end. This record agrees with the table at each sample that passes, since a write there leads to a state with the
written label and the same end. So it differs from the table on no more mass than the audit rejects.
-/

namespace Verify.Interface
variable {I : Interface} {target : Nat → Nat} {places : List Nat} {x y i a : Nat} {μ : Nat → Rat}

theorem walkPasses_cons : I.walkPasses target (i :: places) x ↔
    I.StepPasses i (target i) x ∧ I.walkPasses target places (I.set i (target i) x) := by
  rw [walkPasses, Bool.and_eq_true, decide_eq_true_eq]

theorem walkPasses_append {rest : List Nat} : I.walkPasses target (places ++ rest) x ↔
    I.walkPasses target places x ∧ I.walkPasses target rest (I.walk target places x) := by
  induction places generalizing x with
  | nil => simp [walkPasses]
  | cons i places ih => rw [List.cons_append, walkPasses_cons, walkPasses_cons, ih, and_assoc, walk_cons]

/-- Lemma 1. Two states that read the same, and whose walks pass and end alike, are one. -/
theorem eq_of_walk_eq (within : ∀ i ∈ places, i < I.m) (one : I.walkPasses target places x)
    (other : I.walkPasses target places y) (reads : I.Reads x (I.get · y))
    (ends : I.walk target places x = I.walk target places y) : x = y := by
  induction places generalizing x y with
  | nil => exact ends
  | cons i rest ih =>
    have ⟨hi, others⟩ := List.forall_mem_cons.1 within
    have ⟨step, later⟩ := walkPasses_cons.1 one
    have ⟨step', later'⟩ := walkPasses_cons.1 other
    have meet reads := ih others later later' reads ends
    unfold StepPasses at step step'
    rw [reads i hi] at step
    by_cases idle : I.get i y = target i
    · rw [if_pos idle] at step step'
      rw [step, step'] at meet
      exact meet reads
    · rw [if_neg idle] at step step'
      rw [← step.2, meet fun j hj => ?_, step'.2]
      simp only [step.1 j hj, step'.1 j hj, written, reads j hj]

/-- Lemma 2. From a sample that passes, each write leads to a state with the written label and the same end. -/
theorem neighbour_of_auditPasses (passes : I.auditPasses target x) (hi : i < I.m) (ha : a < I.k i) :
    I.Reads (I.set i a x) (written (I.get · x) i a) ∧ I.walkPasses target I.order (I.set i a x) ∧
      I.walk target I.order (I.set i a x) = I.walk target I.order x := by
  have ⟨_, walks, changes⟩ := of_decide_eq_true passes
  have ⟨back, others⟩ := of_decide_eq_true (changes i hi)
  by_cases idle : a = I.get i x
  · rw [idle, back]
    exact ⟨fun j _ => by unfold written; split; subst j; rfl; rfl, walks, rfl⟩
  · have ⟨reads, first, meet⟩ := others a ha idle
    rw [← List.take_append_drop (I.order.idxOf i + 1) I.order, walkPasses_append] at walks ⊢
    exact ⟨reads, ⟨first, meet ▸ walks.2⟩, by rw [walk_append, walk_append, meet]⟩

/-- With a cube for each of some `ends`, there is a record that is right at each passing sample with such an end. -/
theorem distanceAtMost_of_ends (wf : I.WellFormed) (nonneg : ∀ x < I.n, 0 ≤ μ x) {added : Bool} {ends : List Nat}
    (distinct : ends.Nodup) (enough : I.n ≤ ends.length * I.cubeSize)
    (exact : added = false → ends.length * I.cubeSize = I.n) :
    I.DistanceAtMost μ added (I.mass μ fun x => ¬ (I.auditPasses target x ∧ I.walk target I.order x ∈ ends)) := by
  have ⟨J, cube, record, hm, hk, hn, agrees⟩ := exists_record distinct enough
    (fun x => I.IsLabel (I.get · x) ∧ I.walkPasses target I.order x ∧ I.walk target I.order x ∈ ends)
    (I.walk target I.order) (fun x i => I.get i x) (fun _ _ placed => ⟨placed.2.2, placed.1⟩)
    fun _ _ _ _ one other sameEnd reads => eq_of_walk_eq (fun _ => mem_order.1) one.2.1 other.2.1 reads sameEnd
  refine ⟨J, ⟨⟨cube, record⟩, hm, hk, hn ▸ enough, fun same => hn ▸ exact same⟩,
    disagreement_le_iff.2 ⟨mass_nonneg nonneg, fun i hi => ?_, fun i hi a ha => ?_⟩⟩
  all_goals
    refine mass_mono nonneg fun x hx differs ⟨passes, kept⟩ => differs ?_
    have ⟨listed, walks, _⟩ := of_decide_eq_true passes
    have ⟨cubeOf, labelOf⟩ := agrees x hx ⟨listed, walks, kept⟩
  · exact labelOf i hi
  · have ⟨reads, walks', sameEnd⟩ := neighbour_of_auditPasses passes hi ha
    have hy := wf.2.2 x hx i hi a ha
    have ⟨cubeOf', labelOf'⟩ := agrees _ hy
      ⟨fun j hj => Nat.lt_of_le_of_lt (Nat.le_of_eq (reads j hj)) (IsLabel.written listed ha j hj), walks',
        sameEnd ▸ kept⟩
    refine (record.set_eq_iff (by omega) (by omega) (by omega) (hk ▸ ha)).2
      ⟨by rw [cubeOf, cubeOf', sameEnd], fun j hj => ?_⟩
    rw [labelOf j (hm ▸ hj), labelOf' j (hm ▸ hj)]
    exact reads j (hm ▸ hj)

/-- Theorem A. -/
theorem distanceAtMost_rejected (wf : I.WellFormed) (nonneg : ∀ x < I.n, 0 ≤ μ x) (listed : I.IsLabel target) :
    I.DistanceAtMost μ true (I.mass μ fun x => ¬ I.auditPasses target x) :=
  (distanceAtMost_of_ends (target := target) (added := true) wf nonneg (List.nodup_range (n := I.n))
    (List.length_range ▸ Nat.le_mul_of_pos_right _ wf.cubeSize_pos) nofun).mono <|
    mass_mono nonneg fun _ hx fails passes =>
      fails ⟨passes, List.mem_range.2 (wf.walk_lt listed (fun _ => mem_order.1) hx)⟩

end Verify.Interface
