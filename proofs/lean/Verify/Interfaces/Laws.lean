import Verify.Audit
import Verify.Interfaces.Completion

/-!
# The five laws hold exactly in records

Proposition 9 of "How Far Must a Test Explore?" (arXiv 2611.11899), for any finite domains.

In a record a state is known by its cube and label, so each law is a statement about labels. Conversely, where the
laws hold, a walk that writes every variable ends at the same state whatever was written before it. Name the cube of a
state by the end of the walk that writes 0 everywhere. Writing the state's own readings leads back from there, so no
other state of that cube reads the same.
-/

namespace Verify.Interface
variable {I : Interface} {cube label other : Nat → Nat} {places : List Nat} {x i a : Nat}

@[simp] theorem walk_nil : I.walk label [] x = x := rfl

@[simp] theorem walk_cons : I.walk label (i :: places) x = I.walk label places (I.set i (label i) x) := rfl

theorem walk_append {rest : List Nat} : I.walk label (places ++ rest) x = I.walk label rest (I.walk label places x) :=
  List.foldl_append ..

theorem WellFormed.walk_lt (wf : I.WellFormed) (listed : I.IsLabel label) (within : ∀ i ∈ places, i < I.m)
    (hx : x < I.n) : I.walk label places x < I.n := by
  induction places generalizing x with
  | nil => exact hx
  | cons i rest ih =>
    have ⟨hi, others⟩ := List.forall_mem_cons.1 within
    exact ih others (wf.2.2 x hx i hi _ (listed i hi))

