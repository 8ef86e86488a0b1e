import Verify.Interfaces.Completion
import Verify.Interfaces.Masses

/-!
# Placements

A placement gives each state a position of its own: a cube and a label. Filling the empty positions with added states
makes it a candidate, and every candidate arises so. The table alone tells which entries that candidate keeps. So a
bound on the distance is a statement about placements: `distanceAtMost_iff` and `distanceAtLeast_iff`.

For example, let one state read 0 and ignore both writes of a bit. Placing it at the label 0 keeps the getter and the
write of 0. It changes the write of 1, which has to lead to the added state at the label 1.
-/

namespace Verify
open Interface

structure Placement where
  cube : Nat → Nat
  /-- `label x i` is the value of variable `i` at the position of state `x`. -/
  label : Nat → Nat → Nat

namespace Placement
variable (p : Placement) (I : Interface)

/-- Every state has a position, and no two share one. -/
structure Valid : Prop where
  labels : ∀ x < I.n, I.IsLabel (p.label x)
  unique : ∀ x < I.n, ∀ y < I.n, p.cube x = p.cube y → (∀ i < I.m, p.label x i = p.label y i) → x = y

/-- No cube in use has an empty position. `Valid.full_of_count` shows this by counting. -/
def Full : Prop :=
  ∀ x < I.n, ∀ label, I.IsLabel label → ∃ y < I.n, p.cube y = p.cube x ∧ ∀ i < I.m, p.label y i = label i

/-- The table's write of `a` to variable `i` at `x` leads to the position that a record's would. -/
def KeepsWrite (i a x : Nat) : Prop :=
  p.cube (I.set i a x) = p.cube x ∧ ∀ j < I.m, p.label (I.set i a x) j = if j = i then a else p.label x j

instance (i a x : Nat) : Decidable (p.KeepsWrite I i a x) := inferInstanceAs (Decidable (_ ∧ _))

/-- The mass of the heaviest column of changed entries. -/
def cost (μ : Nat → Rat) : Rat :=
  let getters := (List.range I.m).map fun i => I.mass μ fun x => p.label x i ≠ I.get i x
  let setters := I.setters.map fun (i, a) => I.mass μ fun x => ¬ p.KeepsWrite I i a x
  (getters ++ setters).foldr max 0

/-- `J` differs from `I` exactly at the entries that the placement changes. -/
structure Describes (J : Interface) : Prop where
  get : ∀ x < I.n, ∀ i < I.m, J.get i x = p.label x i
  set : ∀ x < I.n, ∀ i < I.m, ∀ a < I.k i, J.set i a x = I.set i a x ↔ p.KeepsWrite I i a x

variable {p I} {J : Interface} {μ : Nat → Rat} {added : Bool} {d : Rat}

theorem cost_le_iff : p.cost I μ ≤ d ↔
    0 ≤ d ∧ (∀ i < I.m, I.mass μ (fun x => p.label x i ≠ I.get i x) ≤ d) ∧
      ∀ i < I.m, ∀ a < I.k i, I.mass μ (fun x => ¬ p.KeepsWrite I i a x) ≤ d :=
  columns_le_iff

theorem Describes.disagreement_eq (h : p.Describes I J) : I.disagreement μ J = p.cost I μ := by
  refine congrArg (List.foldr max 0) (congr (congrArg _ ?_) ?_) <;> refine List.map_congr_left ?_
  · exact fun i hi => mass_congr fun x hx => by rw [h.get x hx i (List.mem_range.1 hi)]
  · exact fun (i, a) setter => mass_congr fun x hx =>
      not_congr (h.set x hx i (mem_setters.1 setter).1 a (mem_setters.1 setter).2)

/-- A placement describes any record in which the states have its positions. -/
theorem describes (wf : I.WellFormed) {cube : Nat → Nat} (record : J.IsRecordWith cube) (hm : J.m = I.m)
    (hk : J.k = I.k) (hn : I.n ≤ J.n) (agrees : ∀ x < I.n, cube x = p.cube x ∧ ∀ i < I.m, J.get i x = p.label x i) :
    p.Describes I J := by
  refine ⟨fun x hx => (agrees x hx).2, fun x hx i hi a ha => ?_⟩
  have hy := wf.2.2 x hx i hi a ha
  rw [record.set_eq_iff (by omega) (by omega) (by omega) (hk ▸ ha), (agrees x hx).1, (agrees _ hy).1, hm]
  exact and_congr_right' <| forall_congr' fun j => forall_congr' fun hj => by
    rw [(agrees x hx).2 j hj, (agrees _ hy).2 j hj]

