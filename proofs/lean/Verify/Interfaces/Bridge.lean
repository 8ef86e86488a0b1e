import Verify.Interfaces.Rejecting

/-!
# With the bridge, the audit rejects with chance at least D

Section 4 of docs/tester-proofs.md. Without added states there are only so many cubes, so keep those of the heaviest
ends. The bridge passes only if some state with the sample's end reads its label. Ends cannot be rich in labels unless
they are few, since each state has one end and one label. So the rounds that pass weigh no more than the ends kept.
-/

namespace Verify

namespace Sums
variable {α : Type} {items : List α} {f : α → Rat}

theorem filter (P : α → Prop) [DecidablePred P] :
    ((items.filter (P ·)).map f).sum = (items.map fun a => if P a then f a else 0).sum := by
  induction items with
  | nil => rfl
  | cons a rest ih => by_cases h : P a <;> simp [h, ih, Rat.zero_add]

/-- Shares of at most `whole` each, and of at most `count` wholes in all, are best spent on the heaviest items. -/
theorem exists_heaviest (distinct : items.Nodup) (weight share : α → Rat) {whole : Rat} {count : Nat}
    (few : count ≤ items.length) (each : ∀ a, 0 ≤ share a ∧ share a ≤ whole) (nonneg : ∀ a, 0 ≤ weight a)
    (total : (items.map share).sum ≤ count * whole) :
    ∃ heavy : List α, heavy.Nodup ∧ heavy.length = count ∧
      (items.map fun a => share a * weight a).sum ≤ whole * (heavy.map weight).sum := by
  have ⟨heavy, light, same, size, sorted⟩ : ∃ heavy light : List α, (heavy ++ light).Perm items ∧
      heavy.length = count ∧ ∀ a ∈ heavy, ∀ b ∈ light, weight b ≤ weight a := by
    have sorted := List.pairwise_mergeSort (le := fun a b => weight b ≤ weight a)
      (fun _ _ _ => by simpa using fun one other => Rat.le_trans other one)
      (fun _ _ => by simpa using Rat.le_total) items
    rw [← List.take_append_drop count (items.mergeSort _)] at sorted
    refine ⟨_, _, ?_, ?_, fun a ha b hb => of_decide_eq_true ((List.pairwise_append.1 sorted).2.2 a ha b hb)⟩
    · rw [List.take_append_drop]; exact List.mergeSort_perm ..
    · simpa using Nat.min_eq_left few
  -- A threshold between the heavy and the light items.
  have ⟨θ, positive, above, below⟩ : ∃ θ, 0 ≤ θ ∧ (∀ a ∈ heavy, θ ≤ weight a) ∧ ∀ b ∈ light, weight b ≤ θ :=
    have greatest := (greatest_le_iff (values := light.map weight)).1 Rat.le_refl
    ⟨_, greatest.1, fun a ha => greatest_le_iff.2 ⟨nonneg a, List.forall_mem_map.2 (sorted a ha)⟩,
      List.forall_mem_map.1 greatest.2⟩
  refine ⟨heavy, (List.nodup_append.1 (same.nodup_iff.2 distinct)).1, size, ?_⟩
  have ofHeavy := mono (items := heavy) (f := fun a => share a * weight a + θ * whole)
    (g := fun a => whole * weight a + θ * share a) fun a ha => by
      have := Rat.mul_le_mul_of_nonneg_right (each a).2 ((Rat.le_iff_sub_nonneg ..).1 (above a ha))
      grind only
  have ofLight := mono (items := light) (f := fun a => share a * weight a) (g := fun a => θ * share a) fun a ha =>
    Rat.mul_comm θ _ ▸ Rat.mul_le_mul_of_nonneg_left (below a ha) (each a).1
  replace total := Rat.mul_le_mul_of_nonneg_left total positive
  rw [add, add, const, mul_left, mul_left, size] at ofHeavy
  rw [mul_left] at ofLight
  rw [← perm same, List.map_append, List.sum_append] at total ⊢
  clear each nonneg above below sorted
  grind only

end Sums

namespace Interface
variable {I : Interface} {target bridge : Nat → Nat} {x : Nat} {μ : Nat → Rat}

