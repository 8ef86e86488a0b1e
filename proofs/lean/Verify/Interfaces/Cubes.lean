import Verify.Definitions

/-!
# The positions of cubes

A position is a cube and a label. Labels are functions, so each is first trimmed to give 0 past the last variable, and
then `labels` lists each exactly once. Two cubes with variables of 2 and 3 values have 12 positions.
-/

namespace Verify.Interface
variable {I : Interface} {label other : Nat → Nat}

/-- The number of positions in a cube. -/
def cubeSize (I : Interface) : Nat := ((List.range I.m).map I.k).prod

def trim (I : Interface) (label : Nat → Nat) : Nat → Nat := fun i => if i < I.m then label i else 0

def positions (I : Interface) (cubes : List Nat) : List (Nat × (Nat → Nat)) :=
  cubes.flatMap fun cube => I.labels.map (cube, ·)

theorem trim_apply {i : Nat} (hi : i < I.m) : I.trim label i = label i := if_pos hi

theorem trim_eq_trim : I.trim label = I.trim other ↔ ∀ i < I.m, label i = other i := by
  refine ⟨fun same i hi => by simpa only [trim_apply hi] using congrFun same i, fun same => funext fun i => ?_⟩
  unfold trim; split; exact same i ‹_›; rfl

theorem IsLabel.written (h : I.IsLabel label) {i a : Nat} (ha : a < I.k i) : I.IsLabel (written label i a) := by
  intro j hj; unfold Interface.written; split; subst j; exact ha; exact h j hj

private theorem length_flatMap_map {α β γ : Type} (one : List α) (other : List β) (f : α → β → γ) :
    (one.flatMap fun a => other.map (f a)).length = one.length * other.length := by
  simp [List.length_flatMap, List.map_const']

private theorem nodup_flatMap_map {α β γ : Type} {one : List α} {other : List β} {f : α → β → γ}
    (first : one.Nodup) (second : other.Nodup)
    (injective : ∀ a ∈ one, ∀ a' ∈ one, ∀ b b', f a b = f a' b' → a = a' ∧ b = b') :
    (one.flatMap fun a => other.map (f a)).Nodup := by
  refine List.pairwise_flatMap.2 ⟨fun a ha => ?_, first.imp_of_mem fun ha ha' differ => ?_⟩
  · exact List.pairwise_map.2 (second.imp fun differ same => differ (injective a ha a ha _ _ same).2)
  · simp only [List.forall_mem_map]
    exact fun b _ b' _ same => differ (injective _ ha _ ha' b b' same).1

private theorem labels_succ (n m : Nat) (k get set) : labels ⟨n, m + 1, k, get, set⟩ =
    (labels ⟨n, m, k, get, set⟩).flatMap fun label => (List.range (k m)).map (written label m) :=
  Nat.fold_succ ..

theorem mem_labels : label ∈ I.labels ↔ I.IsLabel label ∧ ∀ i, I.m ≤ i → label i = 0 := by
  obtain ⟨n, m, k, get, set⟩ := I
  induction m generalizing label with
  | zero => simp [labels, IsLabel, funext_iff]
  | succ m ih =>
    simp only [labels_succ, List.mem_flatMap, List.mem_map, List.mem_range, ih, IsLabel]
    constructor
    · rintro ⟨shorter, ⟨listed, zero⟩, a, ha, rfl⟩
      unfold written; constructor <;> grind
    · rintro ⟨listed, zero⟩
      refine ⟨written label m 0, ?_, label m, listed m (by omega), funext fun j => ?_⟩ <;> unfold written <;> grind

theorem trim_mem_labels (h : I.IsLabel label) : I.trim label ∈ I.labels :=
  mem_labels.2 ⟨fun i hi => trim_apply hi ▸ h i hi, fun _ past => if_neg (by omega)⟩

theorem trim_of_mem_labels (h : label ∈ I.labels) : I.trim label = label := funext fun i => by
  unfold trim; split; rfl; exact ((mem_labels.1 h).2 i (by omega)).symm

theorem nodup_labels : I.labels.Nodup := by
  obtain ⟨n, m, k, get, set⟩ := I
  induction m with
  | zero => simp [labels]
  | succ m ih =>
    rw [labels_succ]
    refine nodup_flatMap_map ih List.nodup_range fun one hone other hother a b same => ⟨funext fun j => ?_, ?_⟩
    · by_cases last : j = m
      · rw [last, (mem_labels.1 hone).2 m (Nat.le_refl m), (mem_labels.1 hother).2 m (Nat.le_refl m)]
      · simpa [written, last] using congrFun same j
    · simpa [written] using congrFun same m

theorem length_labels : I.labels.length = I.cubeSize := by
  obtain ⟨n, m, k, get, set⟩ := I
  induction m with
  | zero => rfl
  | succ m ih => rw [labels_succ, length_flatMap_map, ih]; simp [cubeSize, List.range_succ]

theorem WellFormed.cubeSize_pos (wf : I.WellFormed) : 0 < I.cubeSize :=
  length_labels ▸ List.length_pos_of_mem (trim_mem_labels (label := fun _ => 0) wf.2.1)

theorem mem_positions {cubes : List Nat} {position : Nat × (Nat → Nat)} :
    position ∈ I.positions cubes ↔ position.1 ∈ cubes ∧ position.2 ∈ I.labels := by
  simp only [positions, List.mem_flatMap, List.mem_map]
  exact ⟨fun ⟨_, cube, _, label, same⟩ => same ▸ ⟨cube, label⟩, fun ⟨cube, label⟩ => ⟨_, cube, _, label, rfl⟩⟩

theorem nodup_positions {cubes : List Nat} (distinct : cubes.Nodup) : (I.positions cubes).Nodup :=
  nodup_flatMap_map distinct nodup_labels fun _ _ _ _ _ _ => Prod.mk.inj

theorem length_positions {cubes : List Nat} : (I.positions cubes).length = cubes.length * I.cubeSize := by
  rw [positions, length_flatMap_map, length_labels]

end Verify.Interface