theorem IsRecordWith.lawful (record : I.IsRecordWith cube) : I.Lawful := fun x hx => by
  have once := record.writes x hx
  have twice i hi a ha := record.writes _ (once i hi a ha).1
  refine ⟨fun i hi a ha => ?_, fun i hi => ⟨record.reads x hx i hi, ?_⟩, fun i hi a ha b hb => ?_,
    fun i hi j hj differ a ha => ?_, fun i hi j hj differ a ha b hb => ?_⟩
  · rw [(once i hi a ha).2.2 i hi, if_pos rfl]
  · exact (record.set_eq_iff hx hx hi (record.reads x hx i hi)).2 ⟨rfl, fun j _ => by split <;> simp [*]⟩
  · have ⟨below, stays, reads⟩ := once i hi a ha
    have ⟨below', stays', reads'⟩ := once i hi b hb
    refine (record.set_eq_iff below' below hi ha).2 ⟨stays.trans stays'.symm, fun j hj => ?_⟩
    rw [reads j hj, reads' j hj]; split <;> rfl
  · rw [(once i hi a ha).2.2 j hj, if_neg differ.symm]
  · have ⟨below, stays, reads⟩ := twice i hi a ha j hj b hb
    have ⟨below', stays', reads'⟩ := once j hj b hb
    refine (record.set_eq_iff below' below hi ha).2 ⟨by rw [stays, stays', (once i hi a ha).2.1], fun l hl => ?_⟩
    rw [reads l hl, reads' l hl, (once i hi a ha).2.2 l hl]
    by_cases same : l = i <;> simp [same, differ]

namespace Lawful
variable (lawful : I.Lawful) (wf : I.WellFormed)
include lawful

theorem get_set (hx : x < I.n) (hi : i < I.m) (ha : a < I.k i) :
    I.Reads (I.set i a x) (written (I.get · x) i a) := fun j hj => by
  unfold written; split
  · subst j; exact (lawful x hx).success i hi a ha
  · exact (lawful x hx).preservation i hi j hj (Ne.symm ‹_›) a ha

theorem isLabel (hx : x < I.n) : I.IsLabel (I.get · x) := fun i hi => ((lawful x hx).writeBack i hi).1

/-- Writing what a state reads leads nowhere else. -/
theorem walk_self (hx : x < I.n) (reads : I.Reads x label) (within : ∀ i ∈ places, i < I.m) :
    I.walk label places x = x := by
  induction places with
  | nil => rfl
  | cons i rest ih =>
    have ⟨hi, others⟩ := List.forall_mem_cons.1 within
    rw [walk_cons, ← reads i hi, ((lawful x hx).writeBack i hi).2, ih others]

include wf

theorem get_walk (listed : I.IsLabel label) (within : ∀ i ∈ places, i < I.m) (hx : x < I.n) :
    I.Reads (I.walk label places x) fun j => if j ∈ places then label j else I.get j x := fun j hj => by
  induction places generalizing x with
  | nil => rfl
  | cons i rest ih =>
    have ⟨hi, others⟩ := List.forall_mem_cons.1 within
    rw [walk_cons, ih others (wf.2.2 x hx i hi _ (listed i hi))]
    simp only [lawful.get_set hx hi (listed i hi) j hj, written, List.mem_cons]
    by_cases same : j = i <;> simp [same]

/-- A walk forgets an earlier write to one of its variables. -/
theorem walk_set (listed : I.IsLabel label) (within : ∀ i ∈ places, i < I.m) (hx : x < I.n) (hi : i ∈ places)
    (ha : a < I.k i) : I.walk label places (I.set i a x) = I.walk label places x := by
  induction places generalizing x with
  | nil => cases hi
  | cons j rest ih =>
    have ⟨hj, others⟩ := List.forall_mem_cons.1 within
    by_cases same : j = i
    · subst j; rw [walk_cons, walk_cons, (lawful x hx).overwrite i hj _ (listed i hj) a ha]
    · rw [walk_cons, walk_cons, (lawful x hx).commutation j hj i (within i hi) same _ (listed j hj) a ha]
      exact ih others (wf.2.2 x hx j hj _ (listed j hj)) (List.mem_of_ne_of_mem (Ne.symm same) hi)

theorem walk_walk {earlier : List Nat} (listed : I.IsLabel label) (listed' : I.IsLabel other)
    (within : ∀ i ∈ places, i < I.m) (covered : ∀ i ∈ earlier, i ∈ places) (hx : x < I.n) :
    I.walk label places (I.walk other earlier x) = I.walk label places x := by
  induction earlier generalizing x with
  | nil => rfl
  | cons i rest ih =>
    have ⟨hi, others⟩ := List.forall_mem_cons.1 covered
    have ha := listed' i (within i hi)
    rw [walk_cons, ih others (wf.2.2 x hx i (within i hi) _ ha), lawful.walk_set wf listed within hx hi ha]

theorem isRecordWith : I.IsRecordWith (I.walk (fun _ => 0) (List.range I.m)) := by
  have all : ∀ i ∈ List.range I.m, i < I.m := fun _ => List.mem_range.1
  have zero : I.IsLabel fun _ => 0 := wf.2.1
  refine ⟨fun x => lawful.isLabel, fun x hx y hy sameCube sameLabel => ?_, fun x hx label listed => ?_,
    fun x hx i hi a ha => ?_⟩
  · have back {z} (hz : z < I.n) := lawful.walk_walk wf (lawful.isLabel hx) zero all (fun _ => id) hz
    rw [← lawful.walk_self hx (fun _ _ => rfl) all, ← back hx, sameCube, back hy]
    exact lawful.walk_self hy (fun i hi => (sameLabel i hi).symm) all
  · exact ⟨_, wf.walk_lt listed all hx, lawful.walk_walk wf zero listed all (fun _ => id) hx,
      fun i hi => (lawful.get_walk wf listed all hx i hi).trans (if_pos (List.mem_range.2 hi))⟩
  · exact ⟨wf.2.2 x hx i hi a ha, lawful.walk_set wf zero all hx (List.mem_range.2 hi) ha, lawful.get_set hx hi ha⟩

end Lawful

theorem WellFormed.lawful_iff_isRecord (wf : I.WellFormed) : I.Lawful ↔ I.IsRecord :=
  ⟨fun lawful => ⟨_, lawful.isRecordWith wf⟩, fun ⟨_, record⟩ => record.lawful⟩

end Verify.Interface