/-! ## Counting -/

private def taken (p : Placement) (I : Interface) : List (Nat × (Nat → Nat)) :=
  (List.range I.n).map fun x => (p.cube x, I.trim (p.label x))

private theorem Valid.nodup_taken (valid : p.Valid I) : (p.taken I).Nodup :=
  List.pairwise_map.2 <| List.nodup_range.imp_of_mem fun hx hy differ same => differ <|
    valid.unique _ (List.mem_range.1 hx) _ (List.mem_range.1 hy) (Prod.mk.inj same).1
      (trim_eq_trim.1 (Prod.mk.inj same).2)

private theorem Valid.taken_subset (valid : p.Valid I) {cubes : List Nat} (within : ∀ x < I.n, p.cube x ∈ cubes) :
    p.taken I ⊆ I.positions cubes := fun _ h => by
  obtain ⟨x, hx, rfl⟩ := List.mem_map.1 h
  exact mem_positions.2 ⟨within x (List.mem_range.1 hx), trim_mem_labels (valid.labels x (List.mem_range.1 hx))⟩

theorem Valid.le_positions (valid : p.Valid I) {cubes : List Nat} (within : ∀ x < I.n, p.cube x ∈ cubes) :
    I.n ≤ cubes.length * I.cubeSize := by
  simpa [taken, length_positions] using valid.nodup_taken.length_le_of_subset (valid.taken_subset within)

/-- With as many states as the cubes have positions, none is empty. -/
theorem Valid.full_of_count (valid : p.Valid I) {count : Nat} (within : ∀ x < I.n, p.cube x < count)
    (size : count * I.cubeSize = I.n) : p.Full I := fun x hx label h => by
  have : (p.cube x, I.trim label) ∈ p.taken I := Classical.byContradiction fun empty => by
    have := (List.nodup_cons.2 ⟨empty, valid.nodup_taken⟩).length_le_of_subset <| List.cons_subset.2
      ⟨mem_positions.2 ⟨List.mem_range.2 (within x hx), trim_mem_labels h⟩,
        valid.taken_subset fun x hx => List.mem_range.2 (within x hx)⟩
    simp only [List.length_cons, taken, List.length_map, length_positions, List.length_range] at this
    omega
  have ⟨y, hy, same⟩ := List.mem_map.1 this
  exact ⟨y, List.mem_range.1 hy, (Prod.mk.inj same).1, trim_eq_trim.1 (Prod.mk.inj same).2⟩

/-- The cubes in use can be listed, each once. -/
theorem exists_cubes (p : Placement) (n : Nat) :
    ∃ cubes : List Nat, cubes.Nodup ∧ ∀ cube, cube ∈ cubes ↔ ∃ x < n, p.cube x = cube := by
  induction n with
  | zero => exact ⟨[], by simp⟩
  | succ n ih =>
    have ⟨cubes, distinct, used⟩ := ih
    simp only [Nat.exists_lt_succ_right, ← used]
    by_cases old : p.cube n ∈ cubes
    · exact ⟨cubes, distinct, fun cube => ⟨.inl, (·.elim id (· ▸ old))⟩⟩
    · exact ⟨p.cube n :: cubes, List.nodup_cons.2 ⟨old, distinct⟩, fun cube => by simp [or_comm, eq_comm]⟩

theorem Valid.count_of_full (valid : p.Valid I) (full : p.Full I) {cubes : List Nat} (distinct : cubes.Nodup)
    (used : ∀ cube, cube ∈ cubes ↔ ∃ x < I.n, p.cube x = cube) : cubes.length * I.cubeSize = I.n := by
  refine Nat.le_antisymm ?_ (valid.le_positions fun x hx => (used _).2 ⟨x, hx, rfl⟩)
  suffices I.positions cubes ⊆ p.taken I by
    simpa [taken, length_positions] using (nodup_positions distinct).length_le_of_subset this
  intro position h
  have ⟨cube, label⟩ := mem_positions.1 h
  have ⟨x, hx, holder⟩ := (used _).1 cube
  have ⟨y, hy, sameCube, sameLabel⟩ := full x hx _ (mem_labels.1 label).1
  exact List.mem_map.2 ⟨y, List.mem_range.2 hy,
    Prod.ext (sameCube.trans holder) ((trim_eq_trim.2 sameLabel).trans (trim_of_mem_labels label))⟩

