import Verify.Interfaces.Laws

/-!
# The audit accepts every record

Each check of a walk is one of the five laws, or two in a row. The two walks from a sample meet because a walk forgets
an earlier write to one of its variables. The states of the bridge lie in the sample's cube, in which a state is known
by its label.
-/

namespace Verify.Interface
variable {I : Interface} {target bridge : Nat → Nat} {places : List Nat} {x i a s : Nat}

theorem order_perm : I.order.Perm (List.range I.m) := by
  unfold order
  induction List.range I.m with
  | nil => exact .nil
  | cons i rest ih =>
    simp only [decide_not] at ih ⊢
    exact List.perm_middle.trans (((List.filter_append_perm ..).trans ih).cons i)

theorem mem_order : i ∈ I.order ↔ i < I.m := order_perm.mem_iff.trans List.mem_range

theorem length_order : I.order.length = I.m := order_perm.length_eq.trans List.length_range

theorem IsLabel.mixed (one : I.IsLabel target) (other : I.IsLabel bridge) : I.IsLabel (I.mixed target bridge s) :=
  fun i hi => by unfold Interface.mixed; split; exact one i hi; exact other i hi

theorem between_last : I.between target bridge x I.m = I.walk target I.order x := if_neg (Nat.lt_irrefl _)

theorem WellFormed.between_lt (wf : I.WellFormed) (one : I.IsLabel target) (other : I.IsLabel bridge) (hx : x < I.n) :
    I.between target bridge x s < I.n := by
  unfold between; split
  · exact wf.walk_lt (one.mixed other) (fun _ h => mem_order.1 (List.mem_filter.1 h).1) hx
  · exact wf.walk_lt one (fun _ => mem_order.1) hx

namespace Lawful
variable (lawful : I.Lawful)
include lawful

theorem stepPasses (hx : x < I.n) (hi : i < I.m) (ha : a < I.k i) : I.StepPasses i a x := by
  have ⟨listed, back⟩ := (lawful x hx).writeBack i hi
  unfold StepPasses; split
  · subst a; exact back
  · exact ⟨lawful.get_set hx hi ha, ((lawful x hx).overwrite i hi _ listed a ha).trans back⟩

variable (wf : I.WellFormed) (listed : I.IsLabel target)
include wf listed

theorem walkPasses (within : ∀ i ∈ places, i < I.m) (hx : x < I.n) : I.walkPasses target places x := by
  induction places generalizing x with
  | nil => rfl
  | cons i rest ih =>
    have ⟨hi, others⟩ := List.forall_mem_cons.1 within
    exact Bool.and_eq_true_iff.2 ⟨decide_eq_true (lawful.stepPasses hx hi (listed i hi)),
      ih others (wf.2.2 x hx i hi _ (listed i hi))⟩

theorem changesPass (hx : x < I.n) (hi : i < I.m) : I.changesPass target x i := by
  have within : ∀ j ∈ I.order.take (I.order.idxOf i + 1), j < I.m := fun _ h => mem_order.1 (List.mem_of_mem_take h)
  have found := List.idxOf_lt_length_of_mem (mem_order.2 hi)
  have last : i ∈ I.order.take (I.order.idxOf i + 1) :=
    List.mem_take_iff_getElem.2 ⟨_, Nat.lt_min.2 ⟨Nat.lt_succ_self _, found⟩, List.getElem_idxOf found⟩
  exact decide_eq_true ⟨((lawful x hx).writeBack i hi).2, fun a ha _ => ⟨lawful.get_set hx hi ha,
    lawful.walkPasses wf listed within (wf.2.2 x hx i hi a ha), lawful.walk_set wf listed within hx last ha⟩⟩

theorem auditPasses (hx : x < I.n) : I.auditPasses target x :=
  decide_eq_true ⟨lawful.isLabel hx, lawful.walkPasses wf listed (fun _ => mem_order.1) hx,
    fun _ => lawful.changesPass wf listed hx⟩

/-- Each state of the bridge reads its label, and lies in the cube of the sample. -/
theorem between_position (listed' : I.IsLabel bridge) (hx : x < I.n) (s : Nat) :
    I.Reads (I.between target bridge x s) (I.mixed target bridge s) ∧
      I.walk (fun _ => 0) (List.range I.m) (I.between target bridge x s) = I.walk (fun _ => 0) (List.range I.m) x := by
  have stays {label places} (h : I.IsLabel label) (within : ∀ i ∈ places, i < I.m) :=
    lawful.walk_walk wf (label := fun _ => 0) wf.2.1 h (fun _ => List.mem_range.1)
      (fun i h => List.mem_range.2 (within i h)) hx
  unfold between; split
  · have within {P} : ∀ i ∈ I.order.filter P, i < I.m := fun _ h => mem_order.1 (List.mem_filter.1 h).1
    refine ⟨fun i hi => (lawful.get_walk wf (listed.mixed listed') within hx i hi).trans ?_,
      stays (listed.mixed listed') within⟩
    simpa [mem_order, hi] using Eq.symm
  · refine ⟨fun i hi => (lawful.get_walk wf listed (fun _ => mem_order.1) hx i hi).trans ?_,
      stays listed fun _ => mem_order.1⟩
    simp [mixed, List.take_of_length_le (l := I.order) (i := s) (by rw [length_order]; omega), mem_order, hi]

theorem bridgePasses (listed' : I.IsLabel bridge) (hx : x < I.n) : I.bridgePasses target bridge x := by
  refine decide_eq_true fun s hs => ?_
  have ⟨reads, stays⟩ := lawful.between_position wf listed listed' hx s
  have ⟨reads', stays'⟩ := lawful.between_position wf listed listed' hx (s + 1)
  have hi := mem_order.1 (List.getElem_mem hs)
  refine ⟨reads, ((lawful.isRecordWith wf).set_eq_iff (wf.between_lt listed listed' hx)
    (wf.between_lt listed listed' hx) hi (listed _ hi)).2 ⟨stays'.trans stays.symm, fun j hj => ?_⟩⟩
  simp only [reads j hj, reads' j hj, mixed, List.take_succ_eq_append_getElem hs, List.mem_append, List.mem_singleton]
  by_cases same : j = I.order[s] <;> simp only [same, or_true, or_false, if_true, if_false]

theorem roundPasses (listed' : I.IsLabel bridge) (hx : x < I.n) (added : Bool) :
    I.roundPasses added target bridge x := by
  simp [Interface.roundPasses, lawful.auditPasses wf listed hx, lawful.bridgePasses wf listed listed' hx]

end Lawful
end Verify.Interface