theorem WellFormed.le_average_iff (wf : I.WellFormed) {f : (Nat → Nat) → Rat} {c : Rat} :
    c ≤ I.average f ↔ I.cubeSize * c ≤ (I.labels.map f).sum := by
  rw [average, length_labels, ← Rat.not_lt, Rat.div_lt_iff' (Rat.natCast_pos.2 wf.cubeSize_pos), Rat.not_lt]

theorem WellFormed.le_average (wf : I.WellFormed) {f : (Nat → Nat) → Rat} {c : Rat}
    (h : ∀ label, I.IsLabel label → c ≤ f label) : c ≤ I.average f := by
  rw [wf.le_average_iff, ← length_labels, ← Sums.const]
  exact Sums.mono fun label listed => h label (mem_labels.1 listed).1

/-- A mass, split by the values of a function. -/
theorem mass_by_value (P : Nat → Prop) [DecidablePred P] (f : Nat → Nat) {values : List Nat} (distinct : values.Nodup) :
    I.mass μ (fun x => P x ∧ f x ∈ values) = (values.map fun z => I.mass μ fun x => P x ∧ f x = z).sum := by
  unfold mass sumTo
  rw [Sums.swap]
  refine Sums.congr fun x _ => ?_
  by_cases h : P x
  · simp only [h, true_and, Sums.single distinct]
  · simp only [h, false_and, if_false, Sums.const, Rat.mul_zero]

/-- Some state reads this label, and its walk ends at `z`. -/
private abbrev Found (I : Interface) (target label : Nat → Nat) (z : Nat) : Prop :=
  ∃ y < I.n, I.Reads y label ∧ I.walk target I.order y = z

private theorem found_of_bridgePasses (wf : I.WellFormed) (listed : I.IsLabel target) (listed' : I.IsLabel bridge)
    (hx : x < I.n) (passes : I.bridgePasses target bridge x) : I.Found target bridge (I.walk target I.order x) := by
  replace passes := of_decide_eq_true passes
  have along : ∀ s ≤ I.order.length,
      I.walk target (I.order.take s) (I.between target bridge x 0) = I.between target bridge x s := fun s hs => by
    induction s with
    | zero => rfl
    | succ s ih => rw [List.take_succ_eq_append_getElem hs, walk_append, ih (by omega)]; exact (passes s hs).2
  refine ⟨_, wf.between_lt listed listed' hx, (passes 0 (length_order ▸ wf.1)).1, ?_⟩
  have := along _ (Nat.le_refl _)
  rwa [List.take_length, length_order, between_last] at this

/-- The number of labels that are found with an end. -/
private def richness (I : Interface) (target : Nat → Nat) (z : Nat) : Nat :=
  (I.labels.filter (I.Found target · z)).length

private theorem sum_richness_le : ((List.range I.n).map fun z => (I.richness target z : Rat)).sum ≤ I.n := by
  have each z : (I.richness target z : Rat) ≤ I.mass (fun _ => 1) fun y => True ∧ I.walk target I.order y = z := by
    rw [mass, sumTo, ← Sums.filter, Sums.const, Rat.mul_one, Rat.natCast_le_natCast,
      ← List.length_map fun y => I.trim (I.get · y)]
    refine List.Nodup.length_le_of_subset (nodup_labels.filter _) fun label h => ?_
    have ⟨listed, found⟩ := List.mem_filter.1 h
    have ⟨y, hy, reads, ends⟩ := of_decide_eq_true found
    exact List.mem_map.2 ⟨y, by simp [hy, ends], (trim_eq_trim.2 reads).trans (trim_of_mem_labels listed)⟩
  refine Rat.le_trans (Sums.mono fun z _ => each z) ?_
  rw [← mass_by_value _ _ List.nodup_range]
  refine Rat.le_trans (Sums.mono (g := fun _ => 1) fun _ _ => by dsimp only; split <;> decide) ?_
  rw [Sums.const, List.length_range, Rat.mul_one]
  exact Rat.le_refl

/-- Over all bridges, the samples that pass count at most once for each label that is found with their end. -/
private theorem sum_passing_le (wf : I.WellFormed) (nonneg : ∀ x < I.n, 0 ≤ μ x) (listed : I.IsLabel target) :
    (I.labels.map fun bridge => I.mass μ (I.roundPasses false target bridge ·)).sum ≤ ((List.range I.n).map fun z =>
      I.richness target z * I.mass μ fun x => I.auditPasses target x ∧ I.walk target I.order x = z).sum := by
  simp only [richness, ← Sums.const, Sums.filter]
  rw [Sums.swap]
  refine Sums.mono fun bridge h => ?_
  rw [← Sums.filter, ← mass_by_value _ _ (List.nodup_range.filter _)]
  refine mass_mono nonneg fun x hx passes => ?_
  have ⟨audit, bridged⟩ := Bool.and_eq_true_iff.1 passes
  exact ⟨audit, List.mem_filter.2 ⟨List.mem_range.2 (wf.walk_lt listed (fun _ => mem_order.1) hx),
    decide_eq_true (found_of_bridgePasses wf listed (mem_labels.1 h).1 hx bridged)⟩⟩

/-- Theorem B. -/
theorem distanceAtMost_bridged (wf : I.WellFormed) (nonneg : ∀ x < I.n, 0 ≤ μ x) (listed : I.IsLabel target)
    (whole : I.cubeSize ∣ I.n) :
    I.DistanceAtMost μ false (I.average fun bridge => I.mass μ fun x => ¬ I.roundPasses false target bridge x) := by
  have ⟨count, states⟩ := whole
  rw [Nat.mul_comm] at states
  have ⟨ends, distinct, size, heaviest⟩ := Sums.exists_heaviest (List.nodup_range (n := I.n))
    (fun z => I.mass μ fun x => I.auditPasses target x ∧ I.walk target I.order x = z) (I.richness target ·)
    (whole := I.cubeSize) (count := count)
    (by rw [List.length_range, states]; exact Nat.le_mul_of_pos_right _ wf.cubeSize_pos)
    (fun _ => ⟨Rat.natCast_nonneg, Rat.natCast_le_natCast.2 (length_labels ▸ List.length_filter_le ..)⟩)
    (fun _ => mass_nonneg nonneg) (by rw [← Rat.natCast_mul, ← states]; exact sum_richness_le)
  subst size
  refine (distanceAtMost_of_ends (target := target) wf nonneg distinct (Nat.le_of_eq states) fun _ => states.symm).mono
    (wf.le_average_iff.2 ?_)
  have passing := Rat.le_trans (sum_passing_le wf nonneg listed) heaviest
  rw [← mass_by_value _ _ distinct] at passing
  have all := Sums.congr (items := I.labels) fun bridge _ =>
    I.mass_add_mass_not (μ := μ) (P := (I.roundPasses false target bridge ·))
  rw [Sums.add, Sums.const, length_labels,
    ← mass_add_mass_not (P := fun x => I.auditPasses target x ∧ I.walk target I.order x ∈ ends), Rat.mul_add] at all
  exact Rat.add_le_add_left.1 (all ▸ Rat.add_le_add_right.2 passing)

end Interface
end Verify