/-! ## Placements and candidates -/

/-- A placement extends to a candidate, which has no added state if the placement is full. -/
theorem Valid.exists_candidate (valid : p.Valid I) (wf : I.WellFormed) (full : added = false → p.Full I) :
    ∃ J, I.IsCandidate added J ∧ p.Describes I J := by
  have ⟨cubes, distinct, used⟩ := p.exists_cubes I.n
  have within x hx := (used _).2 ⟨x, hx, rfl⟩
  have enough := valid.le_positions within
  have ⟨J, cube, record, hm, hk, hn, agrees⟩ := exists_record distinct enough (fun _ => True) p.cube p.label
    (fun x hx _ => ⟨within x hx, valid.labels x hx⟩) fun x hx y hy _ _ => valid.unique x hx y hy
  exact ⟨J, ⟨⟨cube, record⟩, hm, hk, hn ▸ enough, fun same => hn ▸ valid.count_of_full (full same) distinct used⟩,
    describes wf record hm hk (hn ▸ enough) fun x hx => agrees x hx trivial⟩

theorem Valid.distanceAtMost (valid : p.Valid I) (wf : I.WellFormed) (full : added = false → p.Full I)
    (bound : p.cost I μ ≤ d) : I.DistanceAtMost μ added d :=
  have ⟨J, candidate, describes⟩ := valid.exists_candidate wf full
  ⟨J, candidate, describes.disagreement_eq ▸ bound⟩

end Placement

namespace Interface
variable {I J : Interface} {μ : Nat → Rat} {added : Bool} {d : Rat}

/-- Every candidate comes from a placement, which is full if it has no added state. -/
theorem IsCandidate.exists_placement (candidate : I.IsCandidate added J) (wf : I.WellFormed) :
    ∃ p : Placement, p.Valid I ∧ (added = false → p.Full I) ∧ p.Describes I J := by
  have ⟨⟨cube, record⟩, hm, hk, hn, same⟩ := candidate
  have isLabel : J.IsLabel = I.IsLabel := by unfold IsLabel; rw [hm, hk]
  refine ⟨⟨cube, fun x i => J.get i x⟩, ⟨fun x _ => ?_, fun x _ y _ => ?_⟩, fun h => ?_,
    Placement.describes wf record hm hk hn fun _ _ => ⟨rfl, fun _ _ => rfl⟩⟩
  · exact isLabel ▸ record.reads x (by omega)
  · exact hm ▸ record.unique x (by omega) y (by omega)
  · simpa only [Placement.Full, same h, isLabel, hm] using record.full

theorem distanceAtMost_iff (wf : I.WellFormed) : I.DistanceAtMost μ added d ↔
    ∃ p : Placement, p.Valid I ∧ (added = false → p.Full I) ∧ p.cost I μ ≤ d := by
  refine ⟨fun ⟨J, candidate, bound⟩ => ?_, fun ⟨p, valid, full, bound⟩ => valid.distanceAtMost wf full bound⟩
  have ⟨p, valid, full, describes⟩ := candidate.exists_placement wf
  exact ⟨p, valid, full, describes.disagreement_eq ▸ bound⟩

theorem distanceAtLeast_iff (wf : I.WellFormed) : I.DistanceAtLeast μ added d ↔
    ∀ p : Placement, p.Valid I → (added = false → p.Full I) → d ≤ p.cost I μ := by
  refine ⟨fun lower p valid full => lower.le (valid.distanceAtMost wf full Rat.le_refl), fun h J candidate => ?_⟩
  have ⟨p, valid, full, describes⟩ := candidate.exists_placement wf
  exact describes.disagreement_eq ▸ h p valid full

/-- Without added states, there is a candidate only if the states can fill whole cubes. -/
theorem IsCandidate.cubeSize_dvd (candidate : I.IsCandidate false J) (wf : I.WellFormed) : I.cubeSize ∣ I.n :=
  have ⟨p, valid, full, _⟩ := candidate.exists_placement wf
  have ⟨_, distinct, used⟩ := p.exists_cubes I.n
  valid.count_of_full (full rfl) distinct used ▸ Nat.dvd_mul_left ..

end Interface
end Verify
